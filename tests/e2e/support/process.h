#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/os/file_descriptor.h"
#include "tests/e2e/support/scratch.h"

namespace benchd::e2e {

using Words = std::vector<std::string>;
// Changes to this process's environment. An empty value removes the variable.
using Environment = std::map<std::string, std::string>;

Words operator+(Words first, const Words& second);

struct Launch {
  Words words;  // the first is looked up in PATH
  Environment environment;
  std::string input;
};

struct Outcome {
  int status = 0;  // 128 + N after signal N, as in a shell
  std::string out;
  std::string err;
};

// A child whose output is kept. It is killed if it is still running when this goes.
class Process {
 public:
  explicit Process(const Launch& launch);
  Process(Process&& other) noexcept;
  Process& operator=(Process&&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  [[nodiscard]] bool has_exited();
  void send(int signal);
  // Throws if it has not exited within the limit.
  Outcome wait(std::chrono::milliseconds limit = patience);

 private:
  FileDescriptor out_;
  FileDescriptor err_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

// These take any process. A zombie does not count as running.
bool is_running(pid_t pid);
std::size_t peak_resident_bytes(pid_t pid);

}  // namespace benchd::e2e
