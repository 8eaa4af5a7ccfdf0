#pragma once

#include <csignal>
#include <string>

namespace benchd::client {

// While this exists, Ctrl-C prints the message and ends the process with status 130.
class ExitOnInterrupt {
 public:
  explicit ExitOnInterrupt(const std::string& message);
  ExitOnInterrupt(const ExitOnInterrupt&) = delete;
  ExitOnInterrupt& operator=(const ExitOnInterrupt&) = delete;
  ~ExitOnInterrupt();

 private:
  std::string message_;
  const std::string* outer_message_;
  struct sigaction outer_action_{};
};

}  // namespace benchd::client
