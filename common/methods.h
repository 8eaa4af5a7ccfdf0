#pragma once

#include <string>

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

}  // namespace benchd
