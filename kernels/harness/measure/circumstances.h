#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/worker.pb.h"
#include "kernels/harness/measure/case_run.h"
#include "kernels/harness/measure/host.h"
#include "kernels/harness/sensors/cpu_usage.h"
#include "kernels/harness/sensors/monitor.h"

namespace benchd::harness {

// Watches one device through a worker's cases: its sensors, and who else uses it.
class Circumstances {
 public:
  // With the machine's own sensors, unless BENCHD_SENSORS is "off".
  static Circumstances of(const v1::WorkerDevice& device, const Host& host);

  // `cpu_usage` is for a CPU, and `cpus` are its logical CPUs in the order that threads take them.
  explicit Circumstances(std::unique_ptr<sensors::Sensors> sensors,
                         sensors::ProcessClocks clocks = sensors::ProcessClocks::real(),
                         std::optional<sensors::CpuUsage> cpu_usage = std::nullopt,
                         std::vector<unsigned> cpus = {});

  // Returns once nothing else uses the device. Until then it reports why as progress.
  void await_idle(const Parameters& params, bool device_is_open, const EventSink& emit);

  // Nothing if none can be read.
  [[nodiscard]] std::optional<v1::HealthCounters> read_health() const;
  // Around a case. Reading takes milliseconds, so one reading ends a case and begins the next, and
  // of many short cases only some get any: the last, those that go wrong, and one a second.
  void count_before(const Parameters& params);
  void count_after(bool is_last, v1::Result& result);

  // Each of these two does nothing if the window is open, or closed, already. A case's second
  // window replaces its first, but for the faults that were seen in that.
  void open_window(const Parameters& params);
  void close_window();
  [[nodiscard]] sensors::Gauges latest() const;

  // Adds the last window's telemetry, flags and settings, and forgets it. `work_per_s` is the mean
  // rate of useful work over that window.
  void report(std::optional<double> work_per_s, v1::Result& result);

 private:
  [[nodiscard]] std::span<const unsigned> cpus_of(const Parameters& params) const;
  std::string why_busy(const Parameters& params, bool device_is_open);

  std::unique_ptr<sensors::Sensors> sensors_;
  sensors::ProcessClocks clocks_;
  std::optional<sensors::CpuUsage> cpu_usage_;
  std::vector<unsigned> cpus_;
  double busy_cpus_ = 0;

  std::optional<v1::HealthCounters> counters_;
  double counted_at_s_ = 0;

  std::unique_ptr<sensors::Monitor> monitor_;
  std::optional<sensors::Observation> observation_;
  std::optional<sensors::CpuContention> contention_;
};

}  // namespace benchd::harness
