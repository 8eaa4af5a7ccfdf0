#include "kernels/harness/sensors/pcie.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <string>
#include <vector>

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

}  // namespace

std::optional<PcieLink> read_pcie_link(const std::filesystem::path& device_folder) {
  const auto current = read_mode(device_folder, "current");
  const auto device = read_mode(device_folder, "max");
  if (!current || !device) {
    return std::nullopt;
  }
  const PcieMode port = read_mode(device_folder / "..", "max").value_or(*device);
  return PcieLink{.current = *current,
                  .possible = {.generation = std::min(device->generation, port.generation),
                               .width = std::min(device->width, port.width)}};
}

std::string find_amd_pci_address(const std::filesystem::path& devices, const std::string& place) {
  std::vector<std::filesystem::path> found = entries_of(devices, "");
  std::erase_if(found, [&](const std::filesystem::path& device) {
    return !device.native().ends_with(":" + place) || first_line_of(device / "vendor") != "0x1002";
  });
  return found.size() == 1 ? found.front().filename() : "";
}

}  // namespace benchd::sensors
