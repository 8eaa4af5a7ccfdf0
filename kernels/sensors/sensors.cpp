#include "kernels/sensors/sensors.h"

#include <fmt/core.h>

#include "kernels/sensors/nvml.h"

namespace benchd::sensors {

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
