#pragma once

#include <filesystem>

#include "common/os/file_descriptor.h"

namespace benchd::storage {

// A daemon's sole hold on its state directory, for as long as this object lives.
class StateDirectory {
 public:
  // Creates the directory if need be. Throws if another daemon has it.
  explicit StateDirectory(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool is_on_nfs() const;
  // Whether its file system is one that several machines can reach.
  [[nodiscard]] bool is_shared() const;

  // From now on a daemon that wants the directory waits for it instead of giving up.
  void announce_release() const;

 private:
  std::filesystem::path path_;
  FileDescriptor lock_;
};

}  // namespace benchd::storage
