#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "benchd/v1/worker.pb.h"
#include "storage/files/file_store.h"

namespace benchd::server {

// The files that the current case is saving.
class Artifacts {
 public:
  Artifacts(const storage::FileStore& store, std::uint64_t max_bytes)
      : store_(store), max_bytes_(max_bytes) {}

  // Throws at a name that is not a plain file name, and past a limit.
  void append(const v1::ArtifactChunk& chunk);
  // Either of these makes it ready for the next case.
  void commit(v1::Result& result);
  void discard();

 private:
  const storage::FileStore& store_;
  std::uint64_t max_bytes_;
  std::uint64_t bytes_ = 0;
  std::map<std::string, storage::FileStore::Writer> files_;
};

}  // namespace benchd::server
