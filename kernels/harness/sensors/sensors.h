#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "benchd/v1/device.pb.h"
#include "kernels/harness/sensors/pcie.h"

// What a device says about itself while it works. Whatever cannot be read is absent.
namespace benchd::sensors {

// The values of Telemetry.throttle_reasons.
namespace throttle {
inline constexpr const char* power_cap = "power_cap";
inline constexpr const char* hardware_slowdown = "hardware_slowdown";
// The driver holds a GPU at its target temperature, as it does at its power cap.
inline constexpr const char* thermal_regulation = "thermal_regulation";
inline constexpr const char* thermal = "thermal";
inline constexpr const char* cpu_quota = "cpu_quota";
inline constexpr const char* power_brake = "power_brake";
}  // namespace throttle

// The state at one moment.
struct Gauges {
  std::optional<double> clock_hz;
  std::optional<double> memory_clock_hz;
  std::optional<double> temperature_c;
  std::optional<double> power_w;
  std::set<std::string> throttle_reasons;
};

// These only grow, so two readings tell what happened between them.
struct Counters {
  std::optional<double> energy_j;
  std::optional<std::uint64_t> corrected_errors;
  std::optional<std::uint64_t> uncorrected_errors;
  // For how long heat has held the clock down.
  std::optional<double> thermal_s;
  std::optional<std::uint64_t> quota_throttled_periods;
  // By reason.
  std::map<std::string, std::uint64_t> throttle_events;
};

// What limits the device, and may differ from one day to the next.
struct Settings {
  std::optional<double> power_limit_w;
  std::optional<double> clock_limit_hz;
  std::optional<double> memory_clock_limit_hz;
  std::optional<double> application_clock_hz;
  std::optional<std::uint64_t> lifetime_uncorrected_errors;
  std::optional<PcieLink> link;
  std::optional<double> quota_cpus;
  // By their names in a result's environment.
  std::map<std::string, std::string> texts;
};

// One device's. One thread at a time may use it.
class Sensors {
 public:
  Sensors() = default;
  Sensors(const Sensors&) = delete;
  Sensors& operator=(const Sensors&) = delete;
  virtual ~Sensors() = default;

  virtual Gauges gauges() { return {}; }
  virtual Counters counters() { return {}; }
  virtual Settings settings() { return {}; }
  // Sets those that it can read.
  virtual void read_health(v1::HealthCounters& /*counters*/) {}
  // From now on `read_health` has the faults too that a driver tells only to those who listen.
  virtual void watch_events() {}
  // Those that can compute on the device, this one included once it has opened it.
  virtual std::optional<unsigned> processes() { return std::nullopt; }
  // Of the last second or less, from 0 to 1, whoever caused it.
  virtual std::optional<double> utilisation() { return std::nullopt; }
  // Below this the steps of the energy counter are too large a part of the window.
  [[nodiscard]] virtual double shortest_energy_window_s() const { return 1; }
};

// Where the kernel's files are.
struct Roots {
  std::filesystem::path sys = "/sys";
  std::filesystem::path proc = "/proc";
  std::filesystem::path kernel_log = "/dev/kmsg";
};

struct GpuIdentity {
  std::string uuid;
  // Set for a MIG slice.
  std::string parent_uuid;
  std::string pci_address;
};

class Nvml;

// Null unless it is NVIDIA's. If NVML does not answer, its settings and its counters say why.
std::unique_ptr<Sensors> nvidia_sensors(std::shared_ptr<const Nvml> nvml, const GpuIdentity& gpu,
                                        const Roots& roots);
// For AMD's and Intel's GPUs, whose drivers publish their sensors in sysfs.
std::unique_ptr<Sensors> hwmon_gpu_sensors(const GpuIdentity& gpu, const Roots& roots);
// Whichever of the two knows it.
std::unique_ptr<Sensors> gpu_sensors(const GpuIdentity& gpu, const Roots& roots);
// `cpu` is a logical CPU that every case uses. Temperature and power are of all packages.
std::unique_ptr<Sensors> cpu_sensors(unsigned cpu, const Roots& roots);

// With the time. Nothing if none can be read.
std::optional<v1::HealthCounters> health_of(Sensors& sensors);

// The settings under their names in a result's environment.
std::map<std::string, std::string> environment_of(const Settings& settings);

}  // namespace benchd::sensors
