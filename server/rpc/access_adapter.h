#pragma once

#include "benchd/v1/access.grpc.pb.h"
#include "server/rpc/calls.h"

namespace benchd::server {

class AccessAdapter final : public v1::AccessService::Service {
 public:
  AccessAdapter(const Calls& calls, server::Service& service) : calls_(calls), service_(service) {}

 private:
  using Context = grpc::ServerContext;

  grpc::Status CreateToken(Context* context, const v1::CreateTokenRequest* request,
                           v1::CreateTokenResponse* response) override;
  grpc::Status ListTokens(Context* context, const v1::ListTokensRequest* request,
                          v1::ListTokensResponse* response) override;
  grpc::Status RevokeToken(Context* context, const v1::RevokeTokenRequest* request,
                           v1::RevokeTokenResponse* response) override;
  grpc::Status ResumeToken(Context* context, const v1::ResumeTokenRequest* request,
                           v1::ResumeTokenResponse* response) override;
  grpc::Status ProveServer(Context* context, const v1::ProveServerRequest* request,
                           v1::ProveServerResponse* response) override;
  grpc::Status CreateInvite(Context* context, const v1::CreateInviteRequest* request,
                            v1::CreateInviteResponse* response) override;
  grpc::Status RedeemInvite(Context* context, const v1::RedeemInviteRequest* request,
                            v1::RedeemInviteResponse* response) override;

  const Calls& calls_;
  server::Service& service_;
};

}  // namespace benchd::server
