#pragma once

#include "server/api/http/exchange.h"
#include "server/api/http/metrics.h"
#include "server/api/service/service.h"
#include "server/base/config.h"

namespace benchd::storage {
struct Storage;
}

namespace benchd::server::http {

// Every HTTP request goes through this: it finds the route, lets the caller in or not, and turns
// errors into statuses.
class Api {
 public:
  Api(Service& service, storage::Storage& storage, const Config& config)
      : service_(service), storage_(storage), config_(config) {}

  // From any thread but the daemon's loop's. It may wait.
  void handle(const Request& request, Responder& responder);

 private:
  void dispatch(const Request& request, Responder& responder);
  [[nodiscard]] bool allows_origin(const Request& request) const;

  Service& service_;
  storage::Storage& storage_;
  const Config& config_;
  Metrics metrics_;
};

}  // namespace benchd::server::http
