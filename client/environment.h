#pragma once

#include <cstdlib>
#include <string>

namespace benchd::client {

// Empty if it is not set.
inline std::string environment_text(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace benchd::client
