#include "kernels/command/scratch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>

#include "common/error.h"

namespace benchd::command {
namespace {

constexpr std::string_view scratch_prefix = "benchd-command-";

// Invalid if another holds the lock.
FileDescriptor lock_directory(const std::filesystem::path& path) {
  FileDescriptor lock(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : FileDescriptor();
}

}  // namespace

Scratch::Scratch() {
  std::string name = (std::filesystem::temp_directory_path() / scratch_prefix).native() + "XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    fail(ErrorKind::internal, "cannot make {}: {}", name, std::strerror(errno));
  }
  path_ = std::filesystem::absolute(name);
  lock_ = lock_directory(path_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void remove_abandoned_scratch() {
  // A new one is not locked at once.
  constexpr std::time_t least_age_s = 60;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(
           std::filesystem::temp_directory_path(ignored), ignored)) {
    struct stat status{};
    if (entry.path().filename().native().starts_with(scratch_prefix) &&
        ::lstat(entry.path().c_str(), &status) == 0 && status.st_uid == ::geteuid() &&
        std::time(nullptr) - status.st_mtime > least_age_s && lock_directory(entry.path())) {
      std::filesystem::remove_all(entry.path(), ignored);
    }
  }
}

}  // namespace benchd::command
