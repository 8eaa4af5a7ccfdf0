#include "kernels/harness/soak.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "common/statistics.h"
#include "common/units.h"
#include "kernels/harness/stages.h"
#include "kernels/harness/sustain.h"
#include "kernels/harness/timeline.h"

namespace benchd::harness {
namespace {

// A round lasts this many times the pause for set-up and validation, to keep the device hot.
constexpr double work_per_pause = 20;
constexpr double shortest_round_s = 1;

void keep_worst_checks(const v1::Result& round, v1::Result& result) {
  auto& checks = *result.mutable_validation()->mutable_checks();
  for (const v1::Check& check : round.validation().checks()) {
    const auto known = std::ranges::find(checks, check.name(), &v1::Check::name);
    if (known != checks.end() && check.error() > known->error()) {
      *known = check;
    }
  }
}

void keep_flags(const v1::Result& round, v1::Result& result) {
  for (const std::string& flag : round.flags()) {
    if (std::ranges::count(result.flags(), flag) == 0) {
      result.add_flags(flag);
    }
  }
}

// Makes a result's timing, rates and times those of other samples.
void retime(const WatchedCase& watched, const std::vector<double>& samples_s, v1::Result& result) {
  const Summary summary = summarise(samples_s);
  v1::Timing& timing = *result.mutable_timing();
  const double slowing = summary.median / timing.median_s();
  for (const v1::Metric& metric : watched.workload.metrics()) {
    const auto value = result.mutable_metrics()->find(metric.name());
    if (value != result.mutable_metrics()->end()) {
      value->second /= metric.unit().ends_with("/s") ? slowing : 1;
      value->second *= metric.unit() == "s" ? slowing : 1;
    }
  }
  timing.set_median_s(summary.median);
  timing.set_min_s(summary.minimum);
  timing.clear_ci95_low_s();
  timing.clear_ci95_high_s();
  if (summary.median_ci95) {
    timing.set_ci95_low_s(summary.median_ci95->low);
    timing.set_ci95_high_s(summary.median_ci95->high);
  }
  timing.set_sample_count(static_cast<std::uint32_t>(samples_s.size()));
  result.mutable_samples()->mutable_seconds()->Assign(samples_s.begin(), samples_s.end());

  std::vector<std::string> flags(result.flags().begin(), result.flags().end());
  std::erase(flags, "noisy");
  std::erase(flags, "few_samples");
  if (!StoppingRule(watched.params.real("target-error"), 0).is_precise(samples_s)) {
    flags.emplace_back("noisy");
  }
  if (samples_s.size() < StoppingRule::wanted_samples) {
    flags.emplace_back("few_samples");
  }
  result.mutable_flags()->Assign(flags.begin(), flags.end());
}

class Soak {
 public:
  explicit Soak(const WatchedCase& watched)
      : watched_(watched),
        duration_s_(least_window_s(watched.params)),
        moment_interval_s_(std::min(1.0, duration_s_ / 50)),
        timeline_(duration_s_) {}

  v1::Result run();

 private:
  [[nodiscard]] double elapsed_s() const { return start_s_ ? steady_seconds() - *start_s_ : 0; }
  [[nodiscard]] Parameters next_round() const;
  v1::Result run_round();
  void on_event(const v1::WorkerEvent& event);
  void on_stage(const std::string& name);
  void add_moment();
  void conclude(v1::Result& result);

  const WatchedCase& watched_;
  double duration_s_;
  double moment_interval_s_;
  Timeline timeline_;

  std::optional<double> start_s_;
  bool over_ = false;
  unsigned rounds_ = 0;
  double launching_since_s_ = 0;
  double launching_s_ = 0;
  double last_pause_s_ = 0;
  double last_moment_s_ = 0;
  std::vector<double> recent_samples_s_;
  // A workload tells it only after measuring, so the first round is short.
  std::optional<double> work_per_launch_;
};

v1::Result Soak::run() {
  const double begin_s = steady_seconds();
  v1::Result result = run_round();
  if (const auto rate = headline_rate(watched_.workload, result)) {
    work_per_launch_ = *rate * result.timing().median_s();
  }
  while (result.status() == v1::RESULT_STATUS_OK && !over_) {
    v1::Result round = run_round();
    if (round.status() == v1::RESULT_STATUS_OK) {
      keep_worst_checks(round, result);
      keep_flags(round, result);
    } else {
      result = std::move(round);
      result.set_error(fmt::format("after {}: {}", format_seconds(elapsed_s()), result.error()));
    }
  }
  result.mutable_phases()->set_total_s(steady_seconds() - begin_s);
  conclude(result);
  return result;
}

Parameters Soak::next_round() const {
  const double left_s = std::max(0.0, duration_s_ - elapsed_s());
  const double usual_s = std::max(shortest_round_s, work_per_pause * last_pause_s_);
  Parameters params = watched_.params;
  params.erase("energy");
  params.set("max-time", fmt::to_string(std::min(params.real("max-time"), duration_s_)));
  params.set("duration", rounds_ == 0 ? "0" : fmt::to_string(std::min(left_s, usual_s)));
  if (rounds_ > 0 && params.has("save")) {
    params.set("save", "false");
  }
  return params;
}

v1::Result Soak::run_round() {
  const double begin_s = steady_seconds();
  const double launching_before_s = launching_s_;
  v1::Result result =
      watched_.attempt(next_round(), [this](const v1::WorkerEvent& event) { on_event(event); });
  last_pause_s_ = steady_seconds() - begin_s - (launching_s_ - launching_before_s);
  ++rounds_;
  return result;
}

void Soak::on_event(const v1::WorkerEvent& event) {
  if (event.has_samples()) {
    const auto& seconds = event.samples().seconds();
    recent_samples_s_.insert(recent_samples_s_.end(), seconds.begin(), seconds.end());
    if (elapsed_s() - last_moment_s_ >= moment_interval_s_) {
      add_moment();
    }
  } else if (event.has_progress()) {
    on_stage(event.progress().stage());
    v1::WorkerEvent shown = event;
    if (start_s_ && !over_) {
      shown.mutable_progress()->set_stage(stage::soaking);
    }
    shown.mutable_progress()->set_fraction(std::min(1.0, elapsed_s() / duration_s_));
    watched_.emit(shown);
  } else if (rounds_ == 0) {
    watched_.emit(event);
  }
}

void Soak::on_stage(const std::string& name) {
  if (name == stage::warming_up) {
    watched_.circumstances.open_window(watched_.params);
    launching_since_s_ = steady_seconds();
    start_s_ = start_s_.value_or(launching_since_s_);
  } else if (name == stage::validating) {
    launching_s_ += steady_seconds() - launching_since_s_;
    over_ = elapsed_s() >= duration_s_;
    if (over_) {
      add_moment();
      watched_.circumstances.close_window();
    }
  }
}

void Soak::add_moment() {
  if (recent_samples_s_.empty()) {
    return;
  }
  last_moment_s_ = elapsed_s();
  const Moment moment{.time_s = last_moment_s_,
                      .launch_s = summarise(recent_samples_s_).median,
                      .gauges = watched_.circumstances.latest()};
  recent_samples_s_.clear();
  timeline_.add(moment);
  v1::WorkerEvent event;
  *event.mutable_timeline_point() = moment.to_point(work_per_launch_);
  watched_.emit(event);
}

void Soak::conclude(v1::Result& result) {
  add_moment();
  const bool valid = result.status() == v1::RESULT_STATUS_OK;
  std::vector<double> samples_s;
  for (const Moment& moment : timeline_.moments()) {
    samples_s.push_back(moment.launch_s);
    *result.mutable_timeline()->add_points() =
        moment.to_point(valid ? work_per_launch_ : std::nullopt);
  }
  if (valid) {
    retime(watched_, samples_s, result);
  }
  (*result.mutable_details())["soak_rounds"] = std::to_string(rounds_);

  watched_.circumstances.report(headline_rate(watched_.workload, result), result);
  // The pauses cost energy and did no work.
  if (const v1::Telemetry& seen = result.telemetry(); seen.has_work_per_j()) {
    result.mutable_telemetry()->set_work_per_j(seen.work_per_j() * launching_s_ / seen.window_s());
  }
}

}  // namespace

v1::Result soak(const WatchedCase& watched) { return Soak(watched).run(); }

}  // namespace benchd::harness
