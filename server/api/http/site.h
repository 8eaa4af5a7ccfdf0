#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "benchd/v1/dashboard.pb.h"
#include "server/api/http/api.h"
#include "server/api/http/server.h"

namespace benchd::server::http {

// The daemon's HTTP side: the API, its listener, and the links to the dashboard.
class Site {
 public:
  Site(Engine& engine, Service& service);

  // Listens where the configuration says, if anywhere. Requests may wait for the engine, so nothing
  // that can fail may come between this and the engine's start.
  void start();

  // These two are for any thread.
  void show_renewed_certificate();
  v1::CreateDashboardLinkResponse link(const Caller& caller,
                                       const v1::CreateDashboardLinkRequest& request);

 private:
  // These need the mutex.
  void listen(const std::string& address);
  [[nodiscard]] std::string linked_address(const std::string& callers_host) const;
  const v1::CreateTokenResponse& link_token(const Caller& caller);

  Engine& engine_;
  Api api_;
  std::mutex mutex_;
  // The newest that each caller got.
  std::map<std::string, v1::CreateTokenResponse> link_tokens_;
  bool uses_tls_ = false;
  std::unique_ptr<Server> server_;
};

}  // namespace benchd::server::http
