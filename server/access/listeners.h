#pragma once

#include <atomic>
#include <cstdint>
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
  TlsIdentity tls_identity();
  // What a loopback listener shows to those who ask for TLS though it needs none: always the
  // daemon's own, which has a known name and does not expire.
  TlsIdentity loopback_identity();
  // Reads a site's files again. Returns whether they have changed; on an error the old stay in use.
  bool renew_tls_identity();
  [[nodiscard]] std::uint32_t renewal_count() const { return renewal_count_; }

  // gRPC now listens there.
  void add(const remote::HostAndPort& bound);
  // How others reach it. `address` is HOST or HOST:PORT, or empty to have it worked out.
  v1::Endpoint endpoint(const std::string& address);

 private:
  remote::HostAndPort widest(const std::string& address);

  const Config& config_;
  std::mutex mutex_;
  std::optional<TlsIdentity> identity_;
  std::optional<TlsIdentity> loopback_identity_;
  std::atomic<std::uint32_t> renewal_count_ = 0;
  std::vector<remote::HostAndPort> bound_;
};

}  // namespace benchd::server
