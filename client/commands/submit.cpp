#include <fmt/format.h>

#include "client/commands/command.h"
#include "client/follow.h"
#include "client/interrupt.h"
#include "client/submission.h"

namespace benchd::client {
namespace {

// A node that is down counts as an unreachable server; one that refused, as bad input.
ExitStatus report_node_failures(Context& context, const v1::SubmitJobsRequest& request,
                                const v1::SubmitJobsResponse& reply) {
  bool any_unreachable = false;
  for (const v1::NodeFailure& failure : reply.failures()) {
    context.note(
        fmt::format("{} {}: {}", failure.unreachable() ? "No answer from" : "Not submitted to",
                    failure.node(), failure.error()),
        Style::bad);
    any_unreachable = any_unreachable || failure.unreachable();
  }
  if (any_unreachable) {
    context.note("To try again without running anything twice, add: --request-id " +
                 request.request_id());
    return ExitStatus::no_access;
  }
  return reply.failures().empty() ? ExitStatus::success : ExitStatus::bad_usage;
}

ExitStatus run_submit(Context& context, const Arguments& first_reading) {
  const auto submission = read_submission(context, submit_command(), first_reading);
  if (!submission) {
    return ExitStatus::success;
  }
  const bool detach = submission->arguments.is_on("detach");
  const ExitOnInterrupt unsure("Interrupted; the job may have been queued all the same. See: " +
                               context.command_line("jobs", {}));
  const v1::SubmitJobsResponse reply = context.client().submit_jobs(submission->request);
  for (const std::string& note : reply.notes()) {
    context.note("Note: " + note, Style::caution);
  }
  const ExitStatus accepted = report_node_failures(context, submission->request, reply);
  const std::vector<v1::Job> jobs(reply.jobs().begin(), reply.jobs().end());
  if (detach || jobs.empty()) {
    context.printer().submitted(jobs);
    return accepted;
  }
  const ExitStatus ran =
      follow_jobs(context, jobs, WhileRunning::show_progress, submission->relative_to);
  return ran == ExitStatus::success ? accepted : ran;
}

}  // namespace

Command submit_command() {
  Command command{.name = "submit",
                  .summary = "Run a workload or a suite, and print the results",
                  .operands = {"WORKLOAD|--suite NAME", 1, 1},
                  .flags = submission_flags(),
                  .learns_flags = true,
                  .run = run_submit};
  command.flags.push_back({"detach", "", "Print the job ids and return at once"});
  return command;
}

}  // namespace benchd::client
