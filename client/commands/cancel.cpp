#include <fmt/core.h>

#include <algorithm>

#include "client/commands/command.h"
#include "client/follow.h"
#include "client/output/labels.h"

namespace benchd::client {
namespace {

ExitStatus run_cancel(Context& context, const Arguments& arguments) {
  std::vector<v1::Job> jobs = get_jobs(context.client(), arguments.operands());
  // The queued ones go first, or ending a running one would start them.
  std::ranges::partition(jobs,
                         [](const v1::Job& job) { return job.state() == v1::JOB_STATE_QUEUED; });
  for (v1::Job& job : jobs) {
    const bool had_ended = has_ended(job);
    job = context.client().cancel_job(job.id());
    if (had_ended || job.state() != v1::JOB_STATE_CANCELLED) {
      context.note(fmt::format("Job {} had already ended", short_id(job.id())), Style::caution);
    }
  }
  Listing<v1::Job> listing(std::move(jobs));
  context.printer().jobs(listing, context.catalogue());
  return ExitStatus::success;
}

}  // namespace

Command cancel_command() {
  return {.name = "cancel",
          .summary = "End queued or running jobs, keeping their finished results",
          .operands = {"JOB...", 1, Operands::any_number},
          .run = run_cancel};
}

}  // namespace benchd::client
