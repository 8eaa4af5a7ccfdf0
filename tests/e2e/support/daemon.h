#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "benchd/v1/job.pb.h"
#include "tests/e2e/support/process.h"
#include "tests/e2e/support/scratch.h"

namespace benchd::e2e {

// A path in the tree that this program was built or unpacked in: "bin/benchctl".
std::filesystem::path installed(const std::string& relative);

// What benchctl printed with --format json. A list that the command does not print is empty.
struct Reply : Outcome {
  std::vector<v1::Job> jobs;
  std::vector<v1::Result> results;
};
Reply parse_reply(Outcome outcome);
// What `watch --format json` printed.
std::vector<v1::JobEvent> parse_events(const std::string& json_lines);

struct DaemonOptions {
  // Empty: the real workers.
  std::filesystem::path worker_directory;
  // Daemons with the same one are on the same host. Empty: one of its own.
  std::filesystem::path lock_directory;
  std::string config;  // TOML
  Words flags;
  // A command that executes benchd in its own place, such as nsenter.
  Words wrapper;
  // A state directory to start from a copy of.
  std::filesystem::path initial_state;
  // Empty: one of its own.
  std::filesystem::path state_directory;
};

// A real benchd with a state directory and socket of its own, and benchctl pointed at it.
class Daemon {
 public:
  // Starts it.
  explicit Daemon(DaemonOptions options = {});
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon();

  // Returns once it listens; throws, with its log, if it exits first. The state is kept.
  void start();
  Outcome stop(int signal);

  [[nodiscard]] pid_t pid() { return process().pid(); }
  [[nodiscard]] std::string log() { return process().err(); }
  [[nodiscard]] std::string address() const;
  [[nodiscard]] std::filesystem::path state_directory() const { return options_.state_directory; }
  // How it is started, were it to listen at this address.
  [[nodiscard]] Launch launch(const std::string& listen) const;

  [[nodiscard]] Process start_benchctl(const Words& words, const std::string& input = "") const;
  Outcome benchctl(const Words& words, const std::string& input = "") const;
  // The same, with --format json.
  Reply ask(const Words& words, const std::string& input = "") const;

 private:
  Process& process();

  TemporaryDirectory directory_;
  DaemonOptions options_;
  std::optional<Process> process_;
};

}  // namespace benchd::e2e
