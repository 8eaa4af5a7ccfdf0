#include "storage/files/file_store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "common/os/file_descriptor.h"

namespace benchd::storage {
namespace {

constexpr std::string_view partial_directory = "partial";

struct StoredFile {
  std::string hash;
  std::filesystem::file_time_type used_at;
  std::uint64_t size_bytes = 0;
};

std::vector<StoredFile> files_in(const std::filesystem::path& directory) {
  std::vector<StoredFile> files;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    std::error_code gone;
    StoredFile file{entry.path().filename(), entry.last_write_time(gone), entry.file_size(gone)};
    if (is_sha256(file.hash) && !gone) {
      files.push_back(std::move(file));
    }
  }
  return files;
}

}  // namespace

FileStore::Writer::Writer(const FileStore& store)
    : store_(store),
      partial_(store.scratch_path()),
      file_(::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400)) {
  if (!file_) {
    fail_system_call("create", partial_.native());
  }
}

FileStore::Writer::~Writer() { ::unlink(partial_.c_str()); }

void FileStore::Writer::append(std::string_view data) {
  hash_.update(data);
  size_bytes_ += data.size();
  while (!data.empty()) {
    const ssize_t written = ::write(file_.get(), data.data(), data.size());
    if (written < 0) {
      fail_system_call("write to", store_.directory_.native());
    }
    data.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::string FileStore::Writer::commit() {
  std::string hash = hash_.finish();
  const std::filesystem::path path = store_.directory_ / hash;
  const FileDescriptor directory(
      ::open(store_.directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const auto publish = [&] {
    const std::scoped_lock lock(store_.age_mutex_);
    return ::rename(partial_.c_str(), path.c_str()) == 0;
  };
  if (::fsync(file_.get()) != 0 || !publish() || ::fsync(directory.get()) != 0) {
    fail_system_call("store", path.native());
  }
  return hash;
}

FileStore::FileStore(std::filesystem::path directory) : directory_(std::move(directory)) {
  std::filesystem::remove_all(directory_ / partial_directory);
  std::filesystem::create_directories(directory_ / partial_directory);
}

bool FileStore::contains(const std::string& hash) const {
  // A hash comes from a client or a worker, and must never act as a path.
  return is_sha256(hash) && std::filesystem::is_regular_file(directory_ / hash);
}

FileDescriptor FileStore::open(const std::string& hash) const {
  if (!contains(hash)) {
    fail(ErrorKind::not_found, "no file with SHA-256 {:.64} is stored on this node", hash);
  }
  const std::filesystem::path path = directory_ / hash;
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) {
    fail_system_call("open", path.native());
  }
  return file;
}

std::filesystem::path FileStore::scratch_path() const {
  return directory_ / partial_directory / random_id();
}

void FileStore::renew(const std::string& hash) const {
  const std::scoped_lock lock(age_mutex_);
  if (is_sha256(hash)) {
    ::utimensat(AT_FDCWD, (directory_ / hash).c_str(), nullptr, 0);
  }
}

std::size_t FileStore::remove_older(std::chrono::seconds age, const std::set<std::string>& needed,
                                    std::uint64_t most_bytes) {
  std::vector<StoredFile> files = files_in(directory_);
  std::erase_if(files, [&](const StoredFile& file) { return needed.contains(file.hash); });
  std::ranges::sort(files, std::greater(), &StoredFile::used_at);
  const auto cutoff = std::filesystem::file_time_type::clock::now() - age;
  std::size_t removed = 0;
  std::uint64_t newer_bytes = 0;
  for (const StoredFile& file : files) {
    const bool fits = newer_bytes == 0 || newer_bytes + file.size_bytes <= most_bytes;
    newer_bytes += file.size_bytes;
    const std::scoped_lock lock(age_mutex_);
    std::error_code gone;
    if ((file.used_at < cutoff || !fits) &&
        std::filesystem::last_write_time(directory_ / file.hash, gone) == file.used_at) {
      std::filesystem::remove(directory_ / file.hash);
      ++removed;
    }
  }
  return removed;
}

std::uint64_t FileStore::size_bytes() const {
  std::uint64_t bytes = 0;
  for (const StoredFile& file : files_in(directory_)) {
    bytes += file.size_bytes;
  }
  return bytes;
}

}  // namespace benchd::storage
