#pragma once

#include <string_view>

#include "benchd/v1/role.pb.h"

namespace benchd {

// As people write it.
inline std::string_view role_word(v1::Role role) {
  switch (role) {
    case v1::ROLE_READ:
      return "read";
    case v1::ROLE_SUBMIT:
      return "submit";
    case v1::ROLE_ADMIN:
      return "admin";
    default:
      return "none";
  }
}

}  // namespace benchd
