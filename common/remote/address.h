#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace benchd::remote {

struct HostAndPort {
  // An IPv6 address comes without its brackets.
  std::string host;
  std::uint16_t port = 0;

  [[nodiscard]] std::string text() const;
};

// Nothing unless it is HOST:PORT or [IPV6]:PORT.
std::optional<HostAndPort> split_address(std::string_view address);

// Whether HOST:PORT is on this host by its spelling alone. No name is looked up.
bool is_loopback(std::string_view address);

}  // namespace benchd::remote
