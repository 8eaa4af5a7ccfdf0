#pragma once

#include <csignal>

#include "benchd/v1/result.pb.h"
#include "common/error.h"

// Why a case failed, from the way in which a worker or a lab's own command ended.
namespace benchd {

inline v1::FailureCause cause_of_signal(int number) {
  switch (number) {
    case SIGKILL:  // what the kernel sends when memory runs out
      return v1::FAILURE_CAUSE_OUT_OF_MEMORY;
    case SIGHUP:
    case SIGINT:
    case SIGQUIT:
    case SIGTERM:
      return v1::FAILURE_CAUSE_STOPPED;
    case SIGSYS:
    case SIGXCPU:
    case SIGXFSZ:
      return v1::FAILURE_CAUSE_HOST;
    default:
      return v1::FAILURE_CAUSE_DEVICE;
  }
}

// Shells and the loader give 126 or 127 for a program that cannot start, and 128 + N after signal
// N.
inline v1::FailureCause cause_of_exit_status(int status) {
  if (status == 126 || status == 127) {
    return v1::FAILURE_CAUSE_HOST;
  }
  return status > 128 ? cause_of_signal(status - 128) : v1::FAILURE_CAUSE_DEVICE;
}

// The end of a process, whose cause is known.
class ProcessFailure : public Error {
 public:
  ProcessFailure(v1::FailureCause cause, const std::string& message)
      : Error(ErrorKind::internal, message), cause_(cause) {}

  [[nodiscard]] v1::FailureCause cause() const { return cause_; }

 private:
  v1::FailureCause cause_;
};

// For an error in what starts a process and reads from it. That code touches no device.
inline v1::FailureCause cause_around_process(const std::exception& error) {
  if (const auto* ended = dynamic_cast<const ProcessFailure*>(&error)) {
    return ended->cause();
  }
  const auto* known = dynamic_cast<const Error*>(&error);
  const ErrorKind kind = known == nullptr ? ErrorKind::internal : known->kind();
  const bool was_asked_for = kind == ErrorKind::invalid_input || kind == ErrorKind::not_found ||
                             kind == ErrorKind::over_limit;
  return was_asked_for ? v1::FAILURE_CAUSE_INPUT : v1::FAILURE_CAUSE_HOST;
}

}  // namespace benchd
