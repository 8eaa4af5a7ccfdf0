#pragma once

#include <string>

#include "common/os/file_descriptor.h"

namespace benchd::server::supervisor {

// A worker's own TMPDIR. It is the supervisor's to remove, which outlives the worker and the
// daemon.
class Scratch {
 public:
  // Sets the variable. If no directory can be made, the worker keeps the usual one.
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  // Waits half a second at most; a process of its own goes on with a large tree.
  ~Scratch();

 private:
  std::string path_;
  // Locked, which tells it from one that is abandoned.
  FileDescriptor lock_;
};

// What is left when the supervisor itself is killed, or the power fails.
void remove_abandoned_scratch();

}  // namespace benchd::server::supervisor
