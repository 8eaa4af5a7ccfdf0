// A file holds a line with the size and the SHA-256 of an UnstoredWork, and then its bytes.

#include "storage/files/reserve.h"

#include <fcntl.h>

#include <fstream>

#include "benchd/v1/admin.pb.h"
#include "common/os/file_descriptor.h"
#include "storage/files/digest.h"

namespace benchd::storage {
namespace {

// A worker's longest line, a job's log and its submission, and some to spare.
constexpr off_t reserve_bytes = off_t{2} << 20;

FileDescriptor open_reserve(const std::filesystem::path& path) {
  return FileDescriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

std::string framed(const std::string& record) {
  return fmt::format("{} {}\n{}", record.size(), sha256(record), record);
}

// Empty unless the file holds a whole one.
std::string read_record(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::streamsize size = 0;
  std::string hash;
  if (!(file >> size >> hash) || size < 0 || size > 8 * reserve_bytes) {
    return "";
  }
  std::string record(static_cast<std::size_t>(size), '\0');
  return file.ignore().read(record.data(), size) && sha256(record) == hash ? record : "";
}

}  // namespace

Reserve::Reserve(std::filesystem::path directory) : directory_(std::move(directory)) {
  std::filesystem::create_directories(directory_);
}

void Reserve::make(const std::string& job_id) const {
  const FileDescriptor file = open_reserve(directory_ / job_id);
  if (const int error = file ? ::posix_fallocate(file.get(), 0, reserve_bytes) : errno;
      error != 0) {
    remove(job_id);
    errno = error;
    fail_system_call("reserve room for a job's results in", directory_.native());
  }
}

bool Reserve::keep(const std::string& job_id, const v1::UnstoredWork& work) const {
  const std::string bytes = framed(work.SerializeAsString());
  const FileDescriptor file = open_reserve(directory_ / job_id);
  const auto write = [&] {
    return ::pwrite(file.get(), bytes.data(), bytes.size(), 0) == std::ssize(bytes) &&
           ::fsync(file.get()) == 0;
  };
  // A file system that copies on writing has to be given the room back first.
  return write() || (errno == ENOSPC && ::ftruncate(file.get(), 0) == 0 && write());
}

v1::UnstoredWork Reserve::recover(const std::string& job_id) const {
  const std::filesystem::path path = directory_ / job_id;
  const std::string record = read_record(path);
  std::error_code absent;
  std::filesystem::resize_file(path, record.empty() ? 0 : framed(record).size(), absent);
  v1::UnstoredWork work;
  return work.ParseFromString(record) ? work : v1::UnstoredWork{};
}

std::map<std::string, std::string> Reserve::files() const {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(directory_)) {
    if (const std::string record = read_record(entry.path()); !record.empty()) {
      files[entry.path().filename()] = framed(record);
    }
  }
  return files;
}

void Reserve::remove(const std::string& job_id) const { ::unlink((directory_ / job_id).c_str()); }

void Reserve::remove_all() const {
  for (const auto& entry : std::filesystem::directory_iterator(directory_)) {
    remove(entry.path().filename());
  }
}

}  // namespace benchd::storage
