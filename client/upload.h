#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "client/connection/client.h"
#include "common/file_descriptor.h"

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

}  // namespace benchd::client
