#include "client/session/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "common/error.h"
#include "common/text/units.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

namespace fs = std::filesystem;

bool have_same_contents(const fs::path& one, const fs::path& other) {
  if (!fs::is_regular_file(one) || fs::file_size(one) != fs::file_size(other)) {
    return false;
  }
  std::ifstream first(one, std::ios::binary);
  std::ifstream second(other, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

}  // namespace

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

fs::path path_inside(const fs::path& directory, const std::string& name) {
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos ||
      printable(name) != name) {
    fail(ErrorKind::internal, "the daemon offered '{:.80}', which is not a plain file name", name);
  }
  return directory / name;
}

void save_file(const fs::path& path, bool overwrite,
               const std::function<void(const ChunkSink&)>& produce) {
  std::error_code error;
  if (path.has_parent_path() && !fs::create_directories(path.parent_path(), error) && error) {
    fail(ErrorKind::invalid_input, "cannot create {}: {}", path.parent_path().string(),
         error.message());
  }
  const fs::path partial =
      path.parent_path() / fmt::format(".benchctl-{:08x}.part", std::random_device()());
  try {
    std::ofstream file(partial, std::ios::binary);
    const auto check = [&] {
      if (!file) {
        fail(ErrorKind::invalid_input, "cannot write {}: {}", path.string(), std::strerror(errno));
      }
    };
    check();
    produce([&](std::string_view chunk) {
      file << chunk;
      check();
    });
    file.close();
    check();
    if (overwrite || !fs::exists(fs::symlink_status(path))) {
      fs::rename(partial, path);
    } else if (!have_same_contents(path, partial)) {
      fail(ErrorKind::invalid_input,
           "{} exists and differs; choose another directory with --output, or add --force",
           path.string());
    }
  } catch (...) {
    fs::remove(partial, error);
    throw;
  }
  fs::remove(partial, error);
}

}  // namespace benchd::client
