#include <spdlog/spdlog.h>

#include "common/remote/invite.h"
#include "common/remote/methods.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "server/base/text.h"

namespace benchd::server {
namespace {

void log_token(const v1::Token& token, std::string_view deed, const std::string& by) {
  spdlog::info("token {} ({:.8}, {}) was {} by {}", token.name(), token.id(),
               role_word(token.role()), deed, by);
}

}  // namespace

Caller Service::authenticate(std::string_view secret, std::string_view on_behalf_of) const {
  return engine_.keyring.authenticate(secret, on_behalf_of);
}

Caller Service::tcp_caller(std::string_view authorization, std::string_view on_behalf_of) const {
  if (!authorization.empty()) {
    const std::string_view secret = bearer_secret(authorization);
    if (secret.empty()) {
      throw Unauthenticated("the authorization must be 'Bearer' and a token");
    }
    return authenticate(secret, on_behalf_of);
  }
  if (!on_behalf_of.empty()) {
    throw Unauthenticated("only the holder of a token may call on behalf of a user");
  }
  return engine_.config.no_auth ? anonymous_caller() : Caller{};
}

v1::CreateTokenResponse Service::create_token(const Caller& caller,
                                              const v1::CreateTokenRequest& request) {
  v1::CreateTokenResponse response = engine_.keyring.create(caller, request);
  log_token(response.token(), "created", caller.name);
  return response;
}

v1::ListTokensResponse Service::list_tokens() const { return engine_.keyring.list(); }

v1::RevokeTokenResponse Service::revoke_token(const Caller& caller,
                                              const v1::RevokeTokenRequest& request) {
  v1::RevokeTokenResponse response;
  *response.mutable_token() = engine_.keyring.revoke(request.token());
  log_token(response.token(), "revoked", caller.name);
  return response;
}

v1::ResumeTokenResponse Service::resume_token(const Caller& caller,
                                              const v1::ResumeTokenRequest& request) {
  v1::ResumeTokenResponse response;
  *response.mutable_token() = engine_.keyring.resume(request.token());
  log_token(response.token(), "resumed", caller.name);
  return response;
}

v1::ProveServerResponse Service::prove_server(const v1::ProveServerRequest& request) const {
  return engine_.keyring.prove(request, engine_.listeners.loopback_identity().trusted);
}

v1::CreateInviteResponse Service::create_invite(const Caller& caller,
                                                const v1::CreateInviteRequest& request) {
  const v1::Endpoint endpoint = engine_.listeners.endpoint(request.address());
  v1::Invite invite = engine_.keyring.invite(caller, request);
  *invite.mutable_endpoint() = endpoint;
  v1::CreateInviteResponse response;
  response.set_invite(remote::encode_invite(invite));
  *response.mutable_expires_at() = invite.expires_at();
  spdlog::info("{} made an invite to {}", caller.name, endpoint.address());
  return response;
}

v1::RedeemInviteResponse Service::redeem_invite(const v1::RedeemInviteRequest& request) {
  v1::RedeemInviteResponse response = engine_.keyring.redeem(request);
  log_token(response.token(), "given for an invite made", response.token().created_by());
  return response;
}

}  // namespace benchd::server
