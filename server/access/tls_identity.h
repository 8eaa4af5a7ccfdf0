#pragma once

#include <filesystem>
#include <string>

#include "server/base/config.h"

namespace benchd::server {

// What the daemon shows over TLS. All of it is PEM.
struct TlsIdentity {
  // The daemon's certificate first.
  std::string chain;
  std::string key;
  // What an invite tells its holder to trust.
  std::string trusted;

  bool operator==(const TlsIdentity&) const = default;
};

// From the state directory, where it is made the first time.
TlsIdentity own_tls_identity(const std::filesystem::path& state_dir);

// Errors name the setting that is at fault, with its line.
TlsIdentity site_tls_identity(const TlsSettings& settings);

}  // namespace benchd::server
