#include "kernels/harness/sensors/pcie.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace benchd::sensors {
namespace {

class Pcie : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(card); }
  void TearDown() override { std::filesystem::remove_all(port); }

  static void write(const std::filesystem::path& prefix, const char* speed, int width) {
    std::ofstream(prefix.string() + "_link_speed") << speed << '\n';
    std::ofstream(prefix.string() + "_link_width") << width << '\n';
  }
  [[nodiscard]] PcieLink link() const { return read_pcie_link(card).value_or(PcieLink{}); }

  std::filesystem::path port = testing::TempDir() + "benchd-pcie-" + std::to_string(getpid());
  std::filesystem::path card = port / "0000:3b:00.0";
};

TEST_F(Pcie, ALinkIsDegradedWhenBothOfItsEndsCouldDoMore) {
  write(card / "max", "32.0 GT/s PCIe", 16);
  write(card / "current", "16.0 GT/s PCIe", 16);
  EXPECT_EQ(link().current, (PcieMode{4, 16}));
  EXPECT_TRUE(link().is_degraded());

  write(port / "max", "16.0 GT/s PCIe", 16);
  EXPECT_EQ(link().possible, (PcieMode{4, 16}));
  EXPECT_FALSE(link().is_degraded());

  write(card / "current", "16.0 GT/s PCIe", 4);
  EXPECT_TRUE(link().is_degraded());
}

TEST_F(Pcie, AnAmdCardsLinkIsTheOneAboveItsOwnSwitches) {
  const std::filesystem::path gpu = card / "0000:3c:00.0/0000:3d:00.0";
  std::filesystem::create_directories(gpu);
  for (const std::filesystem::path& inside : {card, gpu.parent_path(), gpu}) {
    std::ofstream(inside / "vendor") << "0x1002\n";
    write(inside / "max", "16.0 GT/s PCIe", 16);
    write(inside / "current", "16.0 GT/s PCIe", inside == card ? 4 : 16);
  }
  std::ofstream(port / "vendor") << "0x1022\n";
  write(port / "max", "8.0 GT/s PCIe", 16);
  const PcieLink slot = read_pcie_link(gpu).value_or(PcieLink{});
  EXPECT_EQ(slot.current.width, 4);
  EXPECT_EQ(slot.possible, (PcieMode{3, 16}));
}

TEST_F(Pcie, AnIntegratedDeviceHasNoLink) {
  EXPECT_FALSE(read_pcie_link(card));
  write(card / "max", "Unknown", 255);
  write(card / "current", "Unknown", 0);
  EXPECT_FALSE(read_pcie_link(card));
}

}  // namespace
}  // namespace benchd::sensors
