#include "server/supervisor/scratch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <thread>

namespace benchd::server::supervisor {
namespace {

constexpr std::string_view scratch_prefix = "benchd-command-";

// Invalid if another holds the lock.
FileDescriptor lock_directory(const std::filesystem::path& path) {
  FileDescriptor lock(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  return lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : FileDescriptor();
}

// Folders that were made read-only too.
void remove_tree(const std::filesystem::path& root) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  ::chmod(root.c_str(), S_IRWXU);
  for (fs::recursive_directory_iterator entry(root, ignored); entry != fs::end(entry);
       entry.increment(ignored)) {
    if (fs::is_directory(entry->symlink_status(ignored))) {
      ::chmod(entry->path().c_str(), S_IRWXU);
    }
  }
  fs::remove_all(root, ignored);
}

}  // namespace

Scratch::Scratch() {
  std::error_code error;
  const std::filesystem::path usual =
      std::filesystem::absolute(std::filesystem::temp_directory_path(error), error);
  std::string name = (usual / scratch_prefix).native() + "XXXXXX";
  if (!error && ::mkdtemp(name.data()) != nullptr) {
    path_ = name;
    lock_ = lock_directory(path_);
    ::setenv("TMPDIR", path_.c_str(), 1);
  }
}

Scratch::~Scratch() {
  using namespace std::chrono_literals;
  if (path_.empty() || ::rmdir(path_.c_str()) == 0) {
    return;
  }
  const pid_t remover = ::fork();
  if (remover == 0) {
    // Neither the daemon nor the next job on the device waits for it.
    for (int descriptor = 0; descriptor < FD_SETSIZE; ++descriptor) {
      ::close(descriptor);
    }
    remove_tree(path_);
    ::_exit(0);
  }
  const auto deadline = std::chrono::steady_clock::now() + 500ms;
  while (::waitpid(remover, nullptr, WNOHANG) == 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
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
      remove_tree(entry.path());
    }
  }
}

}  // namespace benchd::server::supervisor
