// Forces every layout of `tuned`, where a worker would run only the fastest.

#include "tests/kernels/conformance.h"

#include "kernels/workloads/spmv/cuda_layouts.h"
#include "kernels/workloads/spmv/validation.h"
#include "tests/kernels/workloads/spmv/awkward.h"

namespace benchd::spmv {
namespace {

void expect_every_layout_right(cuda::Device& device, const Matrix& matrix, ScalarType type) {
  const Packed packed = pack(matrix, type, {});
  const Vector x = standard_vector(matrix.shape());
  const ReferenceProduct reference = reference_product(matrix, x);
  const std::vector<std::byte> x_bytes = narrow(x, type, matrix.shape().columns);
  const std::array memory{cuda::copy_of(device.phases(), packed.row_start.span()),
                          cuda::copy_of(device.phases(), packed.column.span()),
                          cuda::copy_of(device.phases(), packed.values.span()),
                          cuda::copy_of(device.phases(), std::span(x_bytes))};
  Operands a = packed.operands();
  a.row_start = static_cast<const Index*>(memory[0].get());
  a.column = static_cast<const Index*>(memory[1].get());
  a.values = memory[2].get();
  a.x = memory[3].get();
  // Into new memory, which has every bit set and no room to spare.
  const auto multiply = [&](const CudaLayout& layout) {
    const auto y = device.allocate<std::byte>(matrix.shape().rows * type.bytes());
    a.y = y.data();
    device.time([&] { layout.product(a); });
    return y.download(y.size());
  };
  for (const CudaLayout& layout :
       {tile_layout(device, packed), narrow_layout(device, packed), panel_layout(device, packed, 1),
        panel_layout(device, packed, 11), panel_layout(device, packed, 1, 2 * panel_threads)}) {
    SCOPED_TRACE(layout.choice.kernel);
    const std::vector<std::byte> y = multiply(layout);
    EXPECT_LE(product_error(matrix, reference, widen(y, type), type), 1);
    EXPECT_TRUE(multiply(layout) == y);
  }
}

class SpmvLayoutConformance : public test::Conformance {};

TEST_P(SpmvLayoutConformance, EveryLayoutIsRightAndRepeats) {
  cuda::Device device(0);
  for (const bool is_complex : {false, true}) {
    for (const auto& [name, matrix] : awkward_matrices(is_complex)) {
      SCOPED_TRACE(name);
      for (const bool is_fp64 : {false, true}) {
        expect_every_layout_right(device, *matrix, {.is_fp64 = is_fp64, .is_complex = is_complex});
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, SpmvLayoutConformance, test::places({test::cuda_gpu}),
                         testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SpmvLayoutConformance);

}  // namespace
}  // namespace benchd::spmv
