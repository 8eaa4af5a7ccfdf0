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
template <typename Real>
class ForcedProduct {
 public:
  ForcedProduct(cuda::Device& device, const Shape& shape)
      : device_(device),
        problem_{shape, std::is_same_v<Real, double> ? Precision::fp64 : Precision::fp32},
        reference_(problem_, 1),
        a_(device.allocate<Real>(shape.m * shape.k)),
        b_(device.allocate<Real>(shape.k * shape.n)) {
    std::vector<Real> values(b_.size());
    reference_.generate_b(std::as_writable_bytes(std::span(values)));
    b_.upload(values);
    values.resize(a_.size());
    reference_.generate_a(std::as_writable_bytes(std::span(values)));
    a_.upload(values);
  }

  void expect_right_and_repeatable(const CudaPath<Real>& path) const {
    const auto [m, n, k] = problem_.shape;
    SCOPED_TRACE(fmt::format("{} x {} x {} by {}", m, n, k, path.name()));
    const std::vector<Real> c = multiply(path);
    EXPECT_LE(reference_.relative_error(std::as_bytes(std::span(c))), tolerance(problem_));
    EXPECT_LE(reference_.segment_error(std::as_bytes(std::span(c))), segment_tolerance);
    EXPECT_TRUE(multiply(path) == c);
  }

 private:
  // Into new memory, which is full of NaNs and has no room to spare.
  [[nodiscard]] std::vector<Real> multiply(const CudaPath<Real>& path) const {
    const Shape& shape = problem_.shape;
    const auto c = device_.allocate<Real>(shape.m * shape.n);
    const auto sums =
        device_.allocate<Real>(std::max<std::size_t>(1, path.division.partial_sums()));
    CudaKernels<Real>::launch(
        path.kernel, {{shape, a_.data(), b_.data(), c.data()}, path.division, sums.data()});
    return c.download(c.size());
  }

  cuda::Device& device_;
  Problem problem_;
  Reference reference_;
  cuda::Buffer<Real> a_;
  cuda::Buffer<Real> b_;
};

template <typename Real>
void expect_every_path_right() {
  cuda::Device device(0);
  std::set<void (*)(DividedProduct<Real>)> forced;
  // Several tiles of any size, aligned and not; a deep product; ones shorter than any slice.
  for (const Shape& shape : std::initializer_list<Shape>{
           {261, 268, 300}, {259, 263, 277}, {5, 3, 10001}, {3, 1100, 4}, {1100, 7, 1}}) {
    const ForcedProduct<Real> product(device, shape);
    for (const auto& kernel : CudaPaths<Real>::kernels(device.properties(), shape)) {
      forced.insert(kernel.function);
      product.expect_right_and_repeatable(CudaPaths<Real>::divide(kernel, shape, 0, 1));
      product.expect_right_and_repeatable(CudaPaths<Real>::divide(kernel, shape, 3, 2));
      product.expect_right_and_repeatable(CudaPaths<Real>::divide(kernel, shape, 100, 301));
    }
  }
  for (const auto& alternatives : CudaKernels<Real>::tuned()) {
    for (const CudaKernel<Real>& kernel : alternatives) {
      EXPECT_TRUE(forced.contains(kernel.function) ||
                  kernel.shared_bytes > device.properties().sharedMemPerBlockOptin)
          << kernel.kind << " " << kernel.rows << "x" << kernel.columns << " never ran";
    }
  }
}

using GemmPathConformance = test::Conformance;

TEST_P(GemmPathConformance, EveryKernelIsRightAndRepeatsInFp32) {
  expect_every_path_right<float>();
}

TEST_P(GemmPathConformance, EveryKernelIsRightAndRepeatsInFp64) {
  expect_every_path_right<double>();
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
