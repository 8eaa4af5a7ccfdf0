#include "server/workers/spawn.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "common/json.h"
#include "common/worker_protocol.h"
#include "server/supervisor/protocol.h"
#include "storage/system_error.h"

namespace benchd::server {
namespace {

struct Channel {
  FileDescriptor ours;
  FileDescriptor theirs;
};

Channel make_channel(bool two_way) {
  std::array<int, 2> ends{};
  if ((two_way ? ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
               : ::pipe2(ends.data(), O_CLOEXEC)) != 0) {
    fail_system_call("make a pipe to", "a worker");
  }
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

// Workers place their own threads. OpenMP's variables, which many shells on clusters set, would
// pin a worker to one core before it has even counted them. The others are not meant for workers.
std::vector<std::string> worker_environment(const WorkerHost& host) {
  const Sandbox& sandbox = host.sandbox;
  std::vector<std::string_view> dropped{
      "OMP_", "GOMP_", "BENCHD_TOKEN=", "WATCHDOG_", "JOURNAL_STREAM=", "NOTIFY_SOCKET="};
  dropped.emplace_back(worker_protocol::workload_dirs_variable);
  std::vector<std::string> kept{fmt::format(
      "{}={}", worker_protocol::workload_dirs_variable,
      fmt::join(std::vector<std::string>(host.workload_dirs.begin(), host.workload_dirs.end()),
                ":"))};
  if (!sandbox.temporary_directory.empty()) {
    dropped.emplace_back("TMPDIR=");
    kept.push_back("TMPDIR=" + sandbox.temporary_directory.native());
  }
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (std::ranges::none_of(dropped, [&](auto start) { return variable.starts_with(start); })) {
      kept.emplace_back(variable);
    }
  }
  return kept;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// Unlike a pipe, a file takes the whole request at once, whether or not the worker reads it.
FileDescriptor memory_file(std::string_view content) {
  FileDescriptor file(::memfd_create("request", MFD_CLOEXEC));
  if (!file || ::pwrite(file.get(), content.data(), content.size(), 0) != std::ssize(content)) {
    fail_system_call("write", "a worker's request");
  }
  return file;
}

// The child gets `descriptors[i]` as its descriptor i, and no others.
pid_t spawn_process(std::vector<std::string> arguments, std::vector<std::string> environment,
                    const std::vector<int>& descriptors) {
  // Copies above the targets, so that placing one cannot overwrite another.
  const int count = static_cast<int>(descriptors.size());
  std::vector<FileDescriptor> copies;
  for (const int descriptor : descriptors) {
    if (!copies.emplace_back(::fcntl(descriptor, F_DUPFD_CLOEXEC, count))) {
      fail_system_call("pass a descriptor to", "a worker");
    }
  }
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  int target = 0;
  for (const FileDescriptor& copy : copies) {
    ::posix_spawn_file_actions_adddup2(&actions, copy.get(), target++);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, count);

  // Its own session keeps a terminal's signals, and a kill of the daemon's group, away from it.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  const std::vector<char*> argv = null_terminated(arguments);
  pid_t child = 0;
  const int error = ::posix_spawn(&child, argv[0], &actions, &attributes, argv.data(),
                                  null_terminated(environment).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    fail_system_call("start", arguments[0]);
  }
  return child;
}

}  // namespace

SpawnedWorker spawn_worker(const WorkerHost& host, WorkerCommand command) {
  Channel output = make_channel(false);
  Channel events = make_channel(false);
  Channel control = make_channel(true);
  static_assert(worker_protocol::event_descriptor == 3 && supervisor::control_descriptor == 4);
  std::vector<int> descriptors{-1, output.theirs.get(), output.theirs.get(), events.theirs.get(),
                               control.theirs.get()};

  std::vector<FileDescriptor> inputs;
  std::string request;
  if (command.request) {
    command.request->set_protocol_version(worker_protocol::version);
    for (auto& [hash, input] : *command.request->mutable_inputs()) {
      host.inputs.renew(hash);
      input.set_fd(static_cast<int>(descriptors.size()));
      descriptors.push_back(inputs.emplace_back(host.inputs.open(hash)).get());
    }
    request = to_json_line(*command.request);
  }
  const FileDescriptor standard_input = memory_file(request);
  descriptors[STDIN_FILENO] = standard_input.get();
  descriptors.insert(descriptors.end(), command.locks.begin(), command.locks.end());

  std::vector<std::string> arguments = host.sandbox.supervisor_options;
  arguments.insert(arguments.begin(), host.supervisor.native());
  arguments.insert(arguments.end(), {command.program.native(), command.verb});
  return {spawn_process(std::move(arguments), worker_environment(host), descriptors),
          std::move(control.ours), std::move(events.ours), std::move(output.ours)};
}

}  // namespace benchd::server
