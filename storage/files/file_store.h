#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "common/os/file_descriptor.h"
#include "storage/files/digest.h"

namespace benchd::storage {

// Files named by the SHA-256 of their content. Safe to use from any thread.
class FileStore {
 public:
  // A file on its way in. Unless it is committed it leaves nothing behind.
  class Writer {
   public:
    explicit Writer(const FileStore& store);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    ~Writer();

    void append(std::string_view data);
    [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }
    // Makes the file durable and returns its SHA-256.
    std::string commit();

   private:
    const FileStore& store_;
    std::filesystem::path partial_;
    FileDescriptor file_;
    Sha256 hash_;
    std::uint64_t size_bytes_ = 0;
  };

  // Creates the directory, and clears away what a crash left half written.
  explicit FileStore(std::filesystem::path directory);

  [[nodiscard]] bool contains(const std::string& hash) const;
  // Read-only.
  [[nodiscard]] FileDescriptor open(const std::string& hash) const;

  // An unused name on the same file system. What a crash leaves there is cleared away.
  [[nodiscard]] std::filesystem::path scratch_path() const;

  // A file's age counts from when it was last committed or renewed.
  void renew(const std::string& hash) const;
  // Of the files that are not needed, removes those older than `age`, and the oldest until the
  // others have at most `most_bytes`. The newest may have more alone. Returns how many it removed.
  std::size_t remove_older(std::chrono::seconds age, const std::set<std::string>& needed,
                           std::uint64_t most_bytes = UINT64_MAX);
  [[nodiscard]] std::uint64_t size_bytes() const;

 private:
  std::filesystem::path directory_;
  // Keeps a file from being renewed between the look at its age and its removal.
  mutable std::mutex age_mutex_;
};

}  // namespace benchd::storage
