#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "kernels/harness/sensors/sensors.h"

namespace benchd::sensors {

// Of the values that were there.
class Mean {
 public:
  void add(std::optional<double> value) {
    sum_ += value.value_or(0);
    count_ += value ? 1 : 0;
  }
  [[nodiscard]] std::optional<double> value() const {
    return count_ > 0 ? std::optional(sum_ / count_) : std::nullopt;
  }

 private:
  double sum_ = 0;
  double count_ = 0;
};

// What the sensors said over a window.
struct Observation {
  double window_s = 0;
  // Means, but the highest temperature and every reason.
  Gauges gauges;
  // These four arose within it.
  std::optional<double> energy_j;
  std::optional<std::uint64_t> corrected_errors;
  std::optional<std::uint64_t> uncorrected_errors;
  std::optional<std::uint64_t> quota_throttled_periods;
  // Of the window: how long heat held the clock down.
  std::optional<double> thermal_share;
  // The most at one time.
  std::optional<unsigned> other_processes;
  // At its end.
  Settings settings;
};

// Reads the sensors of a device that this process has open, from a thread of its own, from its
// construction until `finish`.
class Monitor {
 public:
  using Clock = std::function<double()>;
  static constexpr std::chrono::milliseconds usual_period{200};

  Monitor(Sensors& sensors, Clock clock, std::chrono::milliseconds period = usual_period);

  // It never waits for a sensor.
  [[nodiscard]] Gauges latest() const;
  // Once.
  Observation finish();

 private:
  void watch(const std::stop_token& stop, std::chrono::milliseconds period);
  void read_gauges();
  void read_counters();
  void count_processes();

  Sensors& sensors_;
  Clock clock_;
  Counters first_;
  double start_s_ = 0;
  Counters last_;
  double last_s_ = 0;
  // From the energy counter, for a device with no gauge of power.
  std::optional<double> recent_power_w_;
  Mean clock_hz_;
  Mean memory_clock_hz_;
  Mean power_w_;
  Mean thermal_share_;
  Observation seen_;

  mutable std::mutex latest_mutex_;
  Gauges latest_;
  std::jthread thread_;
};

}  // namespace benchd::sensors
