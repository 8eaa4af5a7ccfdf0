#include "kernels/harness/sensors/sensors.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <utility>

#include "kernels/harness/sensors/nvml.h"
#include "kernels/harness/sensors/system_files.h"

namespace benchd::sensors {
namespace {

class HwmonGpu final : public Sensors {
 public:
  HwmonGpu(std::filesystem::path pci_folder, std::filesystem::path hwmon)
      : pci_folder_(std::move(pci_folder)), hwmon_(std::move(hwmon)) {}

  Gauges gauges() override {
    // An MI300 has no thermometer at the edge, which is the first, only that of its hottest spot.
    return {.clock_hz = number_in(hwmon_ / "freq1_input"),
            .memory_clock_hz = number_in(hwmon_ / "freq2_input"),
            .temperature_c = either("temp1_input", "temp2_input", 1e-3),
            .power_w = either("power1_input", "power1_average", 1e-6)};
  }
  void read_health(v1::HealthCounters& counters) override {
    const auto read = [&](auto setter, const char* block, const char* kind) {
      if (const auto count = count_in(pci_folder_ / "ras" / block, kind)) {
        (counters.*setter)(*count);
      }
    };
    read(&v1::HealthCounters::set_corrected_dram_errors, "umc_err_count", "ce:");
    read(&v1::HealthCounters::set_uncorrected_dram_errors, "umc_err_count", "ue:");
    read(&v1::HealthCounters::set_corrected_sram_errors, "gfx_err_count", "ce:");
    read(&v1::HealthCounters::set_uncorrected_sram_errors, "gfx_err_count", "ue:");
    if (const auto replays = number_in(pci_folder_ / "pcie_replay_count")) {
      counters.set_pcie_replays(static_cast<std::uint64_t>(*replays));
    }
    if (const auto degrees = number_in(hwmon_ / "temp3_input", 1e-3)) {
      counters.set_memory_temperature_c(*degrees);
    }
    read_pcie_errors(pci_folder_, counters);
  }
  Counters counters() override { return {.energy_j = number_in(hwmon_ / "energy1_input", 1e-6)}; }
  Settings settings() override {
    // AMD's name for it, and Intel's.
    return {.power_limit_w = either("power1_cap", "power1_max", 1e-6),
            .link = read_pcie_link(pci_folder_)};
  }
  std::optional<double> utilisation() override {
    return number_in(pci_folder_ / "gpu_busy_percent", 0.01);
  }

 private:
  [[nodiscard]] std::optional<double> either(const char* file, const char* other,
                                             double unit) const {
    const auto first = number_in(hwmon_ / file, unit);
    return first ? first : number_in(hwmon_ / other, unit);
  }

  std::filesystem::path pci_folder_;
  std::filesystem::path hwmon_;
};

}  // namespace

std::unique_ptr<Sensors> hwmon_gpu_sensors(const GpuIdentity& gpu, const Roots& roots) {
  const std::filesystem::path folder = roots.sys / "bus/pci/devices" / gpu.pci_address;
  const auto monitors = entries_of(folder / "hwmon", "hwmon");
  return std::make_unique<HwmonGpu>(folder, monitors.empty() ? folder / "hwmon" : monitors.front());
}

std::unique_ptr<Sensors> gpu_sensors(const GpuIdentity& gpu, const Roots& roots) {
  auto found = nvidia_sensors(std::make_shared<const Nvml>(), gpu, roots);
  return found ? std::move(found) : hwmon_gpu_sensors(gpu, roots);
}

std::optional<v1::HealthCounters> health_of(Sensors& sensors) {
  v1::HealthCounters counters;
  sensors.read_health(counters);
  if (counters.ByteSizeLong() == 0) {
    return std::nullopt;
  }
  *counters.mutable_read_at() = google::protobuf::util::TimeUtil::GetCurrentTime();
  return counters;
}

std::map<std::string, std::string> environment_of(const Settings& settings) {
  std::map<std::string, std::string> environment = settings.texts;
  const auto add = [&](const char* name, std::optional<double> value, double unit) {
    if (value) {
      environment[name] = fmt::format("{:.0f}", *value / unit);
    }
  };
  add("power_limit_w", settings.power_limit_w, 1);
  add("clock_limit_mhz", settings.clock_limit_hz, 1e6);
  add("memory_clock_limit_mhz", settings.memory_clock_limit_hz, 1e6);
  add("application_clock_mhz", settings.application_clock_hz, 1e6);
  if (const auto& link = settings.link) {
    add("pcie_generation", link->current.generation, 1);
    add("pcie_width", link->current.width, 1);
    add("pcie_max_generation", link->possible.generation, 1);
    add("pcie_max_width", link->possible.width, 1);
  }
  return environment;
}

}  // namespace benchd::sensors
