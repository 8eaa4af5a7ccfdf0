// Forces every kernel of `tuned`, whole and split, where a worker would run only the fastest.

#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

#include <set>

#include "kernels/workloads/gemm/cuda_tuned.h"
#include "kernels/workloads/gemm/reference.h"
#include "kernels/workloads/gemm/validation.h"

namespace benchd::gemm {
namespace {

// A and B on the GPU, and what their product must be.
class ForcedProduct {
 public:
  ForcedProduct(cuda::Device& device, const Problem& problem)
      : device_(device),
        problem_(problem),
        reference_(problem_, 1),
        a_(device.allocate<std::byte>(readable_bytes(problem.a_bytes()))),
        b_(device.allocate<std::byte>(readable_bytes(problem.b_bytes()))) {
    std::vector<std::byte> values(problem.b_bytes());
    reference_.generate_b(values);
    b_.upload(values);
    values.resize(problem.a_bytes());
    reference_.generate_a(values);
    a_.upload(values);
  }

  void expect_right_and_repeatable(const CudaPath& path) const {
    const auto [m, n, k] = problem_.shape;
    SCOPED_TRACE(fmt::format("{} x {} x {} by {}", m, n, k, path.name()));
    const std::vector<std::byte> c = multiply(path);
    EXPECT_LE(reference_.relative_error(c), tolerance(problem_));
    EXPECT_LE(reference_.segment_error(c), segment_tolerance);
    EXPECT_TRUE(multiply(path) == c);
  }

 private:
  // Into new memory, which has every bit set and no room to spare.
  [[nodiscard]] std::vector<std::byte> multiply(const CudaPath& path) const {
    const auto c = device_.allocate<std::byte>(problem_.c_bytes());
    const CudaWorkspace workspace(device_, problem_, {a_.data(), b_.data(), c.data()}, {path});
    // Two in a row, since one's kernels may start before the other's have ended.
    device_.time([launch = workspace.bind(path)] {
      launch();
      launch();
    });
    return c.download(c.size());
  }

  cuda::Device& device_;
  Problem problem_;
  Reference reference_;
  cuda::Buffer<std::byte> a_;
  cuda::Buffer<std::byte> b_;
};

void expect_every_path_right(Precision precision) {
  cuda::Device device(0);
  if (all_kernels(precision).empty()) {
    GTEST_SKIP() << "skipped: this GPU, or its code, lacks the instructions";
  }
  std::set<const void*> forced;
  // Several tiles of any size, aligned and not; a deep product; ones shorter than any slice.
  std::vector<Shape> shapes{
      {261, 272, 304}, {259, 263, 277}, {5, 3, 10001}, {3, 1100, 4}, {1100, 7, 1}};
  if (Problem{.precision = precision}.is_narrow()) {
    // So many tiles that the blocks which stay take several.
    shapes.push_back({70001, 16, 144});
  }
  for (const Shape& shape : shapes) {
    const ForcedProduct product(device, {shape, precision});
    for (const CudaKernel& kernel : usable_kernels(device.properties(), {shape, precision})) {
      forced.insert(kernel.function);
      product.expect_right_and_repeatable(divide(kernel, shape, 0, 1));
      product.expect_right_and_repeatable(divide(kernel, shape, 3, 2));
      product.expect_right_and_repeatable(divide(kernel, shape, 100, 301));
    }
  }
  for (const CudaAlternatives& alternatives : all_kernels(precision)) {
    for (const CudaKernel& kernel : alternatives) {
      EXPECT_TRUE(forced.contains(kernel.function) ||
                  kernel.shared_bytes > device.properties().sharedMemPerBlockOptin)
          << kernel.kind << " " << kernel.rows << "x" << kernel.columns << " never ran";
    }
  }
}

using GemmPathConformance = test::Conformance;

TEST_P(GemmPathConformance, EveryKernelIsRightAndRepeatsInFp32) {
  expect_every_path_right(Precision::fp32);
}

TEST_P(GemmPathConformance, EveryKernelIsRightAndRepeatsInFp64) {
  expect_every_path_right(Precision::fp64);
}

TEST_P(GemmPathConformance, EveryKernelIsRightAndRepeatsInTf32) {
  expect_every_path_right(Precision::tf32);
}

TEST_P(GemmPathConformance, EveryKernelIsRightAndRepeatsInFp16) {
  expect_every_path_right(Precision::fp16);
}

TEST_P(GemmPathConformance, EveryKernelIsRightAndRepeatsInBf16) {
  expect_every_path_right(Precision::bf16);
}

TEST_P(GemmPathConformance, EveryKernelIsRightAndRepeatsInFp8) {
  expect_every_path_right(Precision::fp8);
}

TEST_P(GemmPathConformance, EveryKernelIsRightAndRepeatsInInt8) {
  expect_every_path_right(Precision::int8);
}

// C has tiles enough for any GPU, so speed alone would not split k.
TEST_P(GemmPathConformance, NoSumOnTheMatrixUnitsGrowsSoLongThatCuttingOffSpoilsIt) {
  const cuda::Device device(0);
  const Problem problem{{8192, 8192, 600'000}, Precision::fp16};
  if (all_kernels(problem.precision).empty()) {
    GTEST_SKIP() << "skipped: this GPU, or its code, lacks the instructions";
  }
  for (const CudaPath& path : promising_paths(device.properties(), problem)) {
    EXPECT_EQ(path.division.whole_tiles, 0) << path.name();
    EXPECT_LE(path.division.part_depth, 1 << 18) << path.name();
    EXPECT_LE(path.division.partial_sums() * sizeof(float), cuda_scratch_bytes(problem));
  }
}

// Or a launch that wrote nothing would pass on what the trial had left.
TEST_P(GemmPathConformance, TheTrialLeavesNoNumberInC) {
  cuda::Device device(0);
  const Shape shape{70, 90, 5000};
  const auto a = device.allocate<float>(shape.m * shape.k);
  const auto b = device.allocate<float>(shape.k * shape.n);
  const auto c = device.allocate<float>(shape.m * shape.n);
  bind_cuda_tuned(device, {shape, Precision::fp32}, {a.data(), b.data(), c.data()});
  EXPECT_THAT(c.download(c.size()), testing::Each(testing::IsNan()));
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(GemmPathConformance);
INSTANTIATE_TEST_SUITE_P(, GemmPathConformance, test::places({test::cuda_gpu}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::gemm
