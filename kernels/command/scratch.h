#pragma once

#include <filesystem>

#include "common/file_descriptor.h"

namespace benchd::command {

// A private directory under TMPDIR, which is removed with all that is in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  // Locked, which tells it from one that is abandoned.
  FileDescriptor lock_;
};

// A worker that is killed, as by a cancel, leaves its own behind.
void remove_abandoned_scratch();

}  // namespace benchd::command
