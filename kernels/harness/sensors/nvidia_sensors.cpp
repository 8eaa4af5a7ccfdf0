#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/harness/sensors/nvml.h"
#include "kernels/harness/sensors/sensors.h"

namespace benchd::sensors {
namespace {

// They keep a compute context open for as long as the machine is up, and do no work of their own.
constexpr auto gpu_helpers = std::to_array<std::string_view>(
    {"nvidia-cuda-mps-server", "nv-hostengine", "Xorg", "Xwayland", "gnome-shell",
     "gnome-remote-desktop-daemon", "kwin_wayland", "kwin_x11"});

template <typename Value>
std::optional<double> in_units(std::optional<Value> value, double unit) {
  return value ? std::optional(static_cast<double>(*value) * unit) : std::nullopt;
}

std::set<std::string> reasons_in(std::uint64_t bits) {
  std::set<std::string> reasons;
  for (const auto& [mask, reason] :
       {std::pair(nvml::power_cap_bit, throttle::power_cap),
        std::pair(nvml::hardware_slowdown_bit, throttle::hardware_slowdown),
        std::pair(nvml::thermal_regulation_bit, throttle::thermal_regulation),
        std::pair(nvml::thermal_bit, throttle::thermal),
        std::pair(nvml::power_brake_bit, throttle::power_brake)}) {
    if ((bits & mask) != 0) {
      reasons.insert(reason);
    }
  }
  return reasons;
}

class NvidiaSensors final : public Sensors {
 public:
  // `part` is the MIG slice, or the GPU again.
  NvidiaSensors(std::shared_ptr<const Nvml> nvml, Nvml::Handle gpu, Nvml::Handle part,
                std::filesystem::path pci_folder)
      : nvml_(std::move(nvml)), gpu_(gpu), part_(part), pci_folder_(std::move(pci_folder)) {}

  Gauges gauges() override {
    const auto bits =
        nvml_->query<std::uint64_t>("nvmlDeviceGetCurrentClocksThrottleReasons", gpu_);
    return {.clock_hz = read(1e6, "nvmlDeviceGetClockInfo", nvml::multiprocessor_clock),
            .memory_clock_hz = read(1e6, "nvmlDeviceGetClockInfo", nvml::memory_clock),
            .temperature_c = read(1, "nvmlDeviceGetTemperature", nvml::die_temperature),
            .power_w = power_w(),
            .throttle_reasons = reasons_in(bits.value_or(0))};
  }

  Counters counters() override {
    Counters now{.corrected_errors = errors(nvml::corrected_errors, nvml::since_driver_load),
                 .uncorrected_errors = errors(nvml::uncorrected_errors, nvml::since_driver_load)};
    // A slice's share of its GPU's energy is not known.
    if (part_ == gpu_) {
      now.energy_j =
          in_units(nvml_->query<std::uint64_t>("nvmlDeviceGetTotalEnergyConsumption", gpu_), 1e-3);
    }
    return now;
  }

  Settings settings() override {
    Settings now{
        .power_limit_w = read(1e-3, "nvmlDeviceGetEnforcedPowerLimit"),
        .clock_limit_hz = clock_limit_hz_,
        .memory_clock_limit_hz = memory_clock_limit_hz_,
        .application_clock_hz =
            read(1e6, "nvmlDeviceGetApplicationsClock", nvml::multiprocessor_clock),
        .lifetime_uncorrected_errors = errors(nvml::uncorrected_errors, nvml::over_lifetime),
        .link = link()};
    if (std::string version = nvml_->text("nvmlDeviceGetVbiosVersion", gpu_); !version.empty()) {
      now.texts["vbios_version"] = std::move(version);
    }
    return now;
  }

  // They are counted, never matched by id: inside a container NVML may give the host's ids.
  std::optional<unsigned> processes() override {
    // Under MPS its clients are the users, and the other list adds only their server.
    if (const auto clients = list("nvmlDeviceGetMPSComputeRunningProcesses_v3");
        clients && !clients->empty()) {
      return clients->size();
    }
    const auto running = list("nvmlDeviceGetComputeRunningProcesses_v3");
    if (!running) {
      return std::nullopt;
    }
    return std::ranges::count_if(*running, [&](const nvml::Process& process) {
      const std::filesystem::path program = nvml_->text("nvmlSystemGetProcessName", process.pid);
      return std::ranges::count(gpu_helpers, program.filename().native()) == 0;
    });
  }

  std::optional<double> utilisation() override {
    const auto rates = nvml_->query<nvml::Utilisation>("nvmlDeviceGetUtilizationRates", part_);
    return rates ? std::optional(rates->gpu_percent / 100.0) : std::nullopt;
  }

 private:
  template <typename... Arguments>
  [[nodiscard]] std::optional<double> read(double unit, const char* function,
                                           Arguments... arguments) const {
    return in_units(nvml_->query<unsigned>(function, gpu_, arguments...), unit);
  }

  [[nodiscard]] std::optional<std::uint64_t> errors(int kind, int period) const {
    return nvml_->query<std::uint64_t>("nvmlDeviceGetTotalEccErrors", gpu_, kind, period);
  }

  // The plain query, which is all that older drivers have, is a mean over the last second.
  [[nodiscard]] std::optional<double> power_w() const {
    nvml::Field field{.id = nvml::instant_power_field};
    if (nvml_->call("nvmlDeviceGetFieldValues", gpu_, 1, &field) && field.status == 0) {
      return 1e-3 * field.value;
    }
    return read(1e-3, "nvmlDeviceGetPowerUsage");
  }

  // A virtual machine's sysfs may show no link.
  [[nodiscard]] std::optional<PcieLink> link() const {
    if (const auto shown = read_pcie_link(pci_folder_)) {
      return shown;
    }
    const auto number = [&](const char* function) {
      return static_cast<int>(read(1, function).value_or(0));
    };
    const PcieLink told{.current = {.generation = number("nvmlDeviceGetCurrPcieLinkGeneration"),
                                    .width = number("nvmlDeviceGetCurrPcieLinkWidth")},
                        .possible = {.generation = number("nvmlDeviceGetMaxPcieLinkGeneration"),
                                     .width = number("nvmlDeviceGetMaxPcieLinkWidth")}};
    return told.current.width > 0 && told.possible.width > 0 ? std::optional(told) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::vector<nvml::Process>> list(const char* function) const {
    unsigned count = 1024;
    std::vector<nvml::Process> found(count);
    if (!nvml_->call(function, part_, &count, found.data())) {
      return std::nullopt;
    }
    found.resize(count);
    return found;
  }

  std::shared_ptr<const Nvml> nvml_;
  Nvml::Handle gpu_;
  Nvml::Handle part_;
  std::filesystem::path pci_folder_;
  // These take milliseconds to read, and are the board's own.
  std::optional<double> clock_limit_hz_ =
      read(1e6, "nvmlDeviceGetMaxClockInfo", nvml::multiprocessor_clock);
  std::optional<double> memory_clock_limit_hz_ =
      read(1e6, "nvmlDeviceGetMaxClockInfo", nvml::memory_clock);
};

}  // namespace

std::unique_ptr<Sensors> nvidia_sensors(std::shared_ptr<const Nvml> nvml, const GpuIdentity& gpu,
                                        const Roots& roots) {
  const auto find = [&](const std::string& uuid) {
    return nvml->query<Nvml::Handle>("nvmlDeviceGetHandleByUUID", uuid.c_str());
  };
  const bool is_slice = !gpu.parent_uuid.empty();
  const auto whole = find("GPU-" + (is_slice ? gpu.parent_uuid : gpu.uuid));
  const auto part = is_slice ? find("MIG-" + gpu.uuid) : whole;
  if (!whole || !part) {
    return nullptr;
  }
  return std::make_unique<NvidiaSensors>(std::move(nvml), *whole, *part,
                                         roots.sys / "bus/pci/devices" / gpu.pci_address);
}

}  // namespace benchd::sensors
