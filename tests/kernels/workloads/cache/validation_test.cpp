#include <gmock/gmock.h>

#include "kernels/workloads/cache/reference.h"
#include "kernels/workloads/cache/workload.h"
#include "tests/kernels/fake_run.h"

namespace benchd::cache {
namespace {

// Plain loops, which leave out the last `lost` vectors or loads.
class FaultyProbe final : public Probe {
 public:
  FaultyProbe(test::FakeDevice& device, const Contents& contents, std::uint32_t lost)
      : device_(device), words_(contents.bytes / 4), lost_(lost) {
    for (std::size_t i = 0; i * contents.stride < words_.size(); ++i) {
      words_[i * contents.stride] = contents.values[i % contents.values.size()];
    }
  }

  [[nodiscard]] const Reading& reading() const override { return reading_; }
  void read() override {
    device_.now_s += 10;
    checksum_ = 0;
    for (const std::uint32_t first : {0, 1024, 1096}) {
      for (std::uint32_t word = 0; word < 4 * (reading_.count - (first == 0 ? lost_ : 0)); ++word) {
        checksum_ += words_.at(4 * first + word % (4 * reading_.window));
      }
    }
  }
  void chase(const Chase& chase) override {
    device_.now_s += 10;
    checksum_ = chase.checksum;
    for (std::uint32_t load = lost_, place = chase.start; load < chase.loads; ++load) {
      checksum_ += place = words_.at(place);
    }
  }
  std::vector<std::uint32_t> checksums() override { return {checksum_}; }
  harness::Region output() override { return {&checksum_, sizeof(checksum_)}; }

 private:
  test::FakeDevice& device_;
  std::vector<std::uint32_t> words_;
  std::uint32_t lost_;
  Reading reading_{.readers = 3, .buffer = 4096, .window = 3000, .spacing = 1024, .count = 10000};
  std::uint32_t checksum_ = 0;
};

v1::Result run_losing(const std::string& kind, std::uint32_t lost) {
  test::FakeDevice device;
  const auto workload =
      make_workload({{{.name = "fake"}, [&](harness::Device&, const Contents& contents) {
                        return std::make_unique<FaultyProbe>(device, contents, lost);
                      }}});
  return test::run_on_fake_device(*workload, device, {{"kind", kind}, {"bytes", "65536"}});
}

TEST(CacheValidation, OneLostLoadOrOneLostPassIsInvalid) {
  EXPECT_EQ(run_losing("bandwidth", 0).metrics().at("bytes_per_s"), 3 * 10000 * 16 / 10);
  EXPECT_EQ(run_losing("latency", 0).metrics().at("latency_s"), 10.0 / (129 * 512));
  for (const auto& [kind, lost] :
       {std::pair("bandwidth", 1), {"bandwidth", 3000}, {"latency", 1}, {"latency", 512}}) {
    EXPECT_EQ(run_losing(kind, lost).status(), v1::RESULT_STATUS_INVALID) << kind << lost;
  }
}

TEST(CacheProblem, TheChaseVisitsEveryLineOnceAndSeldomTheNextOne) {
  Cycle cycle(1000, 16, 7);
  std::set<std::uint32_t> seen;
  int neighbours = 0;
  std::uint32_t place = cycle.next_chase(160).start;
  for (int load = 0; load < 1000; ++load) {
    if (load == 160) {
      EXPECT_EQ(cycle.next_chase(16).start, place);
    }
    seen.insert(place);
    neighbours += cycle.links().at(place / 16) == place + 16 ? 1 : 0;
    place = cycle.links().at(place / 16);
  }
  EXPECT_EQ(seen.size(), 1000);
  EXPECT_LT(neighbours, 10);
}

TEST(CacheProblem, TheWindowsCoverTheBufferAndEachIsReadWhole) {
  for (const std::size_t bytes : {4096UL, 4608UL, 1234432UL, 150'000'128UL, 1UL << 34U}) {
    for (const Reading& reading : {reading_on_cpu(bytes, 6), reading_on_gpu(bytes, 132, 8192)}) {
      EXPECT_EQ(reading.buffer * vector_bytes, bytes);
      EXPECT_LE(reading.spacing, reading.window);
      EXPECT_LE(reading.window, std::min(reading.buffer, reading.count));
      EXPECT_GE((reading.readers - 1) * reading.spacing + reading.window, reading.buffer);
    }
  }
}

}  // namespace
}  // namespace benchd::cache
