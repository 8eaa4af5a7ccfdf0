// The portable kernels with a thread for each lane.

#include <algorithm>

#include "kernels/workloads/bem/cuda_kernels.h"

#define BEM_INLINE static __device__ __forceinline__
#define BEM_SHARED BEM_INLINE
#define BEM_UNROLL _Pragma("unroll")
#define BEM_UNROLL_ON_GPU BEM_UNROLL
#define BEM_HAS_WARPS
#define BEM_FAST_SINE __sinf
#define BEM_FAST_COSINE __cosf

// Code that an operator's constants switch off is meant to be unreachable.
#pragma nv_diag_suppress code_is_unreachable, loop_not_reachable

namespace benchd::bem {

template <typename Form>
struct Kernels {
  using real = typename Form::real;
  using lanes = real;
  static constexpr bool oscillates = Form::oscillates;
  static constexpr bool uses_gradient = Form::uses_gradient;
  static constexpr bool uses_rwg = Form::uses_rwg;
  static constexpr bool is_gpu = true;
  static constexpr int parts = oscillates ? 2 : 1;
  static constexpr int lane_count = 1;
  static constexpr bool narrows_roots = false;
  // The estimate has 22 bits in fp32 and 20 in fp64.
  static constexpr int root_terms = sizeof(real) == sizeof(float) ? 0 : 2;

  BEM_INLINE lanes rough_inverse_root(lanes r2) {
    lanes root;
    if constexpr (sizeof(real) == sizeof(float)) {
      asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(r2));
    } else {
      asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(root) : "d"(r2));
    }
    return root;
  }

  BEM_INLINE lanes splat(real value) { return value; }
  BEM_INLINE lanes load_lanes(const real* values) { return *values; }
  BEM_INLINE void store_lanes(lanes v, real* values) { *values = v; }
  BEM_INLINE lanes zero_if_equal(lanes a, lanes b, lanes v) { return a == b ? 0 : v; }
  BEM_INLINE lanes zero_unless_less(lanes a, lanes b, lanes v) { return a < b ? v : 0; }
  BEM_INLINE int lane_in_warp() { return threadIdx.x % 32; }
  BEM_INLINE unsigned warp_vote(bool vote) { return __ballot_sync(~0U, vote); }
  BEM_INLINE int int_from_above(int v, int distance) { return __shfl_down_sync(~0U, v, distance); }
  BEM_INLINE real real_from_above(real v, int distance) {
    return __shfl_down_sync(~0U, v, distance);
  }
  BEM_INLINE int leading_zeros(unsigned bits) { return __clz(bits); }
  BEM_INLINE void add_atomically(real* sum, real value) { atomicAdd(sum, value); }
  BEM_INLINE void add_two_atomically(real* sums, real first, real second) {
#if __CUDA_ARCH__ >= 900
    if constexpr (sizeof(real) == sizeof(float)) {
      atomicAdd(reinterpret_cast<float2*>(sums), make_float2(first, second));
      return;
    }
#endif
    atomicAdd(sums, first);
    atomicAdd(sums + 1, second);
  }

#include "kernels/workloads/bem/portable/green.h"
#include "kernels/workloads/bem/portable/integrals.h"
#include "kernels/workloads/bem/portable/matrix.h"
#include "kernels/workloads/bem/portable/potential.h"
#include "kernels/workloads/bem/portable/singular.h"
};

namespace {

template <typename Form>
__global__ void __launch_bounds__(gpu_group) regular(MatrixArguments a, typename Form::real k) {
  const int trial = blockIdx.x * gpu_group + threadIdx.x;
  if (trial / trial_multiple * trial_multiple < a.triangle_count) {
    Kernels<Form>::add_regular(&a, k, blockIdx.y, trial);
  }
}

template <typename Form>
__global__ void mirror(MatrixArguments a) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row <= column) {
    Kernels<Form>::mirror_entry(&a, row, column);
  }
}

template <typename Form>
__global__ void __launch_bounds__(gpu_group) singular(MatrixArguments a, typename Form::real k) {
  const int pair = blockIdx.x * gpu_group + threadIdx.x;
  if (pair < a.pair_count) {
    Kernels<Form>::add_singular(&a, k, pair, blockIdx.y);
  }
}

template <typename Form>
__global__ void __launch_bounds__(gpu_group)
    potential(PotentialArguments a, typename Form::real k) {
  const int item = blockIdx.x * gpu_group + threadIdx.x;
  if (item < a.point_count / Kernels<Form>::point_vectors) {
    for (int slice = blockIdx.y; slice * slice_length < a.source_count; slice += gridDim.y) {
      Kernels<Form>::add_potential(&a, k, item, slice);
    }
  }
}

unsigned groups_for(int count, int group = gpu_group) { return (count + group - 1) / group; }

}  // namespace

void launch_matrix(const Operator& op, bool is_fp64, const MatrixArguments& a, double wavenumber) {
  with_form(op, is_fp64, [&](auto form) {
    using Chosen = decltype(form);
    const dim3 chunks(groups_for(a.triangle_count), groups_for(a.triangle_count, a.chunk_length));
    regular<Chosen><<<chunks, gpu_group>>>(a, wavenumber);
    if (op.is_symmetric()) {
      const dim3 tile(gpu_mirror_columns, gpu_mirror_rows);
      mirror<Chosen><<<dim3(a.side / tile.x, a.side / tile.y), tile>>>(a);
    }
    if (a.pair_count > 0) {
      singular<Chosen>
          <<<dim3(groups_for(a.pair_count), gpu_rule_shares), gpu_group>>>(a, wavenumber);
    }
  });
}

void launch_potential(const Operator& op, bool is_fp64, const PotentialArguments& a,
                      double wavenumber) {
  with_form(op, is_fp64, [&](auto form) {
    using Chosen = decltype(form);
    const dim3 grid(groups_for(a.point_count / Kernels<Chosen>::point_vectors),
                    std::min<int>(a.source_count / slice_length, gpu_most_slices));
    potential<Chosen><<<grid, gpu_group>>>(a, wavenumber);
  });
}

}  // namespace benchd::bem
