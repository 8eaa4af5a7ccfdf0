#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "kernels/workloads/tensor/reference.h"
#include "kernels/workloads/tensor/workload.h"
#include "tests/kernels/fake_run.h"

namespace benchd::tensor {
namespace {

enum class Fault : std::uint8_t { none, lost_instruction, lost_round, one_bit_in_one_team };

// Matrix units in software, which sum in the format's own type.
class FaultyEngine final : public Engine {
 public:
  FaultyEngine(test::FakeDevice& device, const Shape& shape, Fault fault)
      : device_(device),
        shape_(shape),
        fault_(fault),
        written_{std::vector<std::uint32_t>(shape.sum_words()),
                 std::vector<std::uint32_t>(shape.teams)} {}

  [[nodiscard]] const Shape& shape() const override { return shape_; }
  void load(std::span<const std::byte> a, std::span<const std::byte> /*b*/) override {
    EXPECT_TRUE(std::ranges::equal(a, operands_.a.stored));
  }
  void launch() override {
    device_.now_s += 10;
    with_matrix_format(shape_.format,
                       [&](auto format) { multiply<MatrixSum<decltype(format)::value>>(); });
    const std::uint32_t round = std::reduce(written_.sums.begin(), written_.sums.end());
    std::ranges::fill(written_.checksums, shape_.rounds * round);
    written_.checksums.back() -= fault_ == Fault::lost_round ? round : 0;
    written_.checksums.back() += fault_ == Fault::one_bit_in_one_team ? 1 : 0;
  }
  Written read() override { return written_; }
  harness::Region sums() override { return {written_.sums.data(), 4 * written_.sums.size()}; }
  harness::Region checksums() override { return {written_.checksums.data(), 4 * shape_.teams}; }

 private:
  template <typename Sum>
  void multiply() {
    const std::size_t length = shape_.slice_length();
    std::vector<Sum> all(shape_.rows * shape_.columns);
    for (std::size_t step = fault_ == Fault::lost_instruction ? 1 : 0; step < shape_.steps();
         ++step) {
      for (std::size_t i = 0; i < all.size(); ++i) {
        const std::size_t a = i / shape_.columns * shape_.slices + step % shape_.slices;
        const std::size_t b =
            i % shape_.columns * shape_.slices + step / shape_.slices % shape_.slices;
        const double* row = &operands_.a.values[a * length];
        all[i] += static_cast<Sum>(
            std::inner_product(row, row + length, &operands_.b.values[b * length], 0.0));
      }
    }
    std::memcpy(written_.sums.data(), all.data(), all.size() * sizeof(Sum));
  }

  test::FakeDevice& device_;
  Shape shape_;
  Fault fault_;
  Operands operands_ = make_operands(shape_, 1);
  Written written_;
};

v1::Result run_faulty(const Shape& shape, Fault fault) {
  test::FakeDevice device;
  const auto workload =
      make_workload({{{.name = "fake"}, [&](harness::Device&, MatrixFormat) {
                        return std::make_unique<FaultyEngine>(device, shape, fault);
                      }}});
  return test::run_on_fake_device(*workload, device, {{"precision", info_of(shape.format).name}});
}

TEST(TensorValidation, OneLostInstructionOrRoundOrOneWrongBitIsInvalid) {
  // Those of AMX, which has the longest round, and of mma.sync.
  std::vector<Shape> shapes{{MatrixFormat::bf16, "", 32, 32, 64, 1, 512, 3, 2, 1}};
  for (const MatrixFormatInfo& info : matrix_formats) {
    shapes.push_back(
        {info.format, "", 32, 32, 32, 4, info.format == MatrixFormat::fp8 ? 1U : 16U, 3, 2, 1});
  }
  for (const Shape& shape : shapes) {
    SCOPED_TRACE(info_of(shape.format).name);
    EXPECT_EQ(run_faulty(shape, Fault::none).error(), "");
    EXPECT_THAT(run_faulty(shape, Fault::lost_instruction).error(),
                testing::HasSubstr("sums is off"));
    for (const Fault fault : {Fault::lost_round, Fault::one_bit_in_one_team}) {
      EXPECT_THAT(run_faulty(shape, fault).error(),
                  testing::HasSubstr("wrong_checksums is off by 1"));
    }
  }
}

TEST(TensorValidation, TheRateCountsEveryTeamsMultiplyAddsTwice) {
  const v1::Result result =
      run_faulty({MatrixFormat::fp16, "", 16, 8, 32, 4, 1, 3, 5, 1}, Fault::none);
  EXPECT_EQ(result.metrics().at("flops_per_s"), 2.0 * 16 * 8 * 16 * 16 * 3 * 5 / 10);
}

TEST(MatrixFormats, ElementsAreStoredAsTheirStandardsSay) {
  const auto stored = [](MatrixFormat format, double value) {
    std::uint64_t bits = 0;
    const double kept = store_element(format, value, reinterpret_cast<std::byte*>(&bits));
    return std::pair(bits, kept);
  };
  using testing::Pair;
  EXPECT_THAT(stored(MatrixFormat::fp64, -0.1), Pair(0xbfb999999999999a, -0.1));
  EXPECT_THAT(stored(MatrixFormat::tf32, 0.7), Pair(0x3f332000, 0.69970703125));
  EXPECT_THAT(stored(MatrixFormat::fp16, -0.7), Pair(0xb999, -0.69970703125));
  EXPECT_THAT(stored(MatrixFormat::bf16, 0.7), Pair(0x3f33, 0.69921875));
  EXPECT_THAT(stored(MatrixFormat::fp8, -0.7), Pair(0xb3, -0.6875));
  EXPECT_THAT(stored(MatrixFormat::fp8, 0.01), Pair(0, 0));
  EXPECT_THAT(stored(MatrixFormat::int8, -127.9), Pair(0x81, -127));
}

}  // namespace
}  // namespace benchd::tensor
