#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

// Who makes room when a listener has all the connections that it may have.
namespace benchd::server {

struct Occupant {
  // Its address, or its user.
  std::string_view client;
  // Absent while it is being served.
  std::optional<std::chrono::steady_clock::time_point> idle_since;
  // It has been served before.
  bool is_known = false;
};

// One of the client that has most: an idle one first, and one that is being served only for a
// client that has fewer. Nothing if the newcomer must be turned away.
std::optional<std::size_t> choose_to_close(std::span<const Occupant> occupants,
                                           std::string_view newcomer);

// The setting, or less if connections would leave the daemon no descriptors for its own work.
std::size_t affordable_connections(std::size_t wanted);

}  // namespace benchd::server
