#include "server/rpc/access_adapter.h"

namespace benchd::server {

grpc::Status AccessAdapter::CreateToken(Context* context, const v1::CreateTokenRequest* request,
                                        v1::CreateTokenResponse* response) {
  return calls_.serve(context, request, [&](const Caller& caller) {
    *response = service_.create_token(caller, *request);
  });
}

grpc::Status AccessAdapter::ListTokens(Context* context, const v1::ListTokensRequest* request,
                                       v1::ListTokensResponse* response) {
  return calls_.serve(context, request, [&](const Caller&) { *response = service_.list_tokens(); });
}

grpc::Status AccessAdapter::RevokeToken(Context* context, const v1::RevokeTokenRequest* request,
                                        v1::RevokeTokenResponse* response) {
  return calls_.serve(context, request, [&](const Caller& caller) {
    *response = service_.revoke_token(caller, *request);
  });
}

grpc::Status AccessAdapter::ResumeToken(Context* context, const v1::ResumeTokenRequest* request,
                                        v1::ResumeTokenResponse* response) {
  return calls_.serve(context, request, [&](const Caller& caller) {
    *response = service_.resume_token(caller, *request);
  });
}

grpc::Status AccessAdapter::ProveServer(Context* context, const v1::ProveServerRequest* request,
                                        v1::ProveServerResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.prove_server(*request); });
}

grpc::Status AccessAdapter::CreateInvite(Context* context, const v1::CreateInviteRequest* request,
                                         v1::CreateInviteResponse* response) {
  return calls_.serve(context, request, [&](const Caller& caller) {
    *response = service_.create_invite(caller, *request);
  });
}

grpc::Status AccessAdapter::RedeemInvite(Context* context, const v1::RedeemInviteRequest* request,
                                         v1::RedeemInviteResponse* response) {
  return calls_.serve(context, request,
                      [&](const Caller&) { *response = service_.redeem_invite(*request); });
}

}  // namespace benchd::server
