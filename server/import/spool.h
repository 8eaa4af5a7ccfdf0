#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <vector>

#include "benchd/v1/result.pb.h"

namespace benchd::server {

// Holds an import's results on the disk until all have come. The file has no name, so nothing is
// left of it whatever happens.
class ResultSpool {
 public:
  explicit ResultSpool(const std::filesystem::path& directory);

  void add(const v1::Result& result);
  [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }
  // The next few, in order; none at the end. Nothing may be added once this has been called.
  std::vector<v1::Result> take_batch();

 private:
  void check_file() const;

  std::filesystem::path directory_;
  std::fstream file_;
  std::uint64_t size_bytes_ = 0;
  std::uint64_t taken_bytes_ = 0;
};

}  // namespace benchd::server
