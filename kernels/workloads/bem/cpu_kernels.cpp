// The portable kernels on Highway's vectors.

#include "kernels/workloads/bem/cpu_kernels.h"

#include <algorithm>
#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/bem/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#define BEM_INLINE static HWY_INLINE
#define BEM_SHARED static HWY_NOINLINE
#define BEM_UNROLL _Pragma("GCC unroll 24")
#define BEM_UNROLL_ON_GPU _Pragma("GCC unroll 1")
#define BEM_UNROLL_4_ON_GPU

HWY_BEFORE_NAMESPACE();
namespace benchd::bem::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Form>
struct Kernels {
  using real = Form::real;
  using Tag = hn::ScalableTag<real>;
  using lanes = hn::Vec<Tag>;
  static constexpr bool oscillates = Form::oscillates;
  static constexpr bool uses_gradient = Form::uses_gradient;
  static constexpr bool uses_rwg = Form::uses_rwg;
  static constexpr bool is_gpu = false;
  static constexpr int parts = oscillates ? 2 : 1;
  static constexpr int lane_count = hn::MaxLanes(Tag());

  // Only x86's estimates have 12 bits or more.
  static constexpr bool has_estimate = HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4;
  // Two terms take AVX-512's 14 bits to within 4e-12, which is enough unless it enters a phase.
  static constexpr int terms_in_fp64 = HWY_TARGET == HWY_AVX3 && !oscillates ? 2 : 3;
  static constexpr int terms_after_estimate = sizeof(real) == sizeof(float) ? 1 : terms_in_fp64;
  static constexpr int root_terms = has_estimate ? terms_after_estimate : 0;

  BEM_INLINE lanes rough_inverse_root(lanes r2) {
    if constexpr (!has_estimate) {
      return splat(1) / hn::Sqrt(r2);
    } else if constexpr (sizeof(real) == sizeof(float)) {
      return hn::ApproximateReciprocalSqrt(r2);
    } else {
      // Highway has no estimate for doubles.
#if HWY_TARGET == HWY_AVX3
      return lanes{_mm512_rsqrt14_pd(r2.raw)};
#else
      const hn::Rebind<float, Tag> narrow;
      return hn::PromoteTo(Tag(), hn::ApproximateReciprocalSqrt(hn::DemoteTo(narrow, r2)));
#endif
    }
  }

  BEM_INLINE lanes splat(real value) { return hn::Set(Tag(), value); }
  BEM_INLINE lanes load_lanes(const real* values) { return hn::LoadU(Tag(), values); }
  BEM_INLINE void store_lanes(lanes v, real* values) { hn::StoreU(v, Tag(), values); }
  BEM_INLINE lanes zero_if_equal(lanes a, lanes b, lanes v) {
    return hn::IfThenZeroElse(a == b, v);
  }
  BEM_INLINE lanes zero_unless_less(lanes a, lanes b, lanes v) {
    return hn::IfThenElseZero(a < b, v);
  }
  BEM_INLINE void add_atomically(real* sum, real value) {
#pragma omp atomic
    *sum += value;
  }
  BEM_INLINE void add_two_atomically(real* sums, real first, real second) {
    add_atomically(sums, first);
    add_atomically(sums + 1, second);
  }

#include "kernels/workloads/bem/portable/green.h"
#include "kernels/workloads/bem/portable/matrix.h"
#include "kernels/workloads/bem/portable/potential.h"

  // A chunk walks along more rows than the hardware's prefetcher follows.
  BEM_INLINE void prefetch_entries(const MatrixArguments& arguments, int chunk, int vector) {
    constexpr int lanes_per_line = std::min(lane_count, 4);
    const int begin = 3 * chunk * arguments.chunk_length;
    const int end = std::min(begin + 3 * arguments.chunk_length, 3 * arguments.triangle_count);
    const int* unknowns = arguments.unknowns;
    for (int i = begin; i < end; ++i) {
      if (i >= begin + 3 && unknowns[i] == unknowns[i - 3]) {
        continue;
      }
      const auto* row = reinterpret_cast<const Entry*>(matrix_row(&arguments, unknowns[i]));
      BEM_UNROLL for (int j = 0; j < 3 * lane_count / lanes_per_line; ++j) {
        const int trial = vector * lane_count + (j / 3 + 1) * lanes_per_line - 1;
        __builtin_prefetch(row + unknowns[3 * trial + j % 3], 0, 2);
      }
    }
  }

  static void regular(const MatrixArguments& arguments, double wavenumber, int chunk) {
    const int vectors = (arguments.triangle_count + lane_count - 1) / lane_count;
    const int first = is_double_layer() ? 0 : chunk * arguments.chunk_length / lane_count;
    for (int vector = first; vector < vectors; ++vector) {
      if (vector + 1 < vectors) {
        prefetch_entries(arguments, chunk, vector + 1);
      }
      add_regular(&arguments, static_cast<real>(wavenumber), chunk, vector);
    }
  }

  static void mirror(const MatrixArguments& arguments, int band) { mirror_band(&arguments, band); }

  static void singular(const MatrixArguments& arguments, double wavenumber, int vector) {
    add_singular(&arguments, static_cast<real>(wavenumber), vector, 0);
  }

  static void potential(const PotentialArguments& arguments, double wavenumber, int item) {
    for (int slice = 0; slice * slice_length < arguments.source_count; ++slice) {
      add_potential(&arguments, static_cast<real>(wavenumber), item, slice);
    }
  }
};

void find_kernels(const Operator& op, bool is_fp64, CpuKernels& found) {
  found = with_form(op, is_fp64, [](auto form) HWY_ATTR {
    using Chosen = Kernels<decltype(form)>;
    return CpuKernels{Chosen::lane_count, Chosen::regular, Chosen::mirror, Chosen::singular,
                      Chosen::potential};
  });
}

}  // namespace
}  // namespace benchd::bem::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchd::bem {

HWY_EXPORT(find_kernels);

CpuKernels cpu_kernels(const Operator& op, bool is_fp64) {
  CpuKernels found{};
  HWY_DYNAMIC_DISPATCH(find_kernels)(op, is_fp64, found);
  return found;
}

}  // namespace benchd::bem
#endif
