#pragma once

#include <grpcpp/security/server_credentials.h>

#include <memory>

#include "server/access/listeners.h"

namespace benchd::server {

// For one listener, whose every handshake shows the identity that `listeners` then has. They must
// outlive the server.
std::shared_ptr<grpc::ServerCredentials> renewable_tls_credentials(Listeners& listeners);

}  // namespace benchd::server
