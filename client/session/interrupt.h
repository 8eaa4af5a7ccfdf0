#pragma once

#include <csignal>
#include <string>

namespace benchd::client {

// While this exists, the signal prints the message and ends the process: Ctrl-C with status 130.
class ExitOnInterrupt {
 public:
  explicit ExitOnInterrupt(const std::string& message, int signal = SIGINT);
  ExitOnInterrupt(const ExitOnInterrupt&) = delete;
  ExitOnInterrupt& operator=(const ExitOnInterrupt&) = delete;
  ~ExitOnInterrupt();

 private:
  int signal_;
  std::string message_;
  const std::string* outer_message_;
  struct sigaction outer_action_{};
};

}  // namespace benchd::client
