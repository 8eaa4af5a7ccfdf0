#include "client/commands/run/result_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <random>

#include "common/error.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

std::string result_file_name(std::string node) {
  std::ranges::replace_if(
      node, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '-');
  return fmt::format("benchd-{:.100}-{:08x}.jsonl", node, std::random_device()());
}

// NFS reports a full quota only when the data is flushed.
bool write_durably(const FileDescriptor& file, std::string_view text, off_t offset) {
  while (!text.empty()) {
    const ssize_t written = ::pwrite(file.get(), text.data(), text.size(), offset);
    if (written < 0) {
      return false;
    }
    text.remove_prefix(static_cast<std::size_t>(written));
    offset += written;
  }
  return ::fdatasync(file.get()) == 0;
}

}  // namespace

ResultFile::ResultFile(const std::filesystem::path& folder, const std::string& node)
    : path_((folder / result_file_name(node)).lexically_normal()) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!create()) {
    fail(ErrorKind::invalid_input,
         "cannot keep the results in {}: {}; --output names another place",
         std::filesystem::absolute(folder).lexically_normal().string(),
         error ? error.message() : std::strerror(errno));
  }
  discard();
}

bool ResultFile::create() {
  file_ = FileDescriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  return static_cast<bool>(file_);
}

void ResultFile::add(const v1::Result& result) {
  const std::string line = to_json_line(result);
  if ((file_ || create()) && write_durably(file_, line, size_)) {
    size_ += std::ssize(line);
    ++count_;
    return;
  }
  trouble_ = fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno));
  [[maybe_unused]] const int status = ::ftruncate(file_.get(), size_);
  if (count_ == 0) {
    discard();
  }
}

void ResultFile::discard() {
  // Closed first, or NFS would keep it under another name.
  file_ = {};
  ::unlink(path_.c_str());
}

}  // namespace benchd::client
