#include "server/devices/probe.h"

#include <future>
#include <map>

#include "common/error.h"
#include "common/worker_protocol.h"
#include "server/text.h"
#include "server/workers/worker_process.h"

namespace benchd::server {
namespace {

constexpr std::string_view worker_prefix = "benchd-worker-";

// By what follows the prefix. An earlier directory hides the same name in a later one.
std::map<std::string, std::filesystem::path> find_worker_programs(const Config& config) {
  std::map<std::string, std::filesystem::path> programs;
  for (const std::filesystem::path& directory : config.worker_dirs) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(directory, ignored)) {
      const std::string name = valid_utf8(entry.path().filename().native());
      if (name.starts_with(worker_prefix) && entry.is_regular_file(ignored) &&
          ::access(entry.path().c_str(), X_OK) == 0) {
        programs.emplace(name.substr(worker_prefix.size()), entry.path());
      }
    }
  }
  return programs;
}

v1::WorkerDescription only_description(const std::vector<v1::WorkerEvent>& events,
                                       const std::string& name) {
  if (events.empty() || events.front().description().backend().empty()) {
    fail(ErrorKind::unsupported, "{}{} did not describe itself", worker_prefix, name);
  }
  const v1::WorkerDescription& description = events.front().description();
  if (description.protocol_version() != worker_protocol::version) {
    fail(ErrorKind::unsupported, "{}{} speaks version {} of the worker protocol, not {}",
         worker_prefix, name, description.protocol_version(), worker_protocol::version);
  }
  return description;
}

}  // namespace

std::vector<Worker> probe_workers(const Config& config, const WorkerHost& host,
                                  const std::stop_token& stop) {
  const auto describe = [&](const std::string& name, const std::filesystem::path& program) {
    Worker worker{.program = program};
    try {
      const WorkerCommand command{
          .program = program, .verb = "describe", .silence_limit = config.probe_timeout};
      worker.description = only_description(ask_worker(host, command, 1, stop), name);
    } catch (const std::exception& error) {
      worker.description.set_backend(name);
      worker.description.set_unavailable_reason(valid_utf8(error.what()));
    }
    return worker;
  };
  std::vector<std::future<Worker>> probes;
  for (const auto& [name, program] : find_worker_programs(config)) {
    probes.push_back(std::async(std::launch::async, describe, name, program));
  }
  std::vector<Worker> workers;
  workers.reserve(probes.size());
  for (std::future<Worker>& probe : probes) {
    workers.push_back(probe.get());
  }
  return workers;
}

}  // namespace benchd::server
