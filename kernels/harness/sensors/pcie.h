#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace benchd::v1 {
class HealthCounters;
}

namespace benchd::sensors {

struct PcieMode {
  int generation;
  int width;

  bool operator==(const PcieMode&) const = default;
};

struct PcieLink {
  PcieMode current;
  // The most that both the device and the port above it can do.
  PcieMode possible;

  [[nodiscard]] bool is_degraded() const {
    return current.generation < possible.generation || current.width < possible.width;
  }
};

// From a device's folder in sysfs; nothing if it shows no link. An idle GPU slows its link down,
// so read it while the device is in use.
std::optional<PcieLink> read_pcie_link(const std::filesystem::path& device_folder);

// What the kernel's Advanced Error Reporting has counted since the boot, where it is in charge.
void read_pcie_errors(const std::filesystem::path& device_folder, v1::HealthCounters& counters);

// The whole address of an AMD device whose driver leaves out the domain; `place` is "c1:00.0".
// Empty unless there is just one. `devices` is sysfs's folder of PCI devices.
std::string find_amd_pci_address(const std::filesystem::path& devices, const std::string& place);

}  // namespace benchd::sensors
