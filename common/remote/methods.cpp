#include "common/remote/methods.h"

#include <google/protobuf/descriptor.h>

#include "common/error.h"

namespace benchd {

const google::protobuf::MethodDescriptor& method_taking(
    const google::protobuf::Descriptor& request) {
  const google::protobuf::FileDescriptor& file = *request.file();
  for (int i = 0; i < file.service_count(); ++i) {
    const google::protobuf::ServiceDescriptor& service = *file.service(i);
    for (int j = 0; j < service.method_count(); ++j) {
      if (service.method(j)->input_type() == &request) {
        return *service.method(j);
      }
    }
  }
  fail(ErrorKind::internal, "no call takes a {}", request.full_name());
}

std::string method_path(const google::protobuf::MethodDescriptor& method) {
  return fmt::format("/{}/{}", method.service()->full_name(), method.name());
}

}  // namespace benchd
