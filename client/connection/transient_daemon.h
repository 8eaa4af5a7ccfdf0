#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "client/connection/server.h"

namespace benchd::client {

// A benchd for this process alone, with its state in TMPDIR. It starts at the first connection,
// and goes with its state when this object or this process does.
class TransientDaemon {
 public:
  struct Options {
    // Empty: Slurm's name for the node, else the host's.
    std::string node_name;
    std::vector<std::string> worker_dirs;
    // A workload's file, which goes before the usual folders.
    std::filesystem::path definition;
  };

  explicit TransientDaemon(Options options) : options_(std::move(options)) {}
  TransientDaemon(const TransientDaemon&) = delete;
  TransientDaemon& operator=(const TransientDaemon&) = delete;
  ~TransientDaemon();

  // It must not outlive this object.
  Server server();

 private:
  void start();
  FileDescriptor connect();

  Options options_;
  std::filesystem::path state_;
  std::filesystem::path socket_;
  FileDescriptor log_;
  // 0 before it has started and after it has exited.
  pid_t pid_ = 0;
};

}  // namespace benchd::client
