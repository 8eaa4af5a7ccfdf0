#include "client/output/progress.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/output/labels.h"
#include "common/wording/telemetry.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

constexpr std::chrono::milliseconds redraw_interval(50);
constexpr std::chrono::seconds plain_trace_interval(2);
// A status taller than the window could not be erased.
constexpr std::size_t most_status_lines = 16;

std::string repeated(std::string_view glyph, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    text += glyph;
  }
  return text;
}

}  // namespace

ProgressDisplay::ProgressDisplay(Console& console, const std::vector<v1::Job>& jobs,
                                 const Catalogue& catalogue)
    : console_(console) {
  const bool several_nodes = std::ranges::any_of(
      jobs, [&](const v1::Job& job) { return job.node_id() != jobs.front().node_id(); });
  for (const v1::Job& job : jobs) {
    jobs_.push_back({.job = job,
                     .rate_unit = headline_unit(catalogue.find(job.workload())),
                     .where = (several_nodes ? job.node() + " " : "") + job.device().name()});
  }
  redraw();
}

void ProgressDisplay::update(const v1::JobEvent& event) {
  const auto state =
      std::ranges::find(jobs_, event.job_id(), [](const JobProgress& one) { return one.job.id(); });
  if (state == jobs_.end() || event.has_samples()) {
    return;
  }
  const bool new_stage =
      event.has_progress() && event.progress().stage() != state->progress.stage();
  state->apply(event);
  if (!console_.can_redraw()) {
    print_plain(*state, event);
  } else if (event.has_job() || event.has_result() || new_stage ||
             Clock::now() - last_redraw_ >= redraw_interval) {
    redraw();
  }
}

void ProgressDisplay::redraw() {
  const std::size_t width = std::max<std::size_t>(console_.width().value_or(0), 32);
  const std::size_t bar_width = std::min<std::size_t>(width / 4, 30);
  std::vector<Line> lines;
  std::set<std::string> devices_shown;
  std::size_t hidden = 0;
  for (const JobProgress& state : jobs_) {
    if (has_ended(state.job)) {
      continue;
    }
    // A suite has many jobs for each device; the first is enough.
    if (!devices_shown.insert(state.job.device().id()).second &&
        state.job.state() == v1::JOB_STATE_QUEUED) {
      ++hidden;
      continue;
    }
    lines.push_back(state.status_line(bar_width));
    if (const std::string trace = state.trace_text(); !trace.empty()) {
      for (const std::string& part : wrap_to_width(printable(trace), width - 3)) {
        lines.push_back({{"  " + part, Style::faint}});
      }
    }
  }
  lines.resize(std::min(lines.size(), most_status_lines));
  if (hidden > 0) {
    lines.push_back({{count_of(hidden, "more job") + " queued", Style::faint}});
  }
  console_.show_status(lines);
  last_redraw_ = Clock::now();
}

void ProgressDisplay::print_plain(JobProgress& state, const v1::JobEvent& event) {
  const v1::Job& job = state.job;
  const std::string& entry = job.spec().suite_entry();
  if (!entry.empty() && job.state() == v1::JOB_STATE_QUEUED) {
    return;
  }
  const std::string prefix =
      fmt::format("Job {} {}", short_id(job.id()), entry.empty() ? "" : "(" + entry + ") ");
  if (event.has_job() && !has_ended(job)) {
    const std::string place = job.jobs_ahead() > 0 ? ", " + queue_place(job) : "";
    const std::string line =
        fmt::format("{}{} on {}{}", prefix, word_for(job.state()), state.where, place);
    if (std::exchange(state.last_state_line, line) != line) {
      console_.print({{line}});
    }
  } else if (event.has_result()) {
    const v1::Result& result = event.result();
    console_.print(
        {{fmt::format("{}case {}/{} ({} {}): {}", prefix, state.cases_done, job.case_count(),
                      result.backend(), result.variant(), validation_label(result).text)},
         {result.has_timing() ? ", " + median_time(result) : ""}});
  } else if (event.progress().stage().starts_with("waiting")) {
    const std::string line = prefix + event.progress().stage();
    if (std::exchange(state.last_state_line, line) != line) {
      console_.print({{line}});
    }
  } else if (event.has_timeline_point()) {
    // Ever more rarely, so that a soak of days leaves a short log.
    const auto interval = std::max(2.0, state.moment.time_s() / 10);
    const std::string text = state.trace_text();
    if (!text.empty() &&
        Clock::now() - state.last_trace_line >= std::chrono::duration<double>(interval)) {
      console_.print({{prefix + "at " + text}});
      state.last_trace_line = Clock::now();
    }
  } else if (event.has_trace_point() && state.moment.time_s() == 0 &&
             Clock::now() - state.last_trace_line >= plain_trace_interval) {
    console_.print({{prefix + state.trace_text()}});
    state.last_trace_line = Clock::now();
  }
}

void ProgressDisplay::JobProgress::apply(const v1::JobEvent& event) {
  if (event.has_current_case()) {
    current_case = event.current_case();
  }
  if (event.has_job()) {
    job = event.job();
  } else if (event.has_progress()) {
    progress = event.progress();
  } else if (event.has_trace_point()) {
    trace = event.trace_point();
  } else if (event.has_timeline_point()) {
    moment = event.timeline_point();
  } else if (event.has_result()) {
    ++cases_done;
    current_case.Clear();
    progress.Clear();
    trace.Clear();
    moment.Clear();
  }
}

std::string ProgressDisplay::JobProgress::trace_text() const {
  if (moment.time_s() > 0) {
    return describe_moment(moment, rate_unit);
  }
  if (trace.values().empty()) {
    return "";
  }
  std::string text = fmt::format("step {}:", trace.step());
  for (const auto& [name, value] : sorted(trace.values())) {
    text += fmt::format(" {}={:.4g}", name, value);
  }
  return text;
}

Line ProgressDisplay::JobProgress::status_line(std::size_t bar_width) const {
  Line line{{short_id(job.id()) + "  ", Style::faint}, {where + "  ", Style::bold}};
  if (!job.spec().suite_entry().empty()) {
    line.push_back({job.spec().suite_entry() + "  "});
  }
  if (job.state() == v1::JOB_STATE_QUEUED) {
    const std::string place = queue_place(job);
    line.push_back({place.empty() ? "queued" : "queued, " + place, Style::caution});
    return line;
  }
  const std::uint32_t cases = std::max(job.case_count(), 1U);
  const double within_case = progress.fraction() > 0 ? std::min(progress.fraction(), 1.0) : 0;
  const double done = std::min((cases_done + within_case) / cases, 1.0);
  const auto filled = static_cast<std::size_t>(done * static_cast<double>(bar_width));
  line.push_back({repeated("━", filled), Style::accent});
  line.push_back({repeated("─", bar_width - filled), Style::faint});
  line.push_back({fmt::format(" {:3}%", static_cast<int>(100 * done))});
  if (cases > 1) {
    line.push_back({fmt::format("  {}/{}", std::min(cases_done + 1, cases), cases)});
  }
  if (!current_case.variant().empty()) {
    line.push_back({fmt::format("  {} {}", current_case.backend(), current_case.variant())});
  }
  line.push_back({"  " + progress.stage(), Style::faint});
  return line;
}

}  // namespace benchd::client
