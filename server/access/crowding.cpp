#include "server/access/crowding.h"

#include <sys/resource.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace benchd::server {

std::optional<std::size_t> choose_to_close(std::span<const Occupant> occupants,
                                           std::string_view newcomer) {
  const auto now = std::chrono::steady_clock::now();
  // Against a client that has more, a new connection has this long to say what it wants.
  constexpr std::chrono::seconds settling_time{1};
  std::unordered_map<std::string_view, std::size_t> held;
  for (const Occupant& occupant : occupants) {
    ++held[occupant.client];
  }
  const std::size_t own = held[newcomer];
  std::optional<std::size_t> chosen;
  std::tuple<std::size_t, bool, bool, std::chrono::steady_clock::duration> highest;
  for (std::size_t i = 0; i < occupants.size(); ++i) {
    const Occupant& occupant = occupants[i];
    const std::size_t count = held[occupant.client];
    const bool is_idle = occupant.idle_since.has_value();
    const auto idle_for = now - occupant.idle_since.value_or(now);
    const bool may_close = is_idle ? count >= own || idle_for > settling_time : count > own + 1;
    if (const std::tuple rank(count, is_idle, !occupant.is_known, idle_for);
        may_close && rank > highest) {
      highest = rank;
      chosen = i;
    }
  }
  return chosen;
}

std::size_t affordable_connections(std::size_t wanted) {
  // HTTP, gRPC over TCP, the sockets, and the daemon itself.
  constexpr rlim_t shares = 4;
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0
             ? std::min<std::size_t>(wanted, limit.rlim_cur / shares)
             : wanted;
}

}  // namespace benchd::server
