#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace benchd {

// Each boundary (an RPC, a worker's case, an exit status) maps these once.
enum class ErrorKind : std::uint8_t {
  invalid_input,  // a bad request, flag or file
  not_found,
  unsupported,  // sound, but not possible on this node or device
  over_limit,
  denied,
  unavailable,  // the other side cannot be reached, or is stopping
  internal,
};

// The message is shown to people as it is: it names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace benchd
