#pragma once

#include <functional>

namespace benchd::server {

// The sending half of a call, whatever its transport.
template <typename Message>
struct Stream {
  // May wait for a slow receiver. False once the receiver has gone.
  std::function<bool(const Message&)> send;
  std::function<bool()> is_open;
};

}  // namespace benchd::server
