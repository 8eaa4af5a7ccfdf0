#pragma once

#include <string>
#include <string_view>

#include "benchd/v1/role.pb.h"
#include "common/error.h"

namespace google::protobuf {
class Descriptor;
class MethodDescriptor;
}  // namespace google::protobuf

namespace benchd {

// Every RPC has a request type of its own, declared in the same file, which therefore names it.
const google::protobuf::MethodDescriptor& method_taking(
    const google::protobuf::Descriptor& request);

// "/benchd.v1.BenchService/GetNode".
std::string method_path(const google::protobuf::MethodDescriptor& method);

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

// A hub answered, and one of its nodes did not: to connect to the hub again would not help.
// Over gRPC it is ABORTED.
class NodeUnreachable : public Error {
 public:
  explicit NodeUnreachable(const std::string& message) : Error(ErrorKind::unavailable, message) {}
};

}  // namespace benchd
