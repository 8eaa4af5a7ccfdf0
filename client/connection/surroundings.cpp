#include "client/connection/surroundings.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/socket.h>

#include <fstream>

namespace benchd::client {
namespace {

// "NAME=value", or empty if it was not set when the process started.
std::string starting_variable(pid_t process, const std::string& name) {
  std::ifstream environment(fmt::format("/proc/{}/environ", process));
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry.starts_with(name + '=')) {
      return entry;
    }
  }
  return {};
}

bool has_own_affinity(pid_t process) {
  cpu_set_t ours;
  cpu_set_t theirs;
  return sched_getaffinity(0, sizeof ours, &ours) != 0 ||
         sched_getaffinity(process, sizeof theirs, &theirs) != 0 || CPU_EQUAL(&ours, &theirs);
}

}  // namespace

Surroundings compare_surroundings(const FileDescriptor& daemon_socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(daemon_socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.pid == 0) {
    return {};
  }
  Surroundings found{.daemon = peer.pid};
  if (!has_own_affinity(peer.pid)) {
    found.differences.emplace_back("CPU affinity");
  }
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "OCL_ICD_VENDORS"}) {
    if (starting_variable(peer.pid, name) != starting_variable(getpid(), name)) {
      found.differences.emplace_back(name);
    }
  }
  return found;
}

}  // namespace benchd::client
