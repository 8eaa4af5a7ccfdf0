#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/file_descriptor.h"
#include "server/service/service.h"

namespace benchd::server {

class Listeners;

namespace http {
class Site;
}

// Serves the API over gRPC, with reflection and the standard health service.
class GrpcServer {
 public:
  // Tells `listeners` the ports that it got.
  GrpcServer(Service& service, http::Site& site, Listeners& listeners,
             const std::vector<std::string>& tcp_addresses);
  // Gives open calls a moment to finish, then cuts them off.
  ~GrpcServer();

  // A non-blocking Unix connection, whose peer's uid is the caller.
  void adopt(FileDescriptor connection);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace benchd::server
