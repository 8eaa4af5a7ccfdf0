#include "server/http/site.h"

#include <spdlog/spdlog.h>

namespace benchd::server::http {

Site::Site(Service& service, Listeners& listeners, const Config& config)
    : listeners_(listeners), config_(config), api_(service, config) {}

void Site::start() {
  if (!config_.http.empty()) {
    listen(config_.http);
  }
}

void Site::listen(const std::string& address) {
  ServerOptions options{.address = address,
                        .max_connections = config_.limits.http_connections,
                        .idle_timeout = config_.http_idle_timeout};
  if (listeners_.needs_tls(address)) {
    const TlsIdentity& identity = listeners_.tls_identity();
    options.tls = {identity.chain, identity.key};
  }
  server_ = std::make_unique<Server>(options, std::bind_front(&Api::handle, &api_));
  spdlog::info("serving {}://{}", options.tls ? "https" : "http", server_->address());
}

}  // namespace benchd::server::http
