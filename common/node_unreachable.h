#pragma once

#include <string>

#include "common/error.h"

namespace benchd {

// A hub answered, and one of its nodes did not: to connect to the hub again would not help.
// Over gRPC it is ABORTED.
class NodeUnreachable : public Error {
 public:
  explicit NodeUnreachable(const std::string& message) : Error(ErrorKind::unavailable, message) {}
};

}  // namespace benchd
