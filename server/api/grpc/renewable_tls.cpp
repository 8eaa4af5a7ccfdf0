// gRPC's C++ credentials can follow only files, which a thread of theirs polls and nothing checks.
// Its C ones ask before each handshake.

#include "server/api/grpc/renewable_tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <grpcpp/version_info.h>

#include <atomic>

#include "common/error.h"

namespace benchd::server {
namespace {

class RenewableTls final : public grpc::ServerCredentials {
 public:
  explicit RenewableTls(Listeners& listeners)
#if GRPC_CPP_VERSION_MINOR >= 64
      : ServerCredentials(nullptr), listeners_(listeners) {
#else
      : listeners_(listeners) {
#endif
    // The first reading may throw, which it must not do from within gRPC.
    listeners_.tls_identity();
  }

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    fail(ErrorKind::internal, "these credentials take no metadata processor");
  }

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    const std::unique_ptr<grpc_server_credentials, void (*)(grpc_server_credentials*)> credentials(
        grpc_ssl_server_credentials_create_with_options(
            grpc_ssl_server_credentials_create_options_using_config_fetcher(
                GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE, fetch, this)),
        grpc_server_credentials_release);
    return grpc_server_add_http2_port(server, address.c_str(), credentials.get());
  }

  static grpc_ssl_certificate_config_reload_status fetch(
      void* credentials, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<RenewableTls*>(credentials);
    const std::int64_t renewals = self.listeners_.renewal_count();
    if (self.renewals_fetched_.exchange(renewals) == renewals) {
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    const TlsIdentity identity = self.listeners_.tls_identity();
    const grpc_ssl_pem_key_cert_pair pair{.private_key = identity.key.c_str(),
                                          .cert_chain = identity.chain.c_str()};
    // gRPC aborts without roots, though no client is asked for a certificate.
    *config = grpc_ssl_server_certificate_config_create(identity.trusted.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  Listeners& listeners_;
  std::atomic<std::int64_t> renewals_fetched_ = -1;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> renewable_tls_credentials(Listeners& listeners) {
  return std::make_shared<RenewableTls>(listeners);
}

}  // namespace benchd::server
