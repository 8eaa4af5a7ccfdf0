#pragma once

#include <memory>

#include "server/api/service/service.h"
#include "server/base/config.h"

namespace benchd::server {

class Listeners;

namespace http {
class Site;
}

// Serves the API over gRPC, with reflection and the standard health service.
class GrpcServer {
 public:
  // Clients can connect from now. Tells `listeners` the ports that it got.
  GrpcServer(Service& service, http::Site& site, Listeners& listeners, const Config& config);
  // Gives open calls a moment to finish, then cuts them off.
  ~GrpcServer();

  // Connections are accepted, on a thread of its own, from the one until the other.
  void start();
  void stop_listening();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace benchd::server
