#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "common/os/cgroup.h"
#include "kernels/harness/sensors/sensors.h"
#include "kernels/harness/sensors/system_files.h"

namespace benchd::sensors {
namespace {

using std::filesystem::path;

// One for each package. Reading a single core's would interrupt that core.
std::vector<path> package_thermometers(const path& sys) {
  std::vector<path> files;
  for (const path& monitor : entries_of(sys / "class/hwmon", "hwmon")) {
    const std::string name = first_line_of(monitor / "name");
    if (name == "coretemp" || name == "k10temp" || name == "zenpower" || name == "cpu_thermal") {
      files.push_back(monitor / "temp1_input");
    }
  }
  return files;
}

// A package's RAPL zone. AMD's have Intel's name, and often only root may read the energy.
class EnergyZone {
 public:
  explicit EnergyZone(path folder) : folder_(std::move(folder)) {}

  // Since the first call. The counter wraps within minutes, and must be read more often than that.
  std::optional<double> joules() {
    const auto now_j = number_in(folder_ / "energy_uj", 1e-6);
    if (!now_j) {
      return std::nullopt;
    }
    const double step_j = *now_j - last_j_.value_or(*now_j);
    total_j_ += step_j;
    if (step_j < 0) {
      total_j_ += number_in(folder_ / "max_energy_range_uj", 1e-6).value_or(-step_j);
    }
    last_j_ = now_j;
    return total_j_;
  }
  [[nodiscard]] std::optional<double> limit_w() const {
    return number_in(folder_ / "constraint_0_power_limit_uw", 1e-6);
  }

 private:
  path folder_;
  std::optional<double> last_j_;
  double total_j_ = 0;
};

void accumulate(std::optional<double>& sum, std::optional<double> term) {
  if (term) {
    sum = sum.value_or(0) + *term;
  }
}

std::optional<std::uint64_t> total_of(const std::vector<path>& folders, const char* file) {
  std::optional<double> sum;
  for (const path& folder : folders) {
    accumulate(sum, number_in(folder / file));
  }
  return sum ? std::optional(static_cast<std::uint64_t>(*sum)) : std::nullopt;
}

class CpuSensors final : public Sensors {
 public:
  CpuSensors(unsigned cpu, const path& sys)
      : root_(sys.parent_path()),
        cpu_(sys / fmt::format("devices/system/cpu/cpu{}", cpu)),
        thermometers_(package_thermometers(sys)),
        memory_controllers_(entries_of(sys / "devices/system/edac/mc", "mc")) {
    for (const path& zone : entries_of(sys / "class/powercap", "intel-rapl:")) {
      if (first_line_of(zone / "name").starts_with("package")) {
        zones_.emplace_back(zone);
      }
    }
    std::set<std::string> packages;
    for (const path& other : entries_of(cpu_.parent_path(), "cpu")) {
      const std::string package = first_line_of(other / "topology/physical_package_id");
      if (!package.empty() && packages.insert(package).second) {
        throttle_folders_.push_back(other / "thermal_throttle");
      }
    }
  }

  Gauges gauges() override {
    Gauges now{.clock_hz = number_in(cpu_ / "cpufreq/scaling_cur_freq", 1e3)};
    for (const path& thermometer : thermometers_) {
      now.temperature_c = std::max(now.temperature_c, number_in(thermometer, 1e-3));
    }
    return now;
  }

  Counters counters() override {
    Counters now{.corrected_errors = total_of(memory_controllers_, "ce_count"),
                 .uncorrected_errors = total_of(memory_controllers_, "ue_count")};
    for (EnergyZone& zone : zones_) {
      accumulate(now.energy_j, zone.joules());
    }
    // The counts beside these rise for spikes too, which cost nothing and which the kernel ignores.
    if (const auto milliseconds =
            std::max(total_of(throttle_folders_, "package_throttle_total_time_ms"),
                     total_of(throttle_folders_, "core_throttle_total_time_ms"))) {
      now.thermal_s = 1e-3 * static_cast<double>(*milliseconds);
    }
    if (const auto quota = cpu_quota(root_)) {
      now.quota_throttled_periods = quota->throttled_periods;
    }
    now.throttle_events[throttle::power_cap] =
        total_of(throttle_folders_, "package_power_limit_count").value_or(0);
    return now;
  }

  void read_health(v1::HealthCounters& counters) override {
    if (const auto count = total_of(memory_controllers_, "ce_count")) {
      counters.set_corrected_dram_errors(*count);
    }
    if (const auto count = total_of(memory_controllers_, "ue_count")) {
      counters.set_uncorrected_dram_errors(*count);
    }
  }

  Settings settings() override {
    Settings now{.clock_limit_hz = number_in(cpu_ / "cpufreq/scaling_max_freq", 1e3),
                 .lifetime_uncorrected_errors = total_of(memory_controllers_, "ue_count")};
    for (const EnergyZone& zone : zones_) {
      accumulate(now.power_limit_w, zone.limit_w());
    }
    if (const auto quota = cpu_quota(root_)) {
      now.quota_cpus = quota->cpus;
    }
    if (const auto boost = number_in(cpu_.parent_path() / "cpufreq/boost")) {
      now.texts["boost"] = *boost != 0 ? "on" : "off";
    } else if (const auto disabled = number_in(cpu_.parent_path() / "intel_pstate/no_turbo")) {
      now.texts["boost"] = *disabled != 0 ? "off" : "on";
    }
    if (std::string version = first_line_of(cpu_ / "microcode/version"); !version.empty()) {
      now.texts["microcode"] = std::move(version);
    }
    return now;
  }

  // RAPL counts every millisecond.
  [[nodiscard]] double shortest_energy_window_s() const override { return 0.1; }

 private:
  std::string root_;
  path cpu_;
  std::vector<path> thermometers_;
  std::vector<path> memory_controllers_;
  std::vector<path> throttle_folders_;
  std::vector<EnergyZone> zones_;
};

}  // namespace

std::unique_ptr<Sensors> cpu_sensors(unsigned cpu, const Roots& roots) {
  return std::make_unique<CpuSensors>(cpu, roots.sys);
}

}  // namespace benchd::sensors
