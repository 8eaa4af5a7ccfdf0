#include "tests/e2e/support/daemon.h"

#include <csignal>
#include <sstream>

#include "benchd/v1/service.pb.h"
#include "client/connection/unix_socket.h"
#include "common/model/json.h"

namespace benchd::e2e {

std::filesystem::path installed(const std::string& relative) {
  // Test programs live in libexec/benchd/tests.
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../../.." / relative)
      .lexically_normal();
}

Reply parse_reply(Outcome outcome) {
  v1::ListJobsResponse jobs;
  v1::QueryResultsResponse results;
  if (!outcome.out.empty()) {
    parse_json(outcome.out, jobs);
    parse_json(outcome.out, results);
  }
  return {std::move(outcome),
          {jobs.jobs().begin(), jobs.jobs().end()},
          {results.results().begin(), results.results().end()}};
}

std::vector<v1::JobEvent> parse_events(const std::string& json_lines) {
  std::vector<v1::JobEvent> events;
  std::istringstream lines(json_lines);
  for (std::string line; std::getline(lines, line);) {
    parse_json(line, events.emplace_back());
  }
  return events;
}

Daemon::Daemon(DaemonOptions options) : options_(std::move(options)) {
  if (options_.lock_directory.empty()) {
    options_.lock_directory = directory_ / "locks";
  }
  if (options_.state_directory.empty()) {
    options_.state_directory = directory_ / "state";
  }
  write_file(directory_ / "benchd.toml", options_.config);
  if (!options_.initial_state.empty()) {
    std::filesystem::copy(options_.initial_state, state_directory(),
                          std::filesystem::copy_options::recursive);
  }
  start();
}

Daemon::~Daemon() {
  if (process_) {
    Process& running = *process_;
    running.send(SIGTERM);
    [[maybe_unused]] const bool exited = eventually([&] { return running.has_exited(); });
  }
}

void Daemon::start() {
  Process& started = process_.emplace(launch(address()));
  std::error_code error;
  const bool settled = eventually([&] {
    return started.has_exited() || client::connect_unix_socket(directory_ / "socket", error);
  });
  if (!settled || started.has_exited()) {
    throw std::runtime_error("benchd did not start:\n" + log());
  }
}

Outcome Daemon::stop(int signal) {
  process().send(signal);
  return process().wait();
}

std::string Daemon::address() const { return "unix:" + (directory_ / "socket").string(); }

Launch Daemon::launch(const std::string& listen) const {
  Words words{installed("bin/benchd"),
              "--config",
              directory_ / "benchd.toml",
              "--state-dir",
              state_directory(),
              "--listen",
              listen};
  if (!options_.worker_directory.empty()) {
    words = words + Words{"--worker-dir", options_.worker_directory};
  }
  return {.words = options_.wrapper + words + options_.flags,
          .environment = {{"BENCHD_LOCK_DIR", options_.lock_directory}}};
}

Process Daemon::start_benchctl(const Words& words, const std::string& input) const {
  return Process({.words = Words{installed("bin/benchctl")} + words,
                  .environment = {{"BENCHD_SERVER", address()}},
                  .input = input});
}

Outcome Daemon::benchctl(const Words& words, const std::string& input) const {
  return start_benchctl(words, input).wait();
}

Reply Daemon::ask(const Words& words, const std::string& input) const {
  return parse_reply(benchctl(words + Words{"--format", "json"}, input));
}

Process& Daemon::process() {
  if (!process_) {
    throw std::logic_error("benchd was never started");
  }
  return *process_;
}

}  // namespace benchd::e2e
