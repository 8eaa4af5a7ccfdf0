#pragma once

#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <string>

#include "common/error.h"
#include "common/file_descriptor.h"

// For a child's output. Unlike a pipe, such a file never makes its writer wait.
namespace benchd::client {

inline FileDescriptor make_memory_file() {
  FileDescriptor file(::memfd_create("output", MFD_CLOEXEC));
  if (!file) {
    fail(ErrorKind::internal, "cannot make a file in memory: {}", std::strerror(errno));
  }
  return file;
}

// Less the line breaks at its end.
inline std::string memory_file_text(const FileDescriptor& file) {
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0;
       (size = ::pread(file.get(), chunk.data(), chunk.size(), std::ssize(text))) > 0;) {
    text.append(chunk.data(), static_cast<std::size_t>(size));
  }
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

}  // namespace benchd::client
