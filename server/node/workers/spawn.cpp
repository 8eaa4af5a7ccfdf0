#include "server/node/workers/spawn.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "common/model/json.h"
#include "common/model/worker_protocol.h"
#include "common/os/file_descriptor.h"
#include "common/os/process.h"
#include "server/supervisor/confinement.h"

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
  for (const std::string& variable : environment_with()) {
    if (std::ranges::none_of(dropped, [&](auto start) { return variable.starts_with(start); })) {
      kept.emplace_back(variable);
    }
  }
  return kept;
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
  const FileDescriptor standard_input = make_memory_file(request);
  descriptors[STDIN_FILENO] = standard_input.get();
  descriptors.insert(descriptors.end(), command.locks.begin(), command.locks.end());

  std::vector<std::string> arguments = host.sandbox.supervisor_options;
  arguments.insert(arguments.begin(), host.supervisor.native());
  arguments.insert(arguments.end(), {command.program.native(), command.verb});
  // Its own session keeps a terminal's signals, and a kill of the daemon's group, away from it.
  const pid_t pid = spawn({.words = arguments,
                           .descriptors = descriptors,
                           .environment = worker_environment(host),
                           .apart = Spawn::Apart::session});
  if (pid < 0) {
    fail_system_call("start", arguments[0]);
  }
  return {pid, std::move(control.ours), std::move(events.ours), std::move(output.ours)};
}

}  // namespace benchd::server
