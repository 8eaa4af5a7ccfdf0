#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "client/output/labels.h"
#include "client/session/command.h"
#include "client/session/follow.h"
#include "client/session/queries.h"
#include "common/remote/methods.h"

namespace benchd::client {
namespace {

v1::JobState read_state(const std::string& word) {
  std::vector<std::string> words;
  for (int state = v1::JOB_STATE_QUEUED; state <= v1::JobState_MAX; ++state) {
    words.push_back(word_for(static_cast<v1::JobState>(state)));
  }
  return static_cast<v1::JobState>(v1::JOB_STATE_QUEUED + choose("state", word, words));
}

ExitStatus run_jobs(Context& context, const Arguments& arguments) {
  v1::ListJobsRequest request;
  for (const std::string& word : arguments.list("state")) {
    request.add_states(read_state(word));
  }
  request.set_workload(arguments.text("workload").value_or(""));
  request.set_submitted_by(arguments.text("user").value_or(""));
  request.set_node(arguments.text("node").value_or(""));

  Listing<v1::Job> jobs(
      [&](const std::string& token, std::uint32_t size) {
        request.set_page_token(token);
        request.set_page_size(size);
        const v1::ListJobsResponse reply = context.client().list_jobs(request);
        return Listing<v1::Job>::Page{{reply.jobs().begin(), reply.jobs().end()},
                                      reply.next_page_token()};
      },
      read_limit(arguments));
  context.printer().jobs(jobs, context.catalogue());
  explain_listing(context, "job", jobs.count(), jobs.cut_short(), request.workload());
  return ExitStatus::success;
}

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

ExitStatus run_watch(Context& context, const Arguments& arguments) {
  return follow_named_jobs(
      context, arguments,
      context.format() == Format::json ? WhileRunning::print_events : WhileRunning::show_progress);
}

ExitStatus run_wait(Context& context, const Arguments& arguments) {
  return follow_named_jobs(context, arguments, WhileRunning::stay_quiet);
}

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

Command jobs_command() {
  return {.name = "jobs",
          .summary = "List jobs, newest first",
          .flags = {{"state", "LIST", "queued, running, succeeded, failed, cancelled, interrupted"},
                    {"workload", "NAME", "Of this workload"},
                    {"user", "NAME", "Submitted by this user"},
                    {"node", "LIST", "On these nodes of a hub"},
                    label_flag(),
                    limit_flag()},
          .run = run_jobs};
}

Command show_command() {
  return {.name = "show",
          .summary = "Show a job or a result in detail, with the job's log",
          .operands = {"JOB|RESULT", 1, 1},
          .flags = {relative_to_flag()},
          .own_formats = {"markdown", "latex"},
          .run = run_show};
}

Command watch_command() {
  return {.name = "watch",
          .summary = "Follow jobs live; with --format json, print each event as a line",
          .operands = {"JOB...", 1, Operands::any_number},
          .flags = {relative_to_flag()},
          .run = run_watch};
}

Command wait_command() {
  return {.name = "wait",
          .summary = "Wait quietly for jobs to end, then print their results",
          .operands = {"JOB...", 1, Operands::any_number},
          .flags = {relative_to_flag()},
          .run = run_wait};
}

Command cancel_command() {
  return {.name = "cancel",
          .summary = "End queued or running jobs, keeping their finished results",
          .operands = {"JOB...", 1, Operands::any_number},
          .run = run_cancel};
}

}  // namespace benchd::client
