#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <string>

#include "benchd/v1/result.pb.h"
#include "common/os/file_descriptor.h"

namespace benchd::client {

// A new export that gets each result as it arrives, so that a run which is killed loses none.
// The file exists only once it has a result, since `import` refuses an empty one.
class ResultFile {
 public:
  // Runs on many nodes may share the folder. Throws Error if it cannot be written.
  ResultFile(const std::filesystem::path& folder, const std::string& node);

  // A result that cannot be written is left out whole, and the run goes on.
  void add(const v1::Result& result);
  void discard();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  // Why results are missing from it; empty if none is.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  bool create();

  std::filesystem::path path_;
  FileDescriptor file_;
  off_t size_ = 0;
  std::size_t count_ = 0;
  std::string trouble_;
};

}  // namespace benchd::client
