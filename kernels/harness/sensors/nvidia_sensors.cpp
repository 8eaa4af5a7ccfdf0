#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "benchd/v1/device.pb.h"
#include "kernels/harness/sensors/nvidia_counters.h"
#include "kernels/harness/sensors/nvml.h"
#include "kernels/harness/sensors/sensors.h"
#include "kernels/harness/sensors/system_files.h"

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
                const std::string& pci_address, const Roots& roots)
      : nvml_(std::move(nvml)),
        gpu_(gpu),
        part_(part),
        pci_folder_(roots.sys / "bus/pci/devices" / pci_address),
        xids_(*nvml_, gpu, pci_address, roots.kernel_log) {}

  void watch_events() override { xids_.watch_events(); }

  void read_health(v1::HealthCounters& counters) override {
    read_nvml_counters(*nvml_, gpu_, counters);
    read_pcie_errors(pci_folder_, counters);
    xids_.read(counters);
  }

  Gauges gauges() override {
    // Here and for the temperature, older drivers have only the deprecated call.
    auto bits = nvml_->query<std::uint64_t>("nvmlDeviceGetCurrentClocksEventReasons", gpu_);
    if (!bits) {
      bits = nvml_->query<std::uint64_t>("nvmlDeviceGetCurrentClocksThrottleReasons", gpu_);
    }
    return {.clock_hz = read(1e6, "nvmlDeviceGetClockInfo", nvml::multiprocessor_clock),
            .memory_clock_hz = read(1e6, "nvmlDeviceGetClockInfo", nvml::memory_clock),
            .temperature_c = temperature_c(),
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
            read(1e6, "nvmlDeviceGetClock", nvml::multiprocessor_clock, nvml::application_clock),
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

  [[nodiscard]] std::optional<double> temperature_c() const {
    if (nvml::Temperature die; nvml_->call("nvmlDeviceGetTemperatureV", gpu_, &die)) {
      return die.degrees;
    }
    return read(1, "nvmlDeviceGetTemperature", nvml::die_temperature);
  }

  // The plain query, which is all that older drivers have, is a mean over the last second.
  [[nodiscard]] std::optional<double> power_w() const {
    if (const auto milliwatts = nvml_->field(gpu_, nvml::instant_power_field)) {
      return in_units(milliwatts, 1e-3);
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
  XidCount xids_;
  // These take milliseconds to read, and are the board's own.
  std::optional<double> clock_limit_hz_ =
      read(1e6, "nvmlDeviceGetMaxClockInfo", nvml::multiprocessor_clock);
  std::optional<double> memory_clock_limit_hz_ =
      read(1e6, "nvmlDeviceGetMaxClockInfo", nvml::memory_clock);
};

// An NVIDIA GPU of which NVML tells nothing.
class MuteGpu final : public Sensors {
 public:
  explicit MuteGpu(int status) : status_(status) {}

  void read_health(v1::HealthCounters& counters) override {
    counters.set_lost(status_ == nvml::gpu_is_lost);
    counters.set_unreadable_reason(reason());
  }
  Settings settings() override { return {.texts = {{"sensors", "unreadable: " + reason()}}}; }

 private:
  [[nodiscard]] std::string reason() const {
    if (status_ == nvml::gpu_is_lost) {
      return "the driver has lost the GPU";
    }
    return status_ == nvml::no_such_function ? "libnvidia-ml.so.1 is not installed"
                                             : fmt::format("NVML gives error {}", status_);
  }

  int status_;
};

std::optional<Nvml::Handle> find_slice(const Nvml& nvml, Nvml::Handle gpu,
                                       const std::string& uuid) {
  const unsigned count = nvml.query<unsigned>("nvmlDeviceGetMaxMigDeviceCount", gpu).value_or(0);
  for (unsigned index = 0; index < count; ++index) {
    const auto slice = nvml.query<Nvml::Handle>("nvmlDeviceGetMigDeviceHandleByIndex", gpu, index);
    if (slice && nvml.text("nvmlDeviceGetUUID", *slice) == uuid) {
      return slice;
    }
  }
  return nvml.query<Nvml::Handle>("nvmlDeviceGetHandleByUUID", uuid.c_str());
}

}  // namespace

std::unique_ptr<Sensors> nvidia_sensors(std::shared_ptr<const Nvml> nvml, const GpuIdentity& gpu,
                                        const Roots& roots) {
  const bool is_slice = !gpu.parent_uuid.empty();
  const std::string uuid = "GPU-" + (is_slice ? gpu.parent_uuid : gpu.uuid);
  // By address first: the look-up by UUID fails for every GPU once one has fallen off the bus.
  Nvml::Handle whole = nullptr;
  const int status =
      nvml->status_of("nvmlDeviceGetHandleByPciBusId_v2", gpu.pci_address.c_str(), &whole);
  if (status != 0 && !nvml->call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &whole)) {
    const bool is_nvidias =
        status == nvml::gpu_is_lost ||
        first_line_of(roots.sys / "bus/pci/devices" / gpu.pci_address / "vendor") == "0x10de";
    return is_nvidias ? std::make_unique<MuteGpu>(status) : nullptr;
  }
  const auto part = is_slice ? find_slice(*nvml, whole, "MIG-" + gpu.uuid) : whole;
  if (!part) {
    return std::make_unique<MuteGpu>(nvml::not_found);
  }
  return std::make_unique<NvidiaSensors>(std::move(nvml), whole, *part, gpu.pci_address, roots);
}

}  // namespace benchd::sensors
