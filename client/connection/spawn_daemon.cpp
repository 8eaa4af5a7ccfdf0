#include "client/connection/spawn_daemon.h"

#include <fcntl.h>
#include <spawn.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "client/connection/user_paths.h"
#include "common/error.h"

namespace benchd::client {

pid_t spawn_daemon(const std::vector<std::string>& flags, const FileDescriptor& log) {
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("benchd");
  std::vector<const char*> words{program.c_str()};
  for (const std::string& flag : flags) {
    words.push_back(flag.c_str());
  }
  const std::vector<std::string> workload_flags = user_workload_flags();
  for (const std::string& flag : workload_flags) {
    words.push_back(flag.c_str());
  }
  words.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, log.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawn_file_actions_addchdir_np(&files, "/");

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, program.c_str(), &files, &attributes,
                                  const_cast<char* const*>(words.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    fail(ErrorKind::unavailable, "cannot start {}: {}", program.string(), std::strerror(error));
  }
  return pid;
}

}  // namespace benchd::client
