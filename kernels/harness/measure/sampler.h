#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/harness/measure/device.h"

namespace benchd::harness {

// Decides when a case has been sampled enough.
class StoppingRule {
 public:
  static constexpr std::size_t wanted_samples = 10;

  StoppingRule(double target_error, double max_time_s)
      : target_error_(target_error), max_time_s_(max_time_s) {}

  // Whether both ends of the median's 95% interval lie within the target of it.
  [[nodiscard]] bool is_precise(std::span<const double> samples) const;
  // Never before the first sample, whatever the budget.
  [[nodiscard]] bool should_stop(std::span<const double> samples, double elapsed_s) const;
  [[nodiscard]] double max_time_s() const { return max_time_s_; }

 private:
  double target_error_;
  double max_time_s_;
};

// Hands that many launches' worth of work to the device.
using Batch = std::function<void(std::uint64_t launches)>;

// Work whose state advances with each launch, and whose outputs are due after exactly `count`.
struct Steps {
  std::uint64_t count;
  // Back to step 0.
  std::function<void()> reset;
  Launch step;
  // Untimed. Called once for step 0, once for about every tenth of the run, and last for `count`,
  // after which the state is the workload's to use up.
  std::function<void(std::uint64_t step)> observe;
  // If set, it stands for so many calls of `step`, which a device may then take in one launch.
  Batch batch;
};

struct Measurement {
  // Of one launch each.
  std::vector<double> samples_s;
  std::uint64_t batch_size = 1;
  // All of Steps::count, by the device's clock.
  std::optional<double> run_s;
  std::vector<std::string> flags;
  // It was so long that it needed no warm-up and no repetition.
  bool was_launched_once = false;
};

// Replaces the flags that say how well the samples meet the rule.
void flag_precision(const StoppingRule& rule, Measurement& measurement);

enum class CacheMode : std::uint8_t { warm, cold };

// Warms a kernel up and times it, once. docs/measurement.md gives the method.
class Sampler {
 public:
  // Called after each sample, with all so far and the fraction of the work that is done.
  using Listener = std::function<void(std::span<const double> samples_s, double fraction)>;
  using Clock = std::function<double()>;

  Sampler(Device& device, StoppingRule rule, CacheMode cache, Listener listener,
          Clock host_clock = steady_seconds);

  // For a launch that does the same each time.
  Measurement measure(const Launch& launch);
  Measurement measure(const Steps& steps);

 private:
  struct Elapsed {
    double device_s;
    double host_s;
  };

  Elapsed time_batch(const Batch& work, std::uint64_t launches);
  Elapsed warm_up(const Batch& work);
  void record(Elapsed elapsed, std::uint64_t launches);
  void run_all_steps(const Steps& steps);
  [[nodiscard]] bool should_stop() const;
  [[nodiscard]] bool clocks_agree() const;
  Measurement finish();

  Device& device_;
  StoppingRule rule_;
  CacheMode cache_;
  Listener listener_;
  Clock host_clock_;

  double start_s_;
  Measurement measurement_;
  // For each sample, the share of the host's time that the device's clock accounts for.
  std::vector<double> clock_ratios_;
  std::vector<double> host_times_s_;
};

// How long `--energy` and `--duration` ask the device to be kept at work; 0 without them.
double least_window_s(const Parameters& params);

// For `--energy`: goes on launching a kernel that has been measured, in the same way.
struct Sustain {
  Device& device;
  CacheMode cache;
  std::uint64_t batch_size;
  // By steady_seconds().
  double until_s;
  std::function<void()> after_batch;

  void run(const Launch& launch) const;
  // It starts them again and again, and observes none.
  void run(const Steps& steps) const;
};

}  // namespace benchd::harness
