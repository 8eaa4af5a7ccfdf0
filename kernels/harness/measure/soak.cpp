#include "kernels/harness/measure/soak.h"

#include <algorithm>
#include <utility>

#include "benchd/v1/worker.pb.h"
#include "common/error.h"
#include "kernels/harness/measure/exercise.h"

namespace benchd::harness {
namespace {

// The device idles for some 0.1 ms between batches, while the host reads their times and tallies.
constexpr double soak_batch_s = 0.04;
constexpr std::size_t most_queued_launches = 512;
constexpr int most_wrong_values = 16;

std::uint64_t wrong_elements(const Tally& tally) {
  return (std::uint64_t{tally.count_high} << 32U) | tally.count_low;
}

bool has_wrong_elements(std::span<const Tally> tallies) {
  return std::ranges::any_of(tallies, [](const Tally& one) { return wrong_elements(one) > 0; });
}

}  // namespace

Soak::Soak(Device& device, Launch launch, const Outputs& outputs)
    : device_(device),
      launch_(std::move(launch)),
      checker_(make_checker(device, outputs.checked_by)) {
  for (const Output& output : outputs.buffers) {
    watched_.push_back({.output = output});
  }
}

void* Soak::keep(std::shared_ptr<void> memory) {
  return memory_.emplace_back(std::move(memory)).get();
}

void* Soak::duplicate(const Region& region) {
  void* copy = keep(checker_->allocate(region.bytes));
  checker_->copy(copy, region.memory, region.bytes);
  return copy;
}

template <typename Real>
void* Soak::upload_as(const std::vector<double>& values) {
  const std::vector<Real> narrowed(values.begin(), values.end());
  void* memory = keep(checker_->allocate(narrowed.size() * sizeof(Real)));
  checker_->write(memory, std::as_bytes(std::span(narrowed)));
  return memory;
}

void Soak::keep_state() {
  for (auto& [output, comparison] : watched_) {
    comparison.before = output.is_carried ? duplicate(output.region) : nullptr;
  }
}

void Soak::expect_outputs(const Tolerances& tolerances) {
  const std::vector<Tally> zeros(most_queued_launches * watched_.size());
  tallies_ = keep(checker_->allocate(zeros.size() * sizeof(Tally)));
  checker_->write(tallies_, std::as_bytes(std::span(zeros)));
  for (auto& [output, comparison] : watched_) {
    comparison.found = output.region.memory;
    comparison.expected = duplicate(output.region);
    comparison.bytes = output.region.bytes;
    comparison.element_bytes = output.format.bytes;
    comparison.tallies = tallies_;
    if (const auto named = tolerances.find(output.name); named != tolerances.end()) {
      const Tolerance& tolerance = named->second;
      comparison.absolute = output.format.bytes == sizeof(double)
                                ? upload_as<double>(tolerance.absolute)
                                : upload_as<float>(tolerance.absolute);
      comparison.span = tolerance.span;
      comparison.relative = static_cast<float>(tolerance.relative);
    }
  }
  // The first readies the outputs. The second is of a launch that wrote nothing.
  compare_outputs(0);
  const bool passes_right = !has_wrong_elements(take_tallies(1));
  compare_outputs(0);
  if (!has_wrong_elements(take_tallies(1)) || !passes_right) {
    fail(ErrorKind::internal, "the device cannot tell a right output from an unwritten one");
  }
}

void Soak::compare_outputs(std::size_t launch) {
  for (std::size_t index = 0; index < watched_.size(); ++index) {
    Comparison& comparison = watched_[index].comparison;
    comparison.tally_index = launch * watched_.size() + index;
    checker_->compare(comparison);
  }
}

std::vector<Tally> Soak::take_tallies(std::size_t launches) {
  std::vector<Tally> tallies(launches * watched_.size());
  checker_->read(tallies_, std::as_writable_bytes(std::span(tallies)));
  if (has_wrong_elements(tallies)) {
    checker_->write(tallies_, std::vector<std::byte>(tallies.size() * sizeof(Tally)));
  }
  return tallies;
}

void Soak::run(const Course& course, v1::Validation& validation) {
  Timeline& timeline = timeline_.emplace(course.duration_s);
  const double moment_interval_s = std::min(1.0, course.duration_s / 50);
  const double start_s = steady_seconds();
  double now_s = 0;
  double next_moment_s = moment_interval_s;
  std::size_t batch = 1;
  // A mean, since a median would hide a device that stalls in under half of its launches.
  sensors::Mean recent_s;
  while (now_s < course.duration_s) {
    for (std::size_t launch = 0; launch < batch; ++launch) {
      if (course.cache == CacheMode::cold) {
        device_.evict_caches();
      }
      checker_->launch_timed(launch_);
      compare_outputs(launch);
    }
    const std::vector<double> times_s = checker_->take_times_s();
    const std::vector<Tally> tallies = take_tallies(batch);
    const double begin_s = std::exchange(now_s, steady_seconds() - start_s);
    const double turn_s = (now_s - begin_s) / static_cast<double>(batch);

    for (std::size_t launch = 0; launch < batch; ++launch) {
      if (record(std::span(tallies).subspan(launch * watched_.size(), watched_.size()),
                 begin_s + turn_s * static_cast<double>(launch + 1), validation) &&
          validation.launches().wrong() == 1) {
        emit_findings(course.emit, validation);
      }
    }
    for (const double launch_s : times_s) {
      recent_s.add(launch_s);
      launching_s_ += launch_s;
    }
    if (now_s >= std::min(next_moment_s, course.duration_s)) {
      const Moment moment{.time_s = now_s,
                          .launch_s = std::exchange(recent_s, {}).value().value_or(0),
                          .gauges = course.gauges()};
      timeline.add(moment);
      emit_moment(course.emit, moment, course.work_per_launch, validation, "soaking",
                  std::min(1.0, now_s / course.duration_s));
      next_moment_s = now_s + moment_interval_s;
    }
    batch = static_cast<std::size_t>(std::clamp(std::min(soak_batch_s, moment_interval_s) / turn_s,
                                                1.0, double{most_queued_launches}));
  }
}

bool Soak::record(std::span<const Tally> tallies, double time_s, v1::Validation& validation) const {
  v1::LaunchChecks& launches = *validation.mutable_launches();
  launches.set_checked(launches.checked() + 1);
  if (!has_wrong_elements(tallies)) {
    return false;
  }
  if (launches.wrong() == 0) {
    launches.set_first_wrong_launch(launches.checked() - 1);
    launches.set_first_wrong_s(time_s);
  }
  launches.set_wrong(launches.wrong() + 1);
  for (std::size_t index = 0; index < tallies.size(); ++index) {
    if (const std::uint64_t count = wrong_elements(tallies[index]); count > 0) {
      validation.set_wrong_value_count(validation.wrong_value_count() + count);
      record_value(watched_[index].output, tallies[index], validation);
    }
  }
  return true;
}

void Soak::record_value(const Output& output, const Tally& tally,
                        v1::Validation& validation) const {
  v1::WrongValue value;
  value.set_output(output.name);
  value.set_index(tally.index);
  if (checker_->has_addresses()) {
    value.set_address(reinterpret_cast<std::uintptr_t>(output.region.memory) +
                      tally.index * output.format.bytes);
  }
  value.set_precision(output.format.name);
  value.set_expected_bits(tally.expected_bits);
  value.set_found_bits(tally.found_bits);
  note_wrong_value(value, most_wrong_values, validation);
}

std::vector<Moment> Soak::moments() const {
  return timeline_ ? timeline_->moments() : std::vector<Moment>{};
}

}  // namespace benchd::harness
