#include "kernels/harness/measure/case_run.h"

#include <algorithm>
#include <cmath>

#include "benchd/v1/worker.pb.h"
#include "common/error.h"
#include "common/model/statistics.h"
#include "common/model/worker_protocol.h"
#include "common/text/units.h"
#include "kernels/harness/measure/circumstances.h"
#include "kernels/harness/measure/exercise.h"
#include "kernels/harness/measure/sampler.h"
#include "kernels/harness/measure/soak.h"

namespace benchd::harness {
namespace {

// Each live event wakes the daemon and its watchers, which share the CPU being measured.
constexpr double report_interval_s = 0.1;
// Base64 makes it a third longer, which leaves it well within a line.
constexpr std::size_t artifact_chunk_bytes = worker_protocol::max_line_bytes / 2;

void put_if_finite(google::protobuf::Map<std::string, double>& values, const std::string& name,
                   double value) {
  if (std::isfinite(value)) {
    values[name] = value;
  }
}

std::string describe_failed_checks(const v1::Validation& validation) {
  if (const v1::LaunchChecks& launches = validation.launches(); launches.wrong() > 0) {
    const v1::WrongValue& first = validation.wrong_values(0);
    return fmt::format("validation failed: {} of {} launches wrong, the first after {} at {}[{}]",
                       launches.wrong(), launches.checked(),
                       format_seconds(launches.first_wrong_s()), first.output(), first.index());
  }
  std::string text;
  for (const v1::Check& check : validation.checks()) {
    if (check.passed()) {
      continue;
    }
    text += text.empty() ? "validation failed: " : "; ";
    text += check.has_error() ? fmt::format("{} is off by {:.2g} (tolerance {:.2g})", check.name(),
                                            check.error(), check.tolerance())
                              : fmt::format("{} is not finite", check.name());
  }
  return text;
}

std::function<sensors::Gauges()> gauges_of(const Watch& watch) {
  return [circumstances = watch.circumstances] {
    return circumstances != nullptr ? circumstances->latest() : sensors::Gauges{};
  };
}

}  // namespace

CaseRun::CaseRun(Case resolved, Device& device, const InputFiles& inputs, EventSink emit,
                 Watch watch)
    : case_(std::move(resolved)),
      device_(device),
      inputs_(inputs),
      emit_(std::move(emit)),
      watch_(std::move(watch)),
      result_(std::make_unique<v1::Result>()) {
  device_.phases() = {};
  device_.configure(case_.params);
}

CaseRun::~CaseRun() = default;

template <typename Work>
void CaseRun::sample(const Work& work) {
  report_stage("warming up", 0);
  set_watching(true);
  const double begin_s = steady_seconds();
  const auto report_is_due = [this] {
    const bool due = steady_seconds() >= next_report_s_;
    next_report_s_ = due ? steady_seconds() + report_interval_s : next_report_s_;
    return due;
  };
  Sampler sampler(device_, stopping_rule(), cache_mode(),
                  [&](std::span<const double> samples_s, double fraction) {
                    if (report_is_due()) {
                      report_samples(samples_s);
                      report_stage("measuring", fraction);
                    }
                  });
  const Measurement& measurement = measurement_.emplace(sampler.measure(work));
  report_samples(measurement.samples_s);

  // This comes after the samples, so that asking for energy leaves the timing as it is.
  if (!params().has("duration")) {
    const auto report = [&] {
      if (report_is_due()) {
        report_stage("measuring energy", 1);
      }
    };
    Sustain{device_, cache_mode(), measurement.batch_size, begin_s + least_window_s(params()),
            report}
        .run(work);
  }
  set_watching(false);
  report_stage("validating", 1);
}

void CaseRun::measure(const Launch& launch, const Outputs& outputs) {
  sample(launch);
  // Or the check could be reading what the first launch left, and the timed ones have done nothing.
  if (!measurement_ || !measurement_->was_launched_once) {
    const std::shared_ptr<Checker> checker = make_checker(device_, outputs.checked_by);
    for (const Output& output : outputs.buffers) {
      if (!output.is_carried) {
        checker->poison(output.region);
      }
    }
    device_.time(launch);
  }
  soak_ = soaks() ? std::make_unique<Soak>(device_, launch, outputs) : nullptr;
}

void CaseRun::measure(const Steps& steps, const Outputs& outputs) {
  sample(steps);
  soak_ = soaks() ? std::make_unique<Soak>(device_, steps.step, outputs) : nullptr;
}

bool CaseRun::is_valid_so_far() const {
  return std::ranges::all_of(result_->validation().checks(), &v1::Check::passed);
}

bool CaseRun::soaks() const { return params().has("duration") && is_valid_so_far(); }

void CaseRun::keep_state() {
  if (soak_) {
    soak_->keep_state();
  }
}

void CaseRun::soak(const Tolerances& tolerances) {
  if (!soak_ || !measurement_ || !soaks()) {
    return;
  }
  soak_->expect_outputs(tolerances);
  report_stage("soaking", 0);
  set_watching(true);
  const double begin_s = steady_seconds();
  soak_->run({.duration_s = least_window_s(params()),
              .cache = cache_mode(),
              .work_per_launch = work_per_launch(),
              .gauges = gauges_of(watch_),
              .emit = emit_},
             *result_->mutable_validation());
  soaked_s_ = steady_seconds() - begin_s;
  set_watching(false);
  check("wrong_launches", static_cast<double>(result_->validation().launches().wrong()), 0);

  Measurement sustained = measurement_.value_or(Measurement());
  sustained.batch_size = 1;
  sustained.samples_s.clear();
  for (const Moment& moment : soak_->moments()) {
    sustained.samples_s.push_back(moment.launch_s);
  }
  flag_precision(stopping_rule(), sustained);
  measurement_ = std::move(sustained);
  // Emptying the cache is part of a cold case's load.
  const double launching_share = soak_->launching_s() / soaked_s_;
  detail("launching_share", fmt::format("{:.2f}", launching_share));
  if (launching_share < 0.5 && cache_mode() == CacheMode::warm) {
    flag("light_load");
  }
}

void CaseRun::exercise(const Exercise& exercise) {
  // What must be done may outlast the duration.
  constexpr double usual_overrun_s = 60;
  const double duration_s = least_window_s(params());
  timeline_ = std::make_unique<Timeline>(duration_s + usual_overrun_s);
  rate(watch_.headline, exercise.work_per_launch);
  report_stage("testing", 0);
  set_watching(true);
  const double begin_s = steady_seconds();
  v1::Validation& validation = *result_->mutable_validation();
  exercise.run(duration_s, gauges_of(watch_), emit_, *timeline_, validation);
  soaked_s_ = steady_seconds() - begin_s;
  set_watching(false);
  check("wrong_launches", static_cast<double>(validation.launches().wrong()), 0);
  if (!is_valid_so_far()) {
    result_->set_error(exercise.explain(validation));
  }
  Measurement& measurement = measurement_.emplace();
  for (const Moment& moment : timeline_->moments()) {
    measurement.samples_s.push_back(moment.launch_s);
  }
}

CacheMode CaseRun::cache_mode() const {
  const bool is_cold = params().has("cache") && params().text("cache") == "cold";
  return is_cold ? CacheMode::cold : CacheMode::warm;
}

StoppingRule CaseRun::stopping_rule() const {
  const double max_time_s = params().real("max-time");
  return {params().real("target-error"),
          params().has("duration") ? std::min(max_time_s, params().real("duration")) : max_time_s};
}

void CaseRun::set_watching(bool is_on) const {
  if (watch_.circumstances == nullptr) {
    return;
  }
  if (is_on) {
    watch_.circumstances->open_window(params());
  } else {
    watch_.circumstances->close_window();
  }
}

std::optional<double> CaseRun::work_per_launch() const {
  const auto found = amounts_per_launch_.find(watch_.headline);
  return found == amounts_per_launch_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> CaseRun::watched_work_per_s() const {
  const std::optional<double> work = work_per_launch();
  // Not all launches of an exercise do the work that its headline counts.
  if (!work || timeline_ || result_->status() != v1::RESULT_STATUS_OK) {
    return std::nullopt;
  }
  const auto launches = static_cast<double>(result_->validation().launches().checked());
  return soaked_s_ > 0 ? *work * launches / soaked_s_ : *work / median_s();
}

double CaseRun::median_s() const {
  if (!measurement_) {
    fail(ErrorKind::internal, "the workload has not measured this case");
  }
  return summarise(measurement_->samples_s).median;
}

void CaseRun::check(const std::string& name, double error, double tolerance) {
  v1::Check check;
  check.set_name(name);
  if (std::isfinite(error)) {
    check.set_error(error);
  }
  check.set_tolerance(tolerance);
  check.set_passed(error <= tolerance);
  auto& checks = *result_->mutable_validation()->mutable_checks();
  const auto known = std::ranges::find(checks, name, &v1::Check::name);
  if (known == checks.end()) {
    *checks.Add() = std::move(check);
  } else if (known->passed() && (!check.passed() || error > known->error())) {
    *known = std::move(check);
  }
}

void CaseRun::rate(const std::string& name, double amount_per_launch) {
  amounts_per_launch_[name] = amount_per_launch;
}

void CaseRun::metric(const std::string& name, double value) {
  put_if_finite(*result_->mutable_metrics(), name, value);
}

v1::Work& CaseRun::work(double operations, double bytes, ComputeUnit unit) {
  v1::Work& work = *result_->mutable_work();
  work.set_operations(operations);
  work.set_bytes(bytes);
  work.set_unit(unit == ComputeUnit::vector ? v1::COMPUTE_UNIT_VECTOR : v1::COMPUTE_UNIT_MATRIX);
  return work;
}

void CaseRun::probe_ceilings() { result_->mutable_work()->set_probes_ceilings(true); }

void CaseRun::output(const std::string& name, double value) {
  put_if_finite(*result_->mutable_outputs(), name, value);
}

void CaseRun::detail(const std::string& name, const std::string& value) {
  (*result_->mutable_details())[name] = value;
}

void CaseRun::circumstance(const std::string& name, const std::string& value) {
  (*result_->mutable_environment())[name] = value;
}

void CaseRun::flag(const std::string& name) { result_->add_flags(name); }

void CaseRun::trace(std::uint64_t step, const std::map<std::string, double>& values) {
  v1::WorkerEvent event;
  v1::TracePoint& point = *event.mutable_trace_point();
  point.set_step(static_cast<std::uint32_t>(step));
  for (const auto& [name, value] : values) {
    put_if_finite(*point.mutable_values(), name, value);
  }
  *result_->mutable_trace()->add_points() = point;
  emit_(event);
}

void CaseRun::save(const std::string& name, std::string_view bytes) {
  for (std::size_t offset = 0; offset < bytes.size(); offset += artifact_chunk_bytes) {
    v1::WorkerEvent event;
    event.mutable_artifact()->set_name(name);
    event.mutable_artifact()->set_data(std::string(bytes.substr(offset, artifact_chunk_bytes)));
    emit_(event);
  }
}

v1::Result CaseRun::finish() {
  if (!measurement_ || result_->validation().checks().empty()) {
    fail(ErrorKind::internal, "the workload did not both measure and validate this case");
  }
  if (soaks() && soaked_s_ == 0) {
    fail(ErrorKind::internal, "the workload did not soak this case");
  }
  if (result_->error().empty()) {
    result_->set_error(describe_failed_checks(result_->validation()));
  }
  if (result_->error().empty()) {
    result_->set_status(v1::RESULT_STATUS_OK);
    add_timing(*measurement_);
  } else {
    result_->set_status(v1::RESULT_STATUS_INVALID);
    result_->clear_metrics();
    result_->clear_work();
  }
  add_phases();
  add_timeline(*result_);
  return *result_;
}

v1::Result CaseRun::so_far() const {
  v1::Result result;
  if (result_->validation().has_launches()) {
    *result.mutable_validation() = result_->validation();
    add_timeline(result);
  }
  return result;
}

void CaseRun::add_timeline(v1::Result& result) const {
  if (!soak_ && !timeline_) {
    return;
  }
  const bool is_right = result_->validation().launches().wrong() == 0;
  for (const Moment& moment : soak_ ? soak_->moments() : timeline_->moments()) {
    *result.mutable_timeline()->add_points() =
        moment.to_point(is_right ? work_per_launch() : std::nullopt);
  }
}

void CaseRun::add_timing(const Measurement& measurement) {
  const Summary summary = summarise(measurement.samples_s);
  if (summary.median <= 0) {
    fail(ErrorKind::internal, "the device's timer did not advance during a launch");
  }
  v1::Timing& timing = *result_->mutable_timing();
  timing.set_median_s(summary.median);
  timing.set_min_s(summary.minimum);
  if (summary.median_ci95) {
    timing.set_ci95_low_s(summary.median_ci95->low);
    timing.set_ci95_high_s(summary.median_ci95->high);
  }
  timing.set_sample_count(static_cast<std::uint32_t>(measurement.samples_s.size()));
  timing.set_batch_size(static_cast<std::uint32_t>(measurement.batch_size));

  result_->mutable_samples()->mutable_seconds()->Add(measurement.samples_s.begin(),
                                                     measurement.samples_s.end());
  result_->mutable_flags()->Add(measurement.flags.begin(), measurement.flags.end());
  if (measurement.run_s) {
    result_->mutable_phases()->set_run_s(*measurement.run_s);
  }
  for (const auto& [name, amount] : amounts_per_launch_) {
    metric(name, amount / summary.median);
  }
}

void CaseRun::add_phases() {
  v1::Phases& phases = *result_->mutable_phases();
  for (const auto& [phase, seconds] : device_.phases().seconds()) {
    switch (phase) {
      case Phase::setup:
        phases.set_setup_s(seconds);
        break;
      case Phase::compile:
        phases.set_compile_s(seconds);
        break;
      case Phase::transfer:
        phases.set_transfer_s(seconds);
        break;
    }
  }
  phases.set_total_s(steady_seconds() - start_s_);
}

void CaseRun::report_stage(const std::string& stage, double fraction) {
  v1::WorkerEvent event;
  event.mutable_progress()->set_stage(stage);
  event.mutable_progress()->set_fraction(fraction);
  emit_(event);
}

void CaseRun::report_samples(std::span<const double> samples_s) {
  const auto fresh = samples_s.subspan(std::exchange(reported_samples_, samples_s.size()));
  if (!fresh.empty()) {
    v1::WorkerEvent event;
    event.mutable_samples()->mutable_seconds()->Add(fresh.begin(), fresh.end());
    emit_(event);
  }
}

}  // namespace benchd::harness
