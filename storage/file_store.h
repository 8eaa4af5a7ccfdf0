#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "common/file_descriptor.h"
#include "storage/digest.h"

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
    std::filesystem::path directory_;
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

 private:
  std::filesystem::path directory_;
};

}  // namespace benchd::storage
