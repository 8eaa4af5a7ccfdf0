#include "client/commands/command.h"
#include "client/follow.h"
#include "client/queries.h"

namespace benchd::client {
namespace {

ExitStatus run_show(Context& context, const Arguments& arguments) {
  Report report = find_job_or_result(context.client(), arguments.operands().front(),
                                     /*include_samples=*/context.format() == Format::json);
  if (report.jobs.empty()) {
    context.printer().details(report, "", context.catalogue());
    return ExitStatus::success;
  }
  const v1::Job& job = report.jobs.front();
  report.relative_to = read_relative_to(arguments, context.catalogue().find(job.workload()));
  context.printer().details(report, context.client().get_job_with_log(job.id()).log(),
                            context.catalogue());
  return ExitStatus::success;
}

}  // namespace

Command show_command() {
  return {.name = "show",
          .summary = "Show a job or a result in detail, with the job's log",
          .operands = {"JOB|RESULT", 1, 1},
          .flags = {relative_to_flag()},
          .run = run_show};
}

}  // namespace benchd::client
