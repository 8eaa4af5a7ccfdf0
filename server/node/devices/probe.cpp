#include "server/node/devices/probe.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <future>
#include <iterator>
#include <map>

#include "common/error.h"
#include "common/model/worker_protocol.h"
#include "server/base/text.h"
#include "server/node/workers/worker_process.h"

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

// One for each description.
std::vector<Worker> described_workers(const std::vector<v1::WorkerEvent>& events,
                                      const std::string& name,
                                      const std::filesystem::path& program) {
  constexpr std::size_t max_complaint_bytes = 1000;
  std::vector<Worker> workers;
  std::vector<std::string> complaints;
  for (const v1::WorkerEvent& event : events) {
    const v1::WorkerDescription& description = event.description();
    if (event.has_rejected()) {
      complaints.push_back(excerpt(event.rejected(), max_complaint_bytes));
    } else if (description.backend().empty()) {
      fail(ErrorKind::unsupported, "{}{} did not describe itself", worker_prefix, name);
    } else if (description.protocol_version() != worker_protocol::version) {
      fail(ErrorKind::unsupported, "{}{} speaks version {} of the worker protocol, not {}",
           worker_prefix, name, description.protocol_version(), worker_protocol::version);
    } else {
      workers.push_back({program, description});
    }
  }
  if (workers.empty()) {
    fail(ErrorKind::unsupported, "{}{} did not describe itself", worker_prefix, name);
  }
  workers.front().complaints = std::move(complaints);
  return workers;
}

}  // namespace

std::vector<Worker> probe_workers(const Config& config, const WorkerHost& host,
                                  const std::stop_token& stop) {
  constexpr std::size_t max_events = 1000;
  const auto describe = [&](const std::string& name, const std::filesystem::path& program) {
    try {
      const WorkerCommand command{
          .program = program, .verb = "describe", .silence_limit = config.probe_timeout};
      return described_workers(ask_worker(host, command, max_events, stop), name, program);
    } catch (const std::exception& error) {
      Worker failed{.program = program};
      failed.description.set_backend(name);
      failed.description.set_unavailable_reason(valid_utf8(error.what()));
      return std::vector{failed};
    }
  };
  std::vector<std::future<std::vector<Worker>>> probes;
  for (const auto& [name, program] : find_worker_programs(config)) {
    probes.push_back(std::async(std::launch::async, describe, name, program));
  }
  std::vector<Worker> workers;
  for (auto& probe : probes) {
    std::ranges::move(probe.get(), std::back_inserter(workers));
  }
  return workers;
}

void Prober::run(const Probe& probe, const std::function<void()>& announce,
                 const std::stop_token& stop) {
  for (bool again = true; again;) {
    std::shared_ptr<const Catalog> probed;
    std::exception_ptr failure;
    try {
      probed = probe();
    } catch (const std::exception& error) {
      spdlog::warn("the devices were not probed: {}", error.what());
      failure = std::current_exception();
    }
    std::unique_lock lock(mutex_);
    catalog_ = probed ? probed : catalog_;
    failure_ = failure;
    changed_.notify_all();
    announce();
    again = changed_.wait(lock, stop, [&] { return requested_; }) && !stop.stop_requested();
    requested_ = false;
  }
}

void Prober::request() {
  const std::scoped_lock lock(mutex_);
  requested_ = true;
  changed_.notify_all();
}

std::shared_ptr<const Catalog> Prober::catalog() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return catalog_ || failure_; });
  if (!catalog_) {
    std::rethrow_exception(failure_);
  }
  return catalog_;
}

}  // namespace benchd::server
