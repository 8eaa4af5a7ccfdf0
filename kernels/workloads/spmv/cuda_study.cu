#include "kernels/workloads/spmv/cuda_kernels.h"
#include "kernels/workloads/spmv/cuda_study.cuh"
#include "kernels/workloads/spmv/cuda_sums.cuh"

namespace benchd::spmv {
namespace {

using namespace study;

static_assert(warps_per_group == study_warps_per_group);

template <typename T>
Blocks<T> typed(const Operands& a) {
  return {a.block_rows,
          a.row_start,
          a.column,
          static_cast<const T*>(a.values),
          static_cast<const T*>(a.x),
          static_cast<T*>(a.y)};
}

template <typename T>
__global__ void csr_scalar(Blocks<T> a) {
  const int row = blockIdx.x * group_size + threadIdx.x;
  if (row >= a.block_rows) {
    return;
  }
  T sum{};
  for (int k = a.row_start[row], end = a.row_start[row + 1]; k < end; ++k) {
    sum += a.values[k] * a.x[a.column[k]];
  }
  a.y[row] = sum;
}

template <typename T>
__global__ void csr_vector(Blocks<T> a) {
  const int row = warp_index();
  if (row >= a.block_rows) {
    return;
  }
  T sum{};
  for (int k = a.row_start[row] + lane_index(), end = a.row_start[row + 1]; k < end;
       k += warp_size) {
    sum += a.values[k] * a.x[a.column[k]];
  }
  sum = warp_sum(sum);
  if (lane_index() == 0) {
    a.y[row] = sum;
  }
}

template <typename Real, typename Size>
void launch_by_column(const Blocks<Real>& a, Size size) {
  by_column<<<divide_up(a.block_rows, warps_per_group), group_size>>>(a, size);
}

template <typename Real, typename Size>
void launch_sized(BlockKernel kernel, const Blocks<Real>& a, Size size) {
  const int rows = a.block_rows * size.get();
  const int block_rows_per_group = warp_size / size.get() * warps_per_group;
  switch (kernel) {
    case BlockKernel::row_thread:
      return by_thread<true><<<divide_up(rows, group_size), group_size>>>(a, size);
    case BlockKernel::row_warp:
      return by_warp<<<divide_up(rows, warps_per_group), group_size>>>(a, size);
    case BlockKernel::column_thread:
      return by_thread<false><<<divide_up(rows, group_size), group_size>>>(a, size);
    case BlockKernel::shared_x:
      return with_shared_x<<<divide_up(a.block_rows, block_rows_per_group), group_size>>>(a, size);
    case BlockKernel::by_column:
      return launch_by_column(a, size);
  }
}

template <typename Real, std::size_t place = 0>
void launch_fixed(BlockKernel kernel, const Blocks<Real>& a, int block_size) {
  if constexpr (place < fixed_block_sizes.size()) {
    constexpr int candidate = fixed_block_sizes[place];
    if (block_size == candidate) {
      launch_sized(kernel, a, FixedSize<candidate>{});
    } else {
      launch_fixed<Real, place + 1>(kernel, a, block_size);
    }
  }
}

int ceil_log2(int n) { return n == 1 ? 0 : 1 + ceil_log2(divide_up(n, 2)); }

FastDivisionSize fast_division(int size) {
  const int shift = 31 + ceil_log2(size);
  return {size, shift, static_cast<unsigned>(divide_up<std::uint64_t>(1ULL << shift, size))};
}

}  // namespace

void launch_csr_scalar(const Operands& a) {
  with_scalar(a.type, [&](auto zero) {
    csr_scalar<<<divide_up(a.block_rows, group_size), group_size>>>(typed<decltype(zero)>(a));
  });
}

void launch_csr_vector(const Operands& a) {
  with_scalar(a.type, [&](auto zero) {
    csr_vector<<<divide_up(a.block_rows, warps_per_group), group_size>>>(typed<decltype(zero)>(a));
  });
}

void launch_study_kernel(BlockKernel kernel, Sizing sizing, const Operands& a) {
  with_real(a.type, [&](auto zero) {
    const auto blocks = typed<decltype(zero)>(a);
    switch (sizing) {
      case Sizing::run_time:
        return launch_sized(kernel, blocks, RunTimeSize{a.block_size});
      case Sizing::fast_division:
        return launch_by_column(blocks, fast_division(a.block_size));
      case Sizing::power_of_two:
        return launch_by_column(blocks, PowerOfTwoSize{ceil_log2(a.block_size)});
      case Sizing::fixed:
        return launch_fixed(kernel, blocks, a.block_size);
    }
  });
}

}  // namespace benchd::spmv
