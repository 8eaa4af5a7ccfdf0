#include "kernels/harness/sensors/sensors.h"

#include <fmt/core.h>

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
    const auto instant_w = number_in(hwmon_ / "power1_input", 1e-6);
    return {.clock_hz = number_in(hwmon_ / "freq1_input"),
            .memory_clock_hz = number_in(hwmon_ / "freq2_input"),
            .temperature_c = number_in(hwmon_ / "temp1_input", 1e-3),
            .power_w = instant_w ? instant_w : number_in(hwmon_ / "power1_average", 1e-6)};
  }
  Counters counters() override { return {.energy_j = number_in(hwmon_ / "energy1_input", 1e-6)}; }
  Settings settings() override {
    return {.power_limit_w = number_in(hwmon_ / "power1_cap", 1e-6),
            .link = read_pcie_link(pci_folder_)};
  }
  std::optional<double> utilisation() override {
    return number_in(pci_folder_ / "gpu_busy_percent", 0.01);
  }

 private:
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
