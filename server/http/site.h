#pragma once

#include <memory>

#include "server/access/listeners.h"
#include "server/http/api.h"
#include "server/http/server.h"

namespace benchd::server::http {

// The daemon's HTTP side: the API, and the listener that the configuration asks for.
class Site {
 public:
  Site(Service& service, Listeners& listeners, const Config& config);

  // Listens where the configuration says, if anywhere. Requests may wait for the engine, so nothing
  // that can fail may come between this and the engine's start.
  void start();

 private:
  void listen(const std::string& address);

  Listeners& listeners_;
  const Config& config_;
  Api api_;
  std::unique_ptr<Server> server_;
};

}  // namespace benchd::server::http
