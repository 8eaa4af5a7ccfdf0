#pragma once

#include <cerrno>
#include <string_view>
#include <system_error>

#include "common/error.h"

namespace benchd {

// After a failed system call: "cannot ACTION SUBJECT: Permission denied".
[[noreturn]] inline void fail_system_call(std::string_view action, std::string_view subject) {
  const std::error_code cause(errno, std::generic_category());
  fail(ErrorKind::internal, "cannot {} {}: {}", action, subject, cause.message());
}

}  // namespace benchd
