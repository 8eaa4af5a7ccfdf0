#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "kernels/sensors/pcie.h"
#include "kernels/transfer/workload.h"
#include "tests/kernels/conformance.h"
#include "tests/kernels/mixbench/fake_run.h"

namespace benchd::transfer {
namespace {

class TransferConformance : public test::Conformance {};

TEST_P(TransferConformance, CopiesBothWaysFromBothKindsOfMemoryAndLaunches) {
  const auto outcomes =
      run_all_variants("transfer", {{{{"buffer-size", "1000003"}, {"max-time", "0"}}}});
  ASSERT_EQ(outcomes.size(), 5);
  for (const auto& [result, artifacts] : outcomes) {
    SCOPED_TRACE(test::label(result));
    EXPECT_EQ(result.metrics().at("latency_s"), result.timing().median_s());
    EXPECT_EQ(result.metrics().contains("bytes_per_s"),
              result.params().at("operation") != "launch");
  }
}

INSTANTIATE_TEST_SUITE_P(On, TransferConformance,
                         testing::Values(test::opencl_cpu, test::opencl_gpu, test::cuda_gpu),
                         testing::PrintToStringParamName());

// Does everything in the host's memory, except that it botches one operation.
class FaultyLink final : public Link {
 public:
  FaultyLink(test::FakeDevice& device, std::size_t bytes, std::string botched)
      : device_(device), buffer_(bytes, std::byte{0xff}), botched_(std::move(botched)) {}

  std::span<std::byte> pin() override { return pinned_ = buffer_; }
  void upload(std::span<const std::byte> from) override { copy(from, buffer_, "host-to-device"); }
  void download(std::span<std::byte> to) override { copy(buffer_, to, "device-to-host"); }
  void increment() override {
    std::uint32_t counter = 0;
    const auto bytes = std::as_writable_bytes(std::span(&counter, 1));
    copy(buffer_, bytes, "read");
    counter += botched_ == "launch" ? 0 : 1;
    copy(bytes, buffer_, "write");
  }

 private:
  void copy(std::span<const std::byte> from, std::span<std::byte> to, const char* operation) {
    std::ranges::copy(from.first(from.size() - (botched_ == operation ? 1 : 0)), to.begin());
    device_.now_s += 10;
  }

  test::FakeDevice& device_;
  std::vector<std::byte> buffer_;
  std::vector<std::byte> pinned_;
  std::string botched_;
};

v1::ResultStatus transfer_status(const std::string& operation, const std::string& botched) {
  test::FakeDevice device;
  const auto workload =
      make_workload({{{.name = "fake"}, [&](harness::Device&, std::size_t bytes) {
                        return std::make_unique<FaultyLink>(device, bytes, botched);
                      }}});
  harness::Parameters::Values params{{"operation", operation}};
  if (operation != "launch") {
    params.insert({{"host-memory", "pinned"}, {"buffer-size", "1001"}});
  }
  return test::run_on_fake_device(*workload, device, params).status();
}

TEST(TransferValidation, ALostByteOrALostLaunchIsInvalid) {
  for (const char* operation : {"host-to-device", "device-to-host", "launch"}) {
    EXPECT_EQ(transfer_status(operation, ""), v1::RESULT_STATUS_OK) << operation;
    EXPECT_EQ(transfer_status(operation, operation), v1::RESULT_STATUS_INVALID) << operation;
  }
}

using sensors::PcieLink;
using sensors::PcieMode;
using sensors::read_pcie_link;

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

TEST_F(Pcie, AnIntegratedDeviceHasNoLink) {
  EXPECT_FALSE(read_pcie_link(card));
  write(card / "max", "Unknown", 255);
  write(card / "current", "Unknown", 0);
  EXPECT_FALSE(read_pcie_link(card));
}

}  // namespace
}  // namespace benchd::transfer
