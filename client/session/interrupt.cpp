#include "client/session/interrupt.h"

#include <unistd.h>

#include <atomic>

#include "client/session/context.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

std::atomic<const std::string*> farewell;

// Leaving from the handler works wherever the program is blocked, and there is nothing to save.
void say_farewell(int signal) {
  if (const std::string* message = farewell) {
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, message->data(), message->size());
  }
  ::_exit(static_cast<int>(ExitStatus::interrupted) - SIGINT + signal);
}

}  // namespace

ExitOnInterrupt::ExitOnInterrupt(const std::string& message, int signal)
    : signal_(signal),
      message_('\n' + printable_lines(message) + '\n'),
      outer_message_(farewell.exchange(&message_)) {
  struct sigaction action{};
  action.sa_handler = say_farewell;
  ::sigaction(signal_, &action, &outer_action_);
}

ExitOnInterrupt::~ExitOnInterrupt() {
  ::sigaction(signal_, &outer_action_, nullptr);
  farewell = outer_message_;
}

}  // namespace benchd::client
