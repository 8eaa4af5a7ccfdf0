#include "server/import/spool.h"

#include <algorithm>
#include <string>

#include "common/os/file_descriptor.h"
#include "storage/files/digest.h"

namespace benchd::server {

ResultSpool::ResultSpool(const std::filesystem::path& directory) : directory_(directory) {
  const std::filesystem::path path = directory / ("import-" + storage::random_id());
  file_.open(path, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  check_file();
  std::filesystem::remove(path);
}

// Each is its length in decimal, a colon and its bytes.
void ResultSpool::add(const v1::Result& result) {
  const std::string bytes = result.SerializeAsString();
  file_ << bytes.size() << ':' << bytes;
  size_bytes_ += bytes.size();
  check_file();
}

std::vector<v1::Result> ResultSpool::take_batch() {
  // Small enough that the daemon's own writes never wait long for one.
  constexpr std::uint64_t batch_bytes = std::uint64_t{512} << 10;
  if (taken_bytes_ == 0) {
    file_.seekg(0);
  }
  std::vector<v1::Result> batch;
  const std::uint64_t end = std::min(size_bytes_, taken_bytes_ + batch_bytes);
  for (std::string bytes; taken_bytes_ < end; taken_bytes_ += bytes.size()) {
    std::size_t size = 0;
    (file_ >> size).ignore();
    bytes.resize(size);
    file_.read(bytes.data(), std::ssize(bytes));
    check_file();
    if (!batch.emplace_back().ParseFromString(bytes)) {
      fail(ErrorKind::internal, "a result was damaged while it waited to be imported");
    }
  }
  return batch;
}

void ResultSpool::check_file() const {
  if (!file_) {
    fail_system_call("keep the import in", directory_.native());
  }
}

}  // namespace benchd::server
