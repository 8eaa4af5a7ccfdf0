#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "client/commands/command.h"
#include "client/follow.h"
#include "client/output/labels.h"
#include "common/node_unreachable.h"

namespace benchd::client {
namespace {

void cancel_one_job(Context& context, v1::Job& job) {
  const bool had_ended = has_ended(job);
  job = context.client().cancel_job(job.id());
  if (had_ended || job.state() != v1::JOB_STATE_CANCELLED) {
    context.note(fmt::format("Job {} had already ended", short_id(job.id())), Style::caution);
  }
}

ExitStatus run_cancel(Context& context, const Arguments& arguments) {
  std::vector<v1::Job> jobs = get_jobs(context.client(), arguments.operands());
  // The queued ones go first, or ending a running one would start them.
  std::ranges::partition(jobs,
                         [](const v1::Job& job) { return job.state() == v1::JOB_STATE_QUEUED; });
  ExitStatus status = ExitStatus::success;
  const auto pass_over = [&](const v1::Job& job, const std::string& reason) {
    context.note(fmt::format("Could not cancel job {}: {}", short_id(job.id()), reason),
                 Style::bad);
    status = ExitStatus::no_access;
  };
  // Each is waited for only once.
  std::set<std::string> lost_nodes;
  for (v1::Job& job : jobs) {
    if (lost_nodes.contains(job.node_id()) && !has_ended(job)) {
      pass_over(job, fmt::format("node {} is unreachable", job.node()));
      continue;
    }
    try {
      cancel_one_job(context, job);
    } catch (const NodeUnreachable& error) {
      lost_nodes.insert(job.node_id());
      pass_over(job, error.what());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied) {
        throw;
      }
      pass_over(job, error.what());
    }
  }
  Listing<v1::Job> listing(std::move(jobs));
  context.printer().jobs(listing, context.catalogue());
  return status;
}

}  // namespace

Command cancel_command() {
  return {.name = "cancel",
          .summary = "End queued or running jobs, keeping their finished results",
          .operands = {"JOB...", 1, Operands::any_number},
          .run = run_cancel};
}

}  // namespace benchd::client
