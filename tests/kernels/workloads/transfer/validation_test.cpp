#include <gmock/gmock.h>

#include <algorithm>

#include "kernels/workloads/transfer/workload.h"
#include "tests/kernels/fake_run.h"

namespace benchd::transfer {
namespace {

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
  harness::Region buffer() override { return {buffer_.data(), buffer_.size()}; }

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

}  // namespace
}  // namespace benchd::transfer
