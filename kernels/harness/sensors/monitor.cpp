#include "kernels/harness/sensors/monitor.h"

#include <algorithm>
#include <condition_variable>
#include <utility>

namespace benchd::sensors {
namespace {

// Counters and the list of processes cost more to read than gauges.
constexpr unsigned periods_per_census = 5;

// A counter that went back was reset, and tells nothing.
template <typename Value>
std::optional<Value> growth(std::optional<Value> before, std::optional<Value> after) {
  return before && after && *after >= *before ? std::optional(*after - *before) : std::nullopt;
}

}  // namespace

Monitor::Monitor(Sensors& sensors, Clock clock, std::chrono::milliseconds period)
    : sensors_(sensors), clock_(std::move(clock)) {
  count_processes();
  first_ = last_ = sensors_.counters();
  start_s_ = last_s_ = clock_();
  thread_ = std::jthread([this, period](const std::stop_token& stop) { watch(stop, period); });
}

Gauges Monitor::latest() const {
  const std::scoped_lock lock(latest_mutex_);
  return latest_;
}

Observation Monitor::finish() {
  thread_ = {};
  read_gauges();
  read_counters();
  seen_.settings = sensors_.settings();
  count_processes();

  seen_.window_s = last_s_ - start_s_;
  seen_.gauges.clock_hz = clock_hz_.value();
  seen_.gauges.memory_clock_hz = memory_clock_hz_.value();
  seen_.gauges.power_w = power_w_.value();
  seen_.corrected_errors = growth(first_.corrected_errors, last_.corrected_errors);
  seen_.uncorrected_errors = growth(first_.uncorrected_errors, last_.uncorrected_errors);
  for (const auto& [reason, count] : last_.throttle_events) {
    if (count > first_.throttle_events[reason]) {
      seen_.gauges.throttle_reasons.insert(reason);
    }
  }
  seen_.quota_throttled_periods =
      growth(first_.quota_throttled_periods, last_.quota_throttled_periods);
  if (seen_.quota_throttled_periods.value_or(0) > 0) {
    seen_.gauges.throttle_reasons.insert(throttle::cpu_quota);
  }
  if (const double thermal_s = growth(first_.thermal_s, last_.thermal_s).value_or(0);
      thermal_s > 0) {
    seen_.gauges.throttle_reasons.insert(throttle::thermal);
    seen_.thermal_share = std::min(1.0, thermal_s / seen_.window_s);
  } else if (seen_.gauges.throttle_reasons.contains(throttle::thermal)) {
    seen_.thermal_share = thermal_share_.value();
  } else if (last_.thermal_s) {
    seen_.thermal_share = 0;
  }
  const double energy_j = growth(first_.energy_j, last_.energy_j).value_or(0);
  if (energy_j > 0 && seen_.window_s >= sensors_.shortest_energy_window_s()) {
    seen_.energy_j = energy_j;
    seen_.gauges.power_w = power_w_.value().value_or(energy_j / seen_.window_s);
  }
  return seen_;
}

void Monitor::watch(const std::stop_token& stop, std::chrono::milliseconds period) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any alarm;
  for (unsigned periods = 1;
       !alarm.wait_for(lock, stop, period, [&] { return stop.stop_requested(); }); ++periods) {
    if (periods % periods_per_census == 0) {
      read_counters();
      count_processes();
    }
    read_gauges();
  }
}

void Monitor::read_gauges() {
  Gauges now = sensors_.gauges();
  clock_hz_.add(now.clock_hz);
  memory_clock_hz_.add(now.memory_clock_hz);
  power_w_.add(now.power_w);
  thermal_share_.add(now.throttle_reasons.contains(throttle::thermal) ? 1 : 0);
  seen_.gauges.temperature_c = std::max(seen_.gauges.temperature_c, now.temperature_c);
  seen_.gauges.throttle_reasons.merge(now.throttle_reasons);
  if (!now.power_w) {
    now.power_w = recent_power_w_;
  }
  const std::scoped_lock lock(latest_mutex_);
  latest_ = std::move(now);
}

void Monitor::read_counters() {
  Counters now = sensors_.counters();
  const double now_s = clock_();
  if (const double step_j = growth(last_.energy_j, now.energy_j).value_or(0); step_j > 0) {
    recent_power_w_ = step_j / (now_s - last_s_);
  }
  last_ = std::move(now);
  last_s_ = now_s;
}

void Monitor::count_processes() {
  if (const auto users = sensors_.processes()) {
    seen_.other_processes = std::max(seen_.other_processes.value_or(0), std::max(*users, 1U) - 1);
  }
}

}  // namespace benchd::sensors
