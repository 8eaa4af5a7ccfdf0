#include "client/commands/command.h"
#include "client/follow.h"

namespace benchd::client {
namespace {

ExitStatus run_wait(Context& context, const Arguments& arguments) {
  return follow_named_jobs(context, arguments, WhileRunning::stay_quiet);
}

}  // namespace

Command wait_command() {
  return {.name = "wait",
          .summary = "Wait quietly for jobs to end, then print their results",
          .operands = {"JOB...", 1, Operands::any_number},
          .flags = {relative_to_flag()},
          .run = run_wait};
}

}  // namespace benchd::client
