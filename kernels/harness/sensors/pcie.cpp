#include "kernels/harness/sensors/pcie.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <string>
#include <vector>

#include "benchd/v1/device.pb.h"
#include "kernels/harness/sensors/system_files.h"

namespace benchd::sensors {
namespace {

// The files hold "16.0 GT/s PCIe" and "16", or "Unknown" and "0" or "255".
std::optional<PcieMode> read_mode(const std::filesystem::path& folder, const std::string& prefix) {
  constexpr std::array gigatransfers_by_generation{2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};
  constexpr int widest = 32;
  double speed = 0;
  int width = 0;
  std::ifstream(folder / (prefix + "_link_speed")) >> speed;
  std::ifstream(folder / (prefix + "_link_width")) >> width;
  const auto generation = std::ranges::count_if(gigatransfers_by_generation,
                                                [&](double rate) { return rate <= speed; });
  if (generation == 0 || width < 1 || width > widest) {
    return std::nullopt;
  }
  return PcieMode{.generation = static_cast<int>(generation), .width = width};
}

// An AMD card has switches of its own between its slot and its GPU. Those of AMD's CPUs have
// another vendor's number.
std::filesystem::path in_slot(std::filesystem::path folder) {
  while (first_line_of(folder / "../vendor") == "0x1002") {
    folder /= "..";
  }
  return folder;
}

}  // namespace

std::optional<PcieLink> read_pcie_link(const std::filesystem::path& device_folder) {
  const std::filesystem::path card = in_slot(device_folder);
  const auto current = read_mode(card, "current");
  const auto device = read_mode(card, "max");
  if (!current || !device) {
    return std::nullopt;
  }
  const PcieMode port = read_mode(card / "..", "max").value_or(*device);
  return PcieLink{.current = *current,
                  .possible = {.generation = std::min(device->generation, port.generation),
                               .width = std::min(device->width, port.width)}};
}

void read_pcie_errors(const std::filesystem::path& device_folder, v1::HealthCounters& counters) {
  const std::filesystem::path card = in_slot(device_folder);
  if (const auto corrected = count_in(card / "aer_dev_correctable", "TOTAL_ERR_COR")) {
    counters.set_pcie_corrected_errors(*corrected);
  }
  if (const auto fatal = count_in(card / "aer_dev_fatal", "TOTAL_ERR_FATAL")) {
    counters.set_pcie_uncorrected_errors(
        *fatal + count_in(card / "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL").value_or(0));
  }
}

std::string find_amd_pci_address(const std::filesystem::path& devices, const std::string& place) {
  std::vector<std::filesystem::path> found = entries_of(devices, "");
  std::erase_if(found, [&](const std::filesystem::path& device) {
    return !device.native().ends_with(":" + place) || first_line_of(device / "vendor") != "0x1002";
  });
  return found.size() == 1 ? found.front().filename() : "";
}

}  // namespace benchd::sensors
