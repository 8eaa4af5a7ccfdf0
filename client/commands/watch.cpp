#include "client/commands/command.h"
#include "client/follow.h"

namespace benchd::client {
namespace {

ExitStatus run_watch(Context& context, const Arguments& arguments) {
  return follow_named_jobs(
      context, arguments,
      context.format() == Format::json ? WhileRunning::print_events : WhileRunning::show_progress);
}

}  // namespace

Command watch_command() {
  return {.name = "watch",
          .summary = "Follow jobs live; with --format json, print each event as a line",
          .operands = {"JOB...", 1, Operands::any_number},
          .flags = {relative_to_flag()},
          .run = run_watch};
}

}  // namespace benchd::client
