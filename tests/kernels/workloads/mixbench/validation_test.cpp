#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "kernels/workloads/mixbench/workload.h"
#include "tests/kernels/fake_run.h"

namespace benchd::mixbench {
namespace {

// What a kernel leaves out.
struct Fault {
  std::uint32_t iterations = 0;
  // The index of an element.
  std::optional<std::size_t> element;
  std::optional<std::size_t> iteration_of_element;
};

// The problem in fp32, written out element by element.
class PlainMixer final : public Mixer {
 public:
  PlainMixer(test::FakeDevice& device, const Contents& contents, Fault fault)
      : device_(device), contents_(contents), fault_(fault) {}

  void aim(const Traversal& traversal) override { traversal_ = traversal; }
  void launch() override { device_.now_s += 10; }
  harness::Region partials() override { return {}; }

  std::vector<std::uint32_t> partial_checksums() override {
    constexpr std::size_t columns = row_bytes / sizeof(float);
    std::vector<std::uint32_t> words;
    for (std::size_t i = 0; i < traversal_.tiles * columns; ++i) {
      const std::size_t top = i / columns * columns * tile_rows + i % columns;
      words.push_back(std::bit_cast<std::uint32_t>(
          (iterated(top) + iterated(top + columns)) +
          (iterated(top + 2 * columns) + iterated(top + 3 * columns))));
    }
    return words;
  }

 private:
  [[nodiscard]] float iterated(std::size_t index) const {
    auto value = std::bit_cast<float>(contents_.pattern[index % contents_.pattern.size()]);
    const std::uint32_t skipped =
        fault_.iterations + (fault_.iteration_of_element == index ? 1 : 0);
    for (std::uint32_t done = skipped; done < traversal_.iterations; ++done) {
      value = std::fma(value, value, static_cast<float>(real_addend));
    }
    return fault_.element == index ? 0 : value;
  }

  test::FakeDevice& device_;
  Contents contents_;
  Fault fault_;
  Traversal traversal_{};
};

// The buffer holds the pattern once and a little more.
v1::Result mix_with(const Fault& fault, const std::string& iterations) {
  test::FakeDevice device;
  const auto workload =
      make_workload({{{.name = "fake"}, [&](harness::Device&, const Contents& contents) {
                        return std::make_unique<PlainMixer>(device, contents, fault);
                      }}});
  return test::run_on_fake_device(*workload, device,
                                  {{"precision", "fp32"},
                                   {"buffer-size", "32768"},
                                   {"iterations", iterations},
                                   {"cache", "cold"}});
}

TEST(MixbenchValidation, ASoundKernelIsCreditedWithEveryOperationAndByte) {
  const v1::Result result = mix_with({}, "100");
  ASSERT_EQ(result.status(), v1::RESULT_STATUS_OK) << result.error();
  EXPECT_DOUBLE_EQ(result.metrics().at("flops_per_s"), 8192 * 201 / 10.0);
  EXPECT_DOUBLE_EQ(result.metrics().at("bytes_per_s"), 32768 / 10.0);
  EXPECT_DOUBLE_EQ(result.metrics().at("flops_per_byte"), 201 / 4.0);
  EXPECT_FALSE(result.work().probes_ceilings()) << "the buffer is too small";
}

TEST(MixbenchValidation, AKernelThatSkipsIterationsIsInvalidAndHasNoRates) {
  for (const std::uint32_t skipped : {1, 2, 512, 1024}) {
    const v1::Result result = mix_with({.iterations = skipped}, "1024");
    EXPECT_EQ(result.status(), v1::RESULT_STATUS_INVALID) << skipped;
    EXPECT_TRUE(result.metrics().empty());
    EXPECT_FALSE(result.has_work());
  }
}

TEST(MixbenchValidation, OneSkippedElementOrOneSkippedIterationOfOneElementIsInvalid) {
  for (const std::size_t index : {0, 4321, 8191}) {
    EXPECT_EQ(mix_with({.element = index}, "0").status(), v1::RESULT_STATUS_INVALID);
    EXPECT_EQ(mix_with({.element = index}, "64").status(), v1::RESULT_STATUS_INVALID);
    EXPECT_EQ(mix_with({.iteration_of_element = index}, "64").status(), v1::RESULT_STATUS_INVALID);
  }
}

}  // namespace
}  // namespace benchd::mixbench
