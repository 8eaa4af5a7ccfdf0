#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "benchd/v1/access.pb.h"
#include "common/remote/address.h"
#include "server/access/tls_identity.h"

namespace benchd::server {

// How the daemon appears over TCP. For use from any thread.
class Listeners {
 public:
  explicit Listeners(const Config& config) : config_(config) {}

  // Whether a listener at HOST:PORT must speak TLS.
  [[nodiscard]] bool needs_tls(const std::string& address) const;
  // The site's if one is set, else the daemon's own. It is read, or made, at the first call.
  const TlsIdentity& tls_identity();

  // gRPC now listens there.
  void add(const remote::HostAndPort& bound);
  // How others reach it. `address` is HOST or HOST:PORT, or empty to have it worked out.
  v1::Endpoint endpoint(const std::string& address);

 private:
  remote::HostAndPort widest(const std::string& address);

  const Config& config_;
  std::mutex mutex_;
  std::optional<TlsIdentity> identity_;
  std::vector<remote::HostAndPort> bound_;
};

}  // namespace benchd::server
