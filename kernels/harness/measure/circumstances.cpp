#include "kernels/harness/measure/circumstances.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <string_view>
#include <utility>

namespace benchd::harness {
namespace {

constexpr double idle_check_interval_s = 0.5;
// A desktop on the GPU stays below this.
constexpr double idle_utilisation = 0.1;

std::uint32_t error_count(std::uint64_t count) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(count, std::numeric_limits<std::uint32_t>::max()));
}

v1::Telemetry to_telemetry(const sensors::Observation& seen) {
  v1::Telemetry telemetry;
  const auto set = [&](auto setter, std::optional<double> value) {
    if (value) {
      (telemetry.*setter)(*value);
    }
  };
  const auto set_count = [&](auto setter, std::optional<std::uint64_t> count) {
    if (count) {
      (telemetry.*setter)(error_count(*count));
    }
  };
  telemetry.set_window_s(seen.window_s);
  set(&v1::Telemetry::set_clock_hz, seen.gauges.clock_hz);
  set(&v1::Telemetry::set_memory_clock_hz, seen.gauges.memory_clock_hz);
  // A gauge of power lags, and so still reports the idle time before the window.
  set(&v1::Telemetry::set_power_w,
      seen.energy_j ? *seen.energy_j / seen.window_s : seen.gauges.power_w);
  set(&v1::Telemetry::set_power_limit_w, seen.settings.power_limit_w);
  set(&v1::Telemetry::set_temperature_c, seen.gauges.temperature_c);
  set(&v1::Telemetry::set_energy_j, seen.energy_j);
  set_count(&v1::Telemetry::set_corrected_ecc_errors, seen.corrected_errors);
  set_count(&v1::Telemetry::set_uncorrected_ecc_errors, seen.uncorrected_errors);
  set_count(&v1::Telemetry::set_uncorrected_ecc_errors_total,
            seen.settings.lifetime_uncorrected_errors);
  set(&v1::Telemetry::set_thermal_share, seen.thermal_share);
  set_count(&v1::Telemetry::set_quota_throttled_periods, seen.quota_throttled_periods);
  set_count(&v1::Telemetry::set_other_processes, seen.other_processes);
  for (const std::string& reason : seen.gauges.throttle_reasons) {
    telemetry.add_throttle_reasons(reason);
  }
  return telemetry;
}

void keep_faults(const sensors::Observation& earlier, sensors::Observation& seen) {
  for (const auto errors :
       {&sensors::Observation::corrected_errors, &sensors::Observation::uncorrected_errors}) {
    if (const auto count = earlier.*errors) {
      seen.*errors = *count + (seen.*errors).value_or(0);
    }
  }
  seen.gauges.throttle_reasons.insert(earlier.gauges.throttle_reasons.begin(),
                                      earlier.gauges.throttle_reasons.end());
}

bool is_unwatched(const Parameters& params) {
  return params.has("sensors") && params.text("sensors") == "off";
}

// A healthy device runs at its power cap under a heavy kernel.
bool is_throttled(const sensors::Gauges& gauges) {
  return std::ranges::any_of(gauges.throttle_reasons, [](const std::string& reason) {
    return reason != sensors::throttle::power_cap;
  });
}

}  // namespace

Circumstances Circumstances::of(const v1::WorkerDevice& device, const Host& host) {
  const sensors::Roots roots;
  const auto clocks = sensors::ProcessClocks::real();
  if (const char* setting = std::getenv("BENCHD_SENSORS");
      setting != nullptr && std::string_view(setting) == "off") {
    return Circumstances(nullptr);
  }
  if (device.kind() == v1::DEVICE_KIND_CPU) {
    return Circumstances(sensors::cpu_sensors(host.logical_cpus.front(), roots), clocks,
                         sensors::CpuUsage(roots, clocks), host.logical_cpus);
  }
  return Circumstances(sensors::gpu_sensors({.uuid = device.uuid(),
                                             .parent_uuid = device.parent_uuid(),
                                             .pci_address = device.pci_address()},
                                            roots));
}

Circumstances::Circumstances(std::unique_ptr<sensors::Sensors> sensors,
                             sensors::ProcessClocks clocks,
                             std::optional<sensors::CpuUsage> cpu_usage, std::vector<unsigned> cpus)
    : sensors_(std::move(sensors)),
      clocks_(std::move(clocks)),
      cpu_usage_(std::move(cpu_usage)),
      cpus_(std::move(cpus)) {}

void Circumstances::await_idle(const Parameters& params, bool device_is_open,
                               const EventSink& emit) {
  v1::WorkerEvent event;
  for (std::string reason; !(reason = why_busy(params, device_is_open)).empty();) {
    if (const std::string stage = "waiting: " + reason; stage != event.progress().stage()) {
      event.mutable_progress()->set_stage(stage);
      std::cerr << stage << '\n';  // into the job's log, for those who do not watch it
    }
    emit(event);
    clocks_.sleep(idle_check_interval_s);
  }
}

std::string Circumstances::why_busy(const Parameters& params, bool device_is_open) {
  if (!sensors_) {
    return "";
  }
  if (cpu_usage_) {
    return cpu_usage_->is_busy(cpus_of(params)) ? "another process is using the CPU" : "";
  }
  if (sensors_->processes().value_or(0) > (device_is_open ? 1U : 0U)) {
    return "another process has the GPU open";
  }
  // This sees what the list does not, such as another container. Later it would see this worker.
  if (!device_is_open && sensors_->utilisation().value_or(0) > idle_utilisation) {
    return "the GPU is busy";
  }
  return "";
}

std::optional<v1::HealthCounters> Circumstances::read_health() const {
  return sensors_ ? sensors::health_of(*sensors_) : std::nullopt;
}

void Circumstances::count_before(const Parameters& params) {
  if (!sensors_ || is_unwatched(params)) {
    counters_.reset();
  } else if (!counters_) {
    sensors_->watch_events();
    counters_ = read_health();
    counted_at_s_ = clocks_.wall_s();
  }
}

void Circumstances::count_after(bool is_last, v1::Result& result) {
  if (!counters_ || (!is_last && result.status() == v1::RESULT_STATUS_OK &&
                     clocks_.wall_s() < counted_at_s_ + 1)) {
    return;
  }
  *result.mutable_telemetry()->mutable_counters_before() = *counters_;
  counters_ = read_health();
  counted_at_s_ = clocks_.wall_s();
  if (counters_) {
    *result.mutable_telemetry()->mutable_counters_after() = *counters_;
  }
}

void Circumstances::open_window(const Parameters& params) {
  if (monitor_ || !sensors_ || is_unwatched(params)) {
    return;
  }
  if (cpu_usage_) {
    cpu_usage_->begin(cpus_of(params));
    busy_cpus_ = static_cast<double>(cpus_of(params).size());
  }
  monitor_ = std::make_unique<sensors::Monitor>(*sensors_, clocks_.wall_s);
}

void Circumstances::close_window() {
  if (const auto monitor = std::exchange(monitor_, nullptr)) {
    sensors::Observation seen = monitor->finish();
    // A short case fits into one period's ration, at a rate that it could not keep.
    if (seen.settings.quota_cpus.value_or(busy_cpus_) < busy_cpus_) {
      seen.gauges.throttle_reasons.insert(sensors::throttle::cpu_quota);
    }
    contention_ = cpu_usage_ ? cpu_usage_->end() : std::nullopt;
    if (observation_) {
      keep_faults(*observation_, seen);
    }
    observation_ = std::move(seen);
  }
}

sensors::Gauges Circumstances::latest() const {
  return monitor_ ? monitor_->latest() : sensors::Gauges{};
}

void Circumstances::report(std::optional<double> work_per_s, v1::Result& result) {
  close_window();
  const auto seen = std::exchange(observation_, std::nullopt);
  if (!seen) {
    // Nothing can tell that it was undisturbed.
    if (result.has_work()) {
      result.mutable_work()->set_probes_ceilings(false);
    }
    return;
  }
  v1::Telemetry& telemetry = *result.mutable_telemetry();
  telemetry = to_telemetry(*seen);
  if (work_per_s && seen->energy_j) {
    telemetry.set_work_per_j(*work_per_s * seen->window_s / *seen->energy_j);
  }
  if (contention_) {
    telemetry.set_foreign_cpu_share(contention_->foreign_share);
    telemetry.set_stolen_cpu_share(contention_->stolen_share);
  }
  if (is_throttled(seen->gauges)) {
    result.add_flags("throttled");
  }
  if (telemetry.other_processes() > 0 || (contention_ && contention_->contended)) {
    result.add_flags("contended");
  }
  const auto environment = sensors::environment_of(seen->settings);
  result.mutable_environment()->insert(environment.begin(), environment.end());
}

std::span<const unsigned> Circumstances::cpus_of(const Parameters& params) const {
  const std::size_t threads = params.has("threads") ? params.count("threads") : cpus_.size();
  return std::span(cpus_).first(std::min(threads, cpus_.size()));
}

}  // namespace benchd::harness
