#include "client/session/follow.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include "client/output/labels.h"
#include "client/output/progress.h"
#include "client/output/suite_summary.h"
#include "client/session/interrupt.h"
#include "client/session/queries.h"
#include "common/model/json.h"
#include "common/remote/methods.h"
#include "common/wording/result_words.h"

namespace benchd::client {
namespace {

std::string detach_message(const Context& context, const std::vector<std::string>& ids) {
  return fmt::format("Detached; {} on.\n  Reattach:  {}\n  Cancel:    {}",
                     ids.size() == 1 ? "the job goes" : "the jobs go",
                     context.command_line("watch", ids), context.command_line("cancel", ids));
}

// Says when a hub loses sight of a job's node. If the hub gives up on it, the job is left unended.
void watch_through_hub(Context& context, const std::vector<std::string>& ids,
                       const std::function<void(const v1::JobEvent&)>& on_event) {
  std::map<std::string, std::string> troubles_by_node;
  try {
    context.client().watch_jobs(ids, [&](const v1::JobEvent& event) {
      const v1::Job& job = event.job();
      if (event.has_job() && !has_ended(job) &&
          std::exchange(troubles_by_node[job.node_id()], job.error()) != job.error() &&
          !job.error().empty()) {
        context.note("Waiting, as " + job.error(), Style::caution);
      }
      on_event(event);
    });
  } catch (const NodeUnreachable& error) {
    context.note(fmt::format("Gave up waiting, as {}", error.what()), Style::bad);
  }
}

// Brings the report's jobs up to date as events arrive, and adds their results job by job.
void collect_events(Context& context, WhileRunning mode, const ResultWitness& witness,
                    Report& report) {
  std::vector<std::string> ids;
  ids.reserve(report.jobs.size());
  for (const v1::Job& job : report.jobs) {
    ids.push_back(job.id());
  }
  std::optional<ExitOnInterrupt> detach;
  if (!context.is_transient()) {
    detach.emplace(detach_message(context, ids));
  }
  std::optional<ProgressDisplay> display;
  if (mode == WhileRunning::show_progress) {
    display.emplace(context.err(), report.jobs, context.catalogue());
  }

  std::map<std::string, std::vector<v1::Result>> results_by_job;
  watch_through_hub(context, ids, [&](const v1::JobEvent& event) {
    if (event.has_result()) {
      witness(event.result());
    }
    if (display) {
      display->update(event);
    }
    if (mode == WhileRunning::print_events) {
      context.out().raw() << to_json_line(event) << std::flush;
    } else if (event.has_result()) {
      v1::Result& result = results_by_job[event.job_id()].emplace_back(event.result());
      if (context.format() != Format::json) {
        result.clear_samples();
        result.clear_trace();
      }
    }
    const auto job = std::ranges::find(report.jobs, event.job_id(), &v1::Job::id);
    if (event.has_job() && job != report.jobs.end()) {
      *job = event.job();
    }
  });
  for (const std::string& id : ids) {
    std::vector<v1::Result>& results = results_by_job[id];
    // Such results move the roofline, so they have their place under it only once all are in.
    if (std::ranges::any_of(results,
                            [](const auto& one) { return one.work().probes_ceilings(); })) {
      results = find_job_or_result(context.client(), id, context.format() == Format::json).results;
    }
    std::ranges::move(results, std::back_inserter(report.results));
  }
}

// A transient daemon cannot be asked later.
void print_log_now(Context& context, const v1::Job& job) {
  if (const std::string log = context.client().get_job_with_log(job.id()).log(); !log.empty()) {
    context.note("Its log:\n" + log);
  }
}

void say_how_it_ended(Context& context, const v1::Job& job, const Report& report) {
  const bool succeeded = job.state() == v1::JOB_STATE_SUCCEEDED;
  const std::string took = job_duration(job);
  const std::string where =
      context.catalogue().is_elsewhere(job.node_id()) ? " on " + job.node() : "";
  if (!has_ended(job)) {
    context.note(fmt::format("Job {}{} may still be {}. Reattach: {}", short_id(job.id()), where,
                             word_for(job.state()), context.command_line("watch", {job.id()})),
                 Style::caution);
    return;
  }
  Line line{{fmt::format("Job {}{} ", short_id(job.id()), where), Style::faint}, state_label(job)};
  if (!took.empty()) {
    line.push_back({(succeeded ? " in " : " after ") + took, Style::faint});
  }
  if (!job.error().empty()) {
    line.push_back({": " + job.error()});
  }
  context.err().print(line);

  if (context.is_transient()) {
    if (job.state() == v1::JOB_STATE_FAILED) {
      print_log_now(context, job);
    }
    return;
  }
  if (job.state() == v1::JOB_STATE_FAILED) {
    context.note("For its log: " + context.command_line("show", {job.id()}));
  }
  if (std::ranges::any_of(report.results, [&](const v1::Result& result) {
        return result.job_id() == job.id() && !result.artifacts().empty();
      })) {
    context.note("For the files it saved: " + context.command_line("artifacts", {job.id()}));
  }
}

void explain_flags(Context& context, const Report& report) {
  for (const auto& entry : describe_flags()) {
    const auto has_it = [&](const v1::Result& result) {
      return std::ranges::count(result.flags(), entry.first) != 0;
    };
    // The table already says of such a result that it is unchecked.
    if (entry.first != "unvalidated" && std::ranges::any_of(report.results, has_it)) {
      const std::string& advice = entry.second.meaning();
      context.note(fmt::format("{}: {}{}{}", entry.first, entry.second.text(),
                               advice.empty() ? "" : "; ", advice));
    }
  }
}

void print_report(Context& context, const Report& report, const Catalogue& catalogue) {
  context.printer().summary(report, catalogue);
  context.out().raw().flush();
  if (context.out().is_terminal() && !report.results.empty()) {
    context.err().print({});
  }
  if (context.format() == Format::table) {
    explain_flags(context, report);
  }
  if (const auto& baseline = report.relative_to;
      baseline && std::ranges::none_of(report.results, [&](const v1::Result& result) {
        return baseline->matches(result);
      })) {
    context.note(fmt::format("No speed-ups: there is no valid result of {}", baseline->name()),
                 Style::caution);
  }
}

}  // namespace

Flag relative_to_flag() {
  return {"relative-to", "BASELINE",
          "What speed-ups are over: VARIANT, BACKEND/VARIANT or DEVICE/BACKEND/VARIANT (default: "
          "the workload's baseline variant)"};
}

std::optional<Baseline> read_relative_to(const Arguments& arguments, const v1::Workload& workload) {
  const auto text = arguments.text("relative-to");
  if (!text) {
    return std::nullopt;
  }
  Baseline baseline = Baseline::parse(*text);
  if (!workload.variants().empty()) {
    baseline.check(workload);
  }
  return baseline;
}

std::vector<v1::Job> get_jobs(Client& client, const std::vector<std::string>& ids) {
  std::vector<v1::Job> jobs;
  for (const std::string& id : ids) {
    v1::Job job = client.get_job(id);
    if (std::ranges::count(jobs, job.id(), &v1::Job::id) == 0) {
      jobs.push_back(std::move(job));
    }
  }
  return jobs;
}

ExitStatus graver(ExitStatus one, ExitStatus other) {
  return one == ExitStatus::success || other == ExitStatus::success ? std::max(one, other)
                                                                    : std::min(one, other);
}

void report_unmet_entry(Context& context, const std::string& entry) {
  context.note(fmt::format("Failed: the entry '{}' has a minimum, and runs nowhere", entry),
               Style::bad);
}

ExitStatus report_remarks(Context& context, const v1::SubmitJobsResponse& reply) {
  for (const std::string& note : reply.notes()) {
    context.note("Note: " + note, Style::caution);
  }
  if (!context.is_transient() && std::ranges::any_of(reply.jobs(), &v1::Job::unofficial)) {
    context.note(
        "Note: this suite is unofficial, since no admin installed or submitted it as it is. Only "
        "'benchctl check --suite NAME' judges it, and only if no official one has its name",
        Style::caution);
  }
  for (const std::string& entry : reply.unmet_entries()) {
    report_unmet_entry(context, entry);
  }
  return reply.unmet_entries().empty() ? ExitStatus::success : ExitStatus::job_failed;
}

ExitStatus follow_jobs(Context& context, Report report, WhileRunning mode,
                       const ResultWitness& witness) {
  const Catalogue& catalogue = context.catalogue();
  std::size_t low = 0;
  const ResultWitness count_low = [&](const v1::Result& result) {
    low += is_under_minimum(result) ? 1 : 0;
    if (witness) {
      witness(result);
    }
  };
  collect_events(context, mode, count_low, report);
  if (mode != WhileRunning::print_events) {
    print_report(context, report, catalogue);
  }
  const bool is_suite = is_suite_run(report.jobs);
  std::size_t succeeded = 0;
  for (const v1::Job& job : report.jobs) {
    succeeded += job.state() == v1::JOB_STATE_SUCCEEDED ? 1 : 0;
    if (!is_suite || job.state() != v1::JOB_STATE_SUCCEEDED) {
      say_how_it_ended(context, job, report);
    }
  }
  if (is_suite) {
    context.note(fmt::format("{} of {} succeeded", succeeded, count_of(report.jobs.size(), "job")));
  }
  if (low > 0) {
    context.note(count_of(low, "result") + " fell short of the suite's minimum", Style::bad);
  }
  if (!std::ranges::all_of(report.jobs, [](const v1::Job& job) { return has_ended(job); })) {
    return ExitStatus::no_access;
  }
  if (succeeded < report.jobs.size()) {
    return ExitStatus::job_failed;
  }
  return low > 0 ? ExitStatus::finding : ExitStatus::success;
}

ExitStatus follow_named_jobs(Context& context, const Arguments& arguments, WhileRunning mode) {
  const std::vector<v1::Job> jobs = get_jobs(context.client(), arguments.operands());
  const v1::Workload& workload = context.catalogue().find(jobs.front().workload());
  return follow_jobs(context, {.jobs = jobs, .relative_to = read_relative_to(arguments, workload)},
                     mode);
}

}  // namespace benchd::client
