#include "kernels/workers/command/measurement.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "common/model/exit_cause.h"
#include "common/model/statistics.h"
#include "common/model/worker_protocol.h"
#include "common/text/words.h"
#include "kernels/harness/measure/sampler.h"
#include "kernels/harness/measure/timeline.h"
#include "kernels/harness/protocol/verbs.h"

namespace benchd::command {
namespace {

// Each live event wakes the daemon and its watchers, which share the CPU being measured.
constexpr double live_interval_s = 0.1;

using Figures = std::map<std::string, double>;

// Holds any number of runs in bounded memory, by keeping only every second, fourth and so on.
class Runs {
 public:
  void add(Reading reading) {
    if (count_++ % stride_ != 0) {
      return;
    }
    samples_s_.insert(samples_s_.end(), reading.samples_s.begin(), reading.samples_s.end());
    kept_.push_back(std::move(reading));
    if (samples_s_.size() > worker_protocol::max_samples) {
      thin_out();
    }
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] const std::vector<Reading>& kept() const { return kept_; }
  [[nodiscard]] const std::vector<double>& samples_s() const { return samples_s_; }

  [[nodiscard]] std::map<std::string, std::vector<double>> by_name(Figures Reading::* part) const {
    std::map<std::string, std::vector<double>> all;
    for (const Reading& reading : kept_) {
      for (const auto& [name, value] : reading.*part) {
        all[name].push_back(value);
      }
    }
    return all;
  }

 private:
  void thin_out() {
    std::vector<Reading> all = std::exchange(kept_, {});
    samples_s_.clear();
    for (std::size_t index = 0; index < all.size(); index += 2) {
      samples_s_.insert(samples_s_.end(), all[index].samples_s.begin(), all[index].samples_s.end());
      kept_.push_back(std::move(all[index]));
    }
    stride_ *= 2;
  }

  std::vector<Reading> kept_;
  std::vector<double> samples_s_;
  std::size_t count_ = 0;
  std::size_t stride_ = 1;
};

class CommandCase {
 public:
  CommandCase(const Task& task, const harness::Parameters& params,
              const harness::Circumstances& circumstances, const harness::EventSink& emit)
      : task_(task),
        params_(params),
        circumstances_(circumstances),
        emit_(emit),
        headline_(task.definition.metrics.front().declared),
        soaks_(params.has("duration")),
        least_s_(harness::least_window_s(params)),
        rule_(params.real("target-error"), soaks_ ? least_s_ : params.real("max-time")),
        timeline_(least_s_) {}

  v1::Result run() {
    try {
      repeat();
    } catch (const std::exception& error) {
      harness::record_failure(error, result_);
      result_.set_failure_cause(cause_around_process(error));
    }
    for (const harness::Moment& moment : timeline_.moments()) {
      *result_.mutable_timeline()->add_points() = point_of(moment);
    }
    return result_;
  }

 private:
  void repeat() {
    const Invocation invocation = invocation_for(task_, params_);
    (*result_.mutable_details())["command"] =
        valid_utf8(fmt::format("{}", fmt::join(invocation.words, " ")));
    const std::string benchmark = params_.has("benchmark") ? params_.text("benchmark") : "";
    do {
      Reading reading =
          read_output(task_.definition, run_once(invocation, benchmark, [this] { report(); }));
      keep_worst_checks(reading);
      if (!reading.wrong.empty() && !is_wrong()) {
        result_.set_status(v1::RESULT_STATUS_INVALID);
        result_.set_error(reading.wrong);
      }
      if (soaks_) {
        count_run(reading);
      }
      if (reading.wrong.empty()) {
        take(std::move(reading));
      }
    } while (!is_over());
    next_report_s_ = 0;
    report();
    if (!is_wrong()) {
      conclude();
    }
  }

  [[nodiscard]] bool is_wrong() const { return result_.status() == v1::RESULT_STATUS_INVALID; }

  // A soak goes on after a wrong run, to count them.
  [[nodiscard]] bool is_over() const {
    if (is_wrong()) {
      return !soaks_ || elapsed_s() >= least_s_;
    }
    return elapsed_s() >= least_s_ && rule_.should_stop(headline_values(), elapsed_s());
  }

  // A run that nothing checks is not counted.
  void count_run(const Reading& reading) {
    if (reading.checks.empty() && reading.wrong.empty()) {
      return;
    }
    v1::LaunchChecks& runs = *result_.mutable_validation()->mutable_launches();
    runs.set_checked(runs.checked() + 1);
    if (reading.wrong.empty()) {
      return;
    }
    runs.set_wrong(runs.wrong() + 1);
    if (runs.wrong() == 1) {
      runs.set_first_wrong_launch(runs.checked() - 1);
      runs.set_first_wrong_s(elapsed_s());
      next_report_s_ = 0;
    }
    report();
  }

  [[nodiscard]] double elapsed_s() const { return harness::steady_seconds() - start_s_; }
  [[nodiscard]] bool headline_is_time() const { return headline_.unit() == "s"; }

  [[nodiscard]] std::vector<double> headline_values() const {
    std::vector<double> all;
    for (const Reading& reading : runs_.kept()) {
      all.insert(all.end(), reading.headlines.begin(), reading.headlines.end());
    }
    return all;
  }

  // A moment holds the headline's inverse, so one unit of work gives the headline back.
  [[nodiscard]] v1::TimelinePoint point_of(const harness::Moment& moment) const {
    const bool is_right = result_.validation().launches().wrong() == 0;
    return moment.to_point(is_right ? std::optional(1.0) : std::nullopt);
  }

  void keep_worst_checks(const Reading& reading) {
    for (const v1::Check& check : reading.checks) {
      auto& checks = *result_.mutable_validation()->mutable_checks();
      const auto known = std::ranges::find(checks, check.name(), &v1::Check::name);
      if (known == checks.end()) {
        *checks.Add() = check;
      } else if (known->passed() && (!check.passed() || check.error() > known->error())) {
        *known = check;
      }
    }
  }

  void take(Reading reading) {
    unreported_s_.insert(unreported_s_.end(), reading.samples_s.begin(), reading.samples_s.end());
    if (soaks_) {
      unreported_moment_ = {.time_s = elapsed_s(),
                            .launch_s = 1 / reading.metrics.at(headline_.name()),
                            .gauges = circumstances_.latest()};
      timeline_.add(*unreported_moment_);
    }
    runs_.add(std::move(reading));
  }

  void report() {
    if (elapsed_s() < next_report_s_) {
      return;
    }
    next_report_s_ = elapsed_s() + live_interval_s;
    v1::WorkerEvent event;
    if (const auto moment = std::exchange(unreported_moment_, std::nullopt)) {
      *event.mutable_timeline_point() = point_of(*moment);
      emit_(event);
    }
    if (result_.validation().has_launches()) {
      *event.mutable_validation_so_far() = result_.validation();
      emit_(event);
    }
    if (const auto fresh = std::exchange(unreported_s_, {}); !fresh.empty() && !soaks_) {
      event.mutable_samples()->mutable_seconds()->Add(fresh.begin(), fresh.end());
      emit_(event);
    }
    const double budget_s = std::max(least_s_, rule_.max_time_s());
    // A run is never cut short, and until one has ended nothing says how long they take.
    const bool is_first = !soaks_ && runs_.count() == 0;
    const char* stage = soaks_ ? "soaking" : "measuring";
    event.mutable_progress()->set_stage(is_first ? "first run" : stage);
    event.mutable_progress()->set_fraction(is_first ? 0 : std::min(elapsed_s() / budget_s, 0.99));
    emit_(event);
  }

  void add_timing() {
    const std::vector<double>& samples_s = runs_.samples_s();
    const Summary summary = summarise(samples_s);
    v1::Timing& timing = *result_.mutable_timing();
    timing.set_median_s(summary.median);
    timing.set_min_s(summary.minimum);
    // The interval is read as the headline's, which that of another time is not.
    if (summary.median_ci95 && headline_is_time()) {
      timing.set_ci95_low_s(summary.median_ci95->low);
      timing.set_ci95_high_s(summary.median_ci95->high);
    }
    timing.set_sample_count(static_cast<std::uint32_t>(samples_s.size()));
    timing.set_batch_size(runs_.kept().back().batch_size);
    result_.mutable_samples()->mutable_seconds()->Add(samples_s.begin(), samples_s.end());
  }

  void add_work(const OwnWork& declared) {
    Figures amounts;
    for (const auto& [key, values] : runs_.by_name(&Reading::amounts)) {
      double& amount = amounts[key] = summarise(values).median;
      for (const std::string& name : declared.amounts.at(key).times) {
        amount *= params_.real(name);
      }
    }
    v1::Work& work = *result_.mutable_work();
    work.set_operations(amounts["operations"]);
    work.set_bytes(amounts["bytes"]);
    work.set_working_set_bytes(
        static_cast<std::uint64_t>(std::clamp(amounts["working_set"], 0.0, 0x1p62)));
    work.set_unit(declared.unit);
    if (!declared.precision.empty()) {
      work.set_precision(declared.precision);
    }
    // The wall time holds the command's start-up, which a rate of its own leaves out.
    const std::string unit = task_.definition.is_google_benchmark ? "" : headline_.unit();
    if (amounts.contains("seconds")) {
      work.set_seconds(amounts["seconds"]);
    } else if (unit == "FLOP/s" || unit == "OP/s" || unit == "B/s") {
      work.set_seconds((unit == "B/s" ? work.bytes() : work.operations()) /
                       result_.metrics().at(headline_.name()));
    }
  }

  void conclude() {
    result_.set_status(v1::RESULT_STATUS_OK);
    add_timing();
    for (const auto& [name, values] : runs_.by_name(&Reading::metrics)) {
      (*result_.mutable_metrics())[name] = summarise(values).median;
    }
    for (const auto& [name, values] : runs_.by_name(&Reading::counters)) {
      (*result_.mutable_outputs())[name] = summarise(values).median;
    }
    const std::vector<double> values = headline_values();
    (*result_.mutable_metrics())[headline_.name()] = summarise(values).median;
    // The daemon may not have seen the newest edit yet.
    v1::Headline& headline = *result_.mutable_headline();
    headline.set_metric(headline_.name());
    headline.set_unit(headline_.unit());
    headline.set_direction(headline_.direction());
    if (task_.definition.work) {
      add_work(*task_.definition.work);
    }
    if (!rule_.is_precise(values)) {
      result_.add_flags("noisy");
    }
    if (values.size() < harness::StoppingRule::wanted_samples) {
      result_.add_flags("few_samples");
    }
    (*result_.mutable_details())["runs"] = std::to_string(runs_.count());
    result_.mutable_phases()->set_total_s(elapsed_s());
  }

  const Task& task_;
  const harness::Parameters& params_;
  const harness::Circumstances& circumstances_;
  const harness::EventSink& emit_;
  const v1::Metric& headline_;
  bool soaks_;
  double least_s_;
  harness::StoppingRule rule_;
  harness::Timeline timeline_;

  double start_s_ = harness::steady_seconds();
  double next_report_s_ = 0;
  std::vector<double> unreported_s_;
  std::optional<harness::Moment> unreported_moment_;
  Runs runs_;
  v1::Result result_;
};

}  // namespace

v1::Result measure_command(const Task& task, const harness::Parameters& params,
                           const harness::Circumstances& circumstances,
                           const harness::EventSink& emit) {
  return CommandCase(task, params, circumstances, emit).run();
}

}  // namespace benchd::command
