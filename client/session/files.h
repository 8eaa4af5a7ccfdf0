#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "client/connection/client.h"
#include "common/os/file_descriptor.h"

namespace benchd::client {

// A file to send to the daemon, or standard input for "-". Opening comes apart from sending, so
// that a bad path or size is reported before anything is sent.
class InputFile {
 public:
  InputFile(const std::string& path, std::uint64_t limit_bytes);

  // Without its directory.
  [[nodiscard]] const std::string& name() const { return name_; }
  // Returns the SHA-256.
  std::string upload(Client& client);

 private:
  std::string read_chunk();

  std::string name_;
  std::uint64_t limit_bytes_;
  FileDescriptor file_;
  std::optional<std::uint64_t> size_bytes_;  // unknown for a pipe
  std::uint64_t bytes_read_ = 0;
};

// `directory / name`. Throws Error unless the name is that of a plain file in it.
std::filesystem::path path_inside(const std::filesystem::path& directory, const std::string& name);

using ChunkSink = std::function<void(std::string_view)>;

// Makes a file of all that `produce` writes, or leaves things as they were. A file that is there
// already must have the same contents, unless `overwrite` is set. Throws Error.
void save_file(const std::filesystem::path& path, bool overwrite,
               const std::function<void(const ChunkSink&)>& produce);

}  // namespace benchd::client
