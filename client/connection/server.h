#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/os/file_descriptor.h"

namespace benchd::client {

// Stands for the per-user daemon's address, which is not known until it runs.
inline constexpr const char* user_daemon_address = "the per-user daemon's socket";

// A daemon to talk to, and the way to reach it.
struct Server {
  // For messages; and for TCP, the HOST:PORT to dial.
  std::string address;
  // Connects to a Unix socket or throws Error. Empty for TCP.
  std::function<FileDescriptor()> open_socket;
  // Whether open_socket starts the daemon when none is running.
  bool starts_on_demand = false;
  // For TCP. The first two are as in v1::Endpoint.
  std::string certificate;
  std::string server_name;
  std::string token;
};

struct SystemInstallation {
  std::filesystem::path socket = "/run/benchd/benchd.sock";
  // Any of these shows that a system daemon is installed, even while it is down. Its settings file
  // does not: that outlives the package.
  std::vector<std::filesystem::path> files{
      "/etc/systemd/system/benchd.service", "/usr/local/lib/systemd/system/benchd.service",
      "/usr/lib/systemd/system/benchd.service", "/lib/systemd/system/benchd.service"};

  [[nodiscard]] bool exists() const;
};

using Notify = std::function<void(const std::string& message)>;

// The server named by --server or BENCHD_SERVER; else the system daemon if one is installed; else
// the per-user daemon. Nothing is connected or started yet.
Server choose_server(const std::optional<std::string>& flag, const Notify& notify,
                     const SystemInstallation& system = {});

}  // namespace benchd::client
