#include "client/upload.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

#include "client/output/text.h"
#include "common/error.h"
#include "common/units.h"

namespace benchd::client {

InputFile::InputFile(const std::string& path, std::uint64_t limit_bytes)
    : name_(path == "-" ? "stdin" : valid_utf8(std::filesystem::path(path).filename().string())),
      limit_bytes_(limit_bytes),
      file_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status{};
  if (!file_ || ::fstat(file_.get(), &status) != 0) {
    fail(ErrorKind::invalid_input, "cannot read {}: {}", path, std::strerror(errno));
  }
  if (S_ISDIR(status.st_mode)) {
    fail(ErrorKind::invalid_input, "cannot read {}: it is a directory", path);
  }
  if (S_ISREG(status.st_mode)) {
    // A shell may have read the start of its standard input already.
    const auto size =
        static_cast<std::uint64_t>(status.st_size - ::lseek(file_.get(), 0, SEEK_CUR));
    if (size > limit_bytes) {
      fail(ErrorKind::over_limit, "{} is {}, and this node takes inputs of at most {}", name_,
           format_bytes(static_cast<double>(size)), format_bytes(static_cast<double>(limit_bytes)));
    }
    size_bytes_ = size;
  }
}

std::string InputFile::upload(Client& client) {
  return client.upload_input(size_bytes_, [this] { return read_chunk(); });
}

std::string InputFile::read_chunk() {
  std::string chunk(std::size_t{256} << 10, '\0');
  const ssize_t count = ::read(file_.get(), chunk.data(), chunk.size());
  if (count < 0) {
    fail(ErrorKind::invalid_input, "cannot read {}: {}", name_, std::strerror(errno));
  }
  chunk.resize(static_cast<std::size_t>(count));
  bytes_read_ += chunk.size();
  if (bytes_read_ > limit_bytes_) {
    fail(ErrorKind::over_limit, "{} is too long: this node takes inputs of at most {}", name_,
         format_bytes(static_cast<double>(limit_bytes_)));
  }
  return chunk;
}

}  // namespace benchd::client
