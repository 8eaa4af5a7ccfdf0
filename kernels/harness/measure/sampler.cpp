#include "kernels/harness/measure/sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/model/statistics.h"
#include "common/model/worker_protocol.h"
#include "kernels/harness/base/numbers.h"

namespace benchd::harness {
namespace {

// A device timer and the first launch after it cost a few microseconds: under 1% of this.
constexpr double shortest_sample_s = 1e-3;
constexpr std::uint64_t largest_batch = std::uint64_t{1} << 20;
// Enough for a GPU to leave its idle clocks.
constexpr double warm_up_s = 0.05;
// Beside a launch this long, what warming up saves is lost in the noise.
constexpr double needs_no_warm_up_s = 2;
constexpr std::uint64_t observations = 10;

// A GPU's energy counter moves ten times a second, so each end of this window is off by under 3%.
constexpr double energy_window_s = 3;

Batch repeated(const Launch& launch) {
  return [&launch](std::uint64_t launches) {
    for (std::uint64_t i = 0; i < launches; ++i) {
      launch();
    }
  };
}

Batch batch_of(const Steps& steps) { return steps.batch ? steps.batch : repeated(steps.step); }

}  // namespace

bool StoppingRule::is_precise(std::span<const double> samples) const {
  const Summary summary = summarise(samples);
  if (!summary.median_ci95) {
    return false;
  }
  const double half_width = std::max(summary.median - summary.median_ci95->low,
                                     summary.median_ci95->high - summary.median);
  return half_width <= target_error_ * summary.median;
}

bool StoppingRule::should_stop(std::span<const double> samples, double elapsed_s) const {
  if (samples.empty()) {
    return false;
  }
  return elapsed_s >= max_time_s_ || samples.size() >= worker_protocol::max_samples ||
         (samples.size() >= wanted_samples && is_precise(samples));
}

void flag_precision(const StoppingRule& rule, Measurement& measurement) {
  std::erase(measurement.flags, "noisy");
  std::erase(measurement.flags, "few_samples");
  if (!rule.is_precise(measurement.samples_s)) {
    measurement.flags.emplace_back("noisy");
  }
  if (measurement.samples_s.size() < StoppingRule::wanted_samples) {
    measurement.flags.emplace_back("few_samples");
  }
}

Sampler::Sampler(Device& device, StoppingRule rule, CacheMode cache, Listener listener,
                 Clock host_clock)
    : device_(device),
      rule_(rule),
      cache_(cache),
      listener_(std::move(listener)),
      host_clock_(std::move(host_clock)),
      start_s_(host_clock_()) {}

Measurement Sampler::measure(const Launch& launch) {
  const Elapsed first = warm_up(repeated(launch));
  if (first.device_s >= std::max(needs_no_warm_up_s, rule_.max_time_s() / 2)) {
    record(first, 1);
    measurement_.was_launched_once = should_stop();
  } else {
    start_s_ = host_clock_();
  }
  while (!should_stop()) {
    record(time_batch(repeated(launch), measurement_.batch_size), measurement_.batch_size);
    listener_(measurement_.samples_s,
              std::min(1.0, (host_clock_() - start_s_) / rule_.max_time_s()));
  }
  return finish();
}

Measurement Sampler::measure(const Steps& steps) {
  // Each of these may take as long as a step, and a worker that is silent for long is taken to
  // hang.
  steps.reset();
  listener_({}, 0);
  warm_up(batch_of(steps));
  listener_({}, 0);
  start_s_ = host_clock_();
  run_all_steps(steps);

  // Further samples start from the beginning again, so that they time the same problem.
  if (steps.count > 0) {
    measurement_.batch_size = std::min(measurement_.batch_size, steps.count);
  }
  const std::uint64_t batch = measurement_.batch_size;
  const std::uint64_t batches_per_run = std::max<std::uint64_t>(1, steps.count / batch);
  for (std::uint64_t taken = 0; !should_stop(); ++taken) {
    if (taken % batches_per_run == 0) {
      steps.reset();
    }
    record(time_batch(batch_of(steps), batch), batch);
    listener_(measurement_.samples_s, 1);
  }
  return finish();
}

void Sampler::run_all_steps(const Steps& steps) {
  steps.reset();
  listener_({}, 0);
  steps.observe(0);
  listener_({}, 0);
  if (steps.count == 0) {
    return;
  }
  const std::uint64_t stretch = divide_up(steps.count, observations);
  // Every step is timed and no sample is dropped, so a long run needs longer batches. Equal
  // batches within a stretch keep a short remainder from standing out. A stretch too short for
  // even one batch gives no sample, since the timer's own cost would show in it.
  const std::uint64_t batches_per_stretch =
      std::min(stretch / measurement_.batch_size, worker_protocol::max_samples / observations);
  const bool gives_samples = batches_per_stretch > 0;
  if (gives_samples) {
    measurement_.batch_size = divide_up(stretch, batches_per_stretch);
  }

  double run_s = 0;
  for (std::uint64_t done = 0; done < steps.count;) {
    const std::uint64_t next_observation = std::min(steps.count, (done / stretch + 1) * stretch);
    const std::uint64_t launches = std::min(measurement_.batch_size, next_observation - done);
    const Elapsed elapsed = time_batch(batch_of(steps), launches);
    if (gives_samples) {
      record(elapsed, launches);
    }
    run_s += elapsed.device_s;
    done += launches;
    listener_(measurement_.samples_s, static_cast<double>(done) / static_cast<double>(steps.count));
    if (done == next_observation) {
      steps.observe(done);
    }
  }
  measurement_.run_s = run_s;
}

Sampler::Elapsed Sampler::time_batch(const Batch& work, std::uint64_t launches) {
  const double begin_s = host_clock_();
  if (cache_ == CacheMode::cold) {
    device_.evict_caches();
  }
  const double device_s = device_.time([&] { work(launches); });
  return {.device_s = device_s, .host_s = host_clock_() - begin_s};
}

// Also settles the batch size. Returns the time of the very first launch.
Sampler::Elapsed Sampler::warm_up(const Batch& work) {
  const Elapsed first = time_batch(work, 1);
  if (first.device_s >= needs_no_warm_up_s) {
    return first;
  }
  const double end_s =
      host_clock_() + std::min(warm_up_s, rule_.max_time_s() / 10) - first.device_s;
  std::uint64_t& batch = measurement_.batch_size;
  for (;;) {
    const double batch_s = time_batch(work, batch).device_s;
    if (cache_ == CacheMode::warm && batch_s < shortest_sample_s && batch < largest_batch) {
      batch *= 2;
    } else if (host_clock_() >= end_s) {
      return first;
    }
  }
}

void Sampler::record(Elapsed elapsed, std::uint64_t launches) {
  measurement_.samples_s.push_back(elapsed.device_s / static_cast<double>(launches));
  clock_ratios_.push_back(elapsed.device_s / elapsed.host_s);
  host_times_s_.push_back(elapsed.host_s);
}

bool Sampler::should_stop() const {
  return rule_.should_stop(measurement_.samples_s, host_clock_() - start_s_);
}

// The host's interval encloses the device's. It is much the longer only when it includes an
// eviction, or is so short that waking the host dominates it.
bool Sampler::clocks_agree() const {
  const double ratio = summarise(clock_ratios_).median;
  const bool comparable =
      cache_ == CacheMode::warm && summarise(host_times_s_).median >= shortest_sample_s;
  return ratio <= 1.02 && (!comparable || ratio >= 0.5);
}

Measurement Sampler::finish() {
  flag_precision(rule_, measurement_);
  if (!clocks_agree()) {
    measurement_.flags.emplace_back("timer_mismatch");
  }
  return std::move(measurement_);
}

double least_window_s(const Parameters& params) {
  return std::max(params.has("duration") ? params.real("duration") : 0,
                  params.has("energy") && params.boolean("energy") ? energy_window_s : 0);
}

void Sustain::run(const Launch& launch) const {
  run(Steps{.count = std::numeric_limits<std::uint64_t>::max(), .reset = [] {}, .step = launch});
}

void Sustain::run(const Steps& steps) const {
  const Batch work = batch_of(steps);
  const std::uint64_t batches_per_run = std::max<std::uint64_t>(1, steps.count / batch_size);
  for (std::uint64_t taken = 0; steady_seconds() < until_s; ++taken) {
    if (taken % batches_per_run == 0) {
      steps.reset();
    }
    if (cache == CacheMode::cold) {
      device.evict_caches();
    }
    device.time([&] { work(batch_size); });
    after_batch();
  }
}

}  // namespace benchd::harness
