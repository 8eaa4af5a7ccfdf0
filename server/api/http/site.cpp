#include "server/api/http/site.h"

#include <spdlog/spdlog.h>

#include "common/remote/address.h"
#include "server/api/service/engine.h"
#include "server/base/clock.h"

namespace benchd::server::http {
namespace {

constexpr double link_lifetime_s = 24 * 3600;
// A caller gets the same token for this long, so that asking often does not fill the list of them.
constexpr std::int64_t link_reuse_s = 3600;

bool can_be_reused(const v1::CreateTokenResponse& made, const Keyring& keyring) {
  try {
    return keyring.authenticate(made.secret(), "").role == v1::ROLE_READ &&
           timestamp_now().seconds() - made.token().created_at().seconds() < link_reuse_s;
  } catch (const Unauthenticated&) {
    return false;
  }
}

remote::HostAndPort parts_of(const std::string& address) {
  return remote::split_address(address).value_or(remote::HostAndPort{});
}

}  // namespace

Site::Site(Engine& engine, Service& service)
    : engine_(engine), api_(service, engine.storage, engine.config) {}

void Site::start() {
  const std::scoped_lock lock(mutex_);
  if (!engine_.config.http.empty()) {
    listen(engine_.config.http);
  }
}

void Site::listen(const std::string& address) {
  if (server_) {
    return;
  }
  ServerOptions options{.address = address,
                        .max_connections = engine_.config.limits.http_connections,
                        .idle_timeout = engine_.config.http_idle_timeout};
  uses_tls_ = engine_.listeners.needs_tls(address);
  if (uses_tls_) {
    const TlsIdentity identity = engine_.listeners.tls_identity();
    options.tls = {identity.chain, identity.key};
  }
  server_ = std::make_unique<Server>(options, std::bind_front(&Api::handle, &api_));
  spdlog::info("serving {}://{}", uses_tls_ ? "https" : "http", server_->address());
}

void Site::show_renewed_certificate() {
  const std::scoped_lock lock(mutex_);
  if (server_ && uses_tls_) {
    const TlsIdentity identity = engine_.listeners.tls_identity();
    server_->renew({identity.chain, identity.key});
  }
}

v1::CreateDashboardLinkResponse Site::link(const Caller& caller,
                                           const v1::CreateDashboardLinkRequest& request) {
  const Config& config = engine_.config;
  const std::scoped_lock lock(mutex_);
  if (!server_ && config.http.empty() && !(caller.is_admin() && caller.token_id.empty())) {
    fail(ErrorKind::unsupported,
         "this daemon serves no dashboard yet; 'sudo benchctl dashboard' on its host opens one. To "
         "serve it always, give the daemon --http HOST:PORT, or http = \"HOST:PORT\" in its "
         "configuration file");
  }
  listen(config.http.empty() ? "127.0.0.1:0" : config.http);

  v1::CreateDashboardLinkResponse response;
  response.set_url(
      fmt::format("{}://{}/", uses_tls_ ? "https" : "http", linked_address(request.host())));
  response.set_loopback(remote::is_loopback(server_->address()));
  response.set_self_signed(uses_tls_ && !config.tls.names_files());
  if (!config.no_auth) {
    const v1::CreateTokenResponse& made = link_token(caller);
    response.mutable_url()->append("#token=" + made.secret());
    *response.mutable_expires_at() = made.token().expires_at();
  }
  return response;
}

std::string Site::linked_address(const std::string& callers_host) const {
  remote::HostAndPort address = parts_of(server_->address());
  if (address.host == "0.0.0.0" || address.host == "::") {
    address.host = callers_host.empty() ? host_name() : callers_host;
  } else if (uses_tls_ && !engine_.config.http.empty()) {
    // A certificate is for a name. Without one the address is safer: another user may hold the
    // same port on localhost's other address.
    address.host = parts_of(engine_.config.http).host;
  }
  if (!remote::split_address(address.text())) {
    fail(ErrorKind::invalid_input, "'{:.80}' is not a host", address.host);
  }
  return address.text();
}

const v1::CreateTokenResponse& Site::link_token(const Caller& caller) {
  v1::CreateTokenResponse& made =
      link_tokens_[caller.token_id.empty() ? caller.name : caller.token_id];
  if (!can_be_reused(made, engine_.keyring)) {
    // Anyone on this host can take a loopback port once the daemon has gone, and be sent the token.
    const bool outlasts_daemon = !remote::is_loopback(server_->address());
    made = engine_.keyring.lend(caller, "dashboard", link_lifetime_s, outlasts_daemon);
    spdlog::info("token {} was made for a link of {}", made.token().name(), caller.name);
  }
  return made;
}

}  // namespace benchd::server::http
