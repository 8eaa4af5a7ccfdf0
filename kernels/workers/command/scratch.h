#pragma once

#include <filesystem>

namespace benchd::command {

// A private directory under TMPDIR, which is removed with all that is in it. If the worker is
// killed first, its supervisor removes the whole of its TMPDIR.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace benchd::command
