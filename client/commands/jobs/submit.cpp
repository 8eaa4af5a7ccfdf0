#include <fmt/format.h>

#include <algorithm>

#include "benchd/v1/hold.pb.h"
#include "client/session/command.h"
#include "client/session/follow.h"
#include "client/session/interrupt.h"
#include "client/session/submission.h"
#include "common/error.h"
#include "common/os/process.h"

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

// Such a daemon would start nothing until this Slurm job has ended. Most users of a cluster may not
// even ask the system daemon, which is then as good as none.
bool has_yielded_to_this_job(Context& context, const Arguments& first_reading) {
  const std::string job = environment_text("SLURM_JOB_ID");
  const auto is_for_hub = [](const std::string& word) {
    const std::string flag = word.substr(0, word.find('='));
    return flag == "--node" || flag == "--label";
  };
  if (job.empty() || context.server_flags().address || first_reading.is_on("detach") ||
      std::ranges::any_of(first_reading.words(), is_for_hub)) {
    return false;
  }
  try {
    const auto listed = context.client().call<v1::ListHoldsResponse>(v1::ListHoldsRequest());
    return std::ranges::count(listed.holds(), "slurm-job-" + job, &v1::Hold::name) != 0;
  } catch (const Error& error) {
    // Otherwise it is too old for holds, or the submission will meet the same error.
    return error.kind() == ErrorKind::denied &&
           context.server_address() == "unix:" + SystemInstallation().socket.string();
  }
}

ExitStatus submit_as_run(Context& context, const Arguments& first_reading, const std::string& why) {
  context.note(why + ", so this is 'benchctl run'");
  const Command run = run_command();
  return run.run(context, Arguments(first_reading.words(), global_flags()).with_flags(run.flags));
}

ExitStatus run_submit(Context& context, const Arguments& first_reading) {
  if (context.is_alone_in_allocation()) {
    if (first_reading.is_on("detach")) {
      fail(ErrorKind::unsupported,
           "--detach needs a standing daemon, and this allocation has none; leave it out, or name "
           "one with --server");
    }
    return submit_as_run(context, first_reading, "There is no daemon in this allocation");
  }
  if (has_yielded_to_this_job(context, first_reading)) {
    return submit_as_run(context, first_reading, "The daemon is not open to this Slurm job");
  }
  const auto submission = read_submission(context, submit_command(), first_reading);
  if (!submission) {
    return ExitStatus::success;
  }
  const bool detach = submission->arguments.is_on("detach");
  const ExitOnInterrupt unsure("Interrupted; the job may have been queued all the same. See: " +
                               context.command_line("jobs", {}));
  const v1::SubmitJobsResponse reply = context.client().submit_jobs(submission->request);
  const ExitStatus remarked = report_remarks(context, reply);
  const ExitStatus taken = report_node_failures(context, submission->request, reply);
  // A node that did not take its part may be the one that an entry was meant for.
  const ExitStatus accepted = taken == ExitStatus::success ? remarked : taken;
  Report report{.jobs = {reply.jobs().begin(), reply.jobs().end()},
                .relative_to = submission->relative_to};
  report.failures.emplace(reply.failures().begin(), reply.failures().end());
  if (detach || report.jobs.empty()) {
    context.printer().submitted(report);
    return accepted;
  }
  const ExitStatus ran = follow_jobs(context, std::move(report), WhileRunning::show_progress);
  return ran == ExitStatus::no_access ? ran : graver(ran, accepted);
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
