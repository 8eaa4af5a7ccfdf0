// The portable kernels on Highway's vectors.

#include "kernels/bem/cpu_kernels.h"

#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/bem/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#define BEM_INLINE static HWY_INLINE
#define BEM_SHARED static HWY_NOINLINE
#define BEM_UNROLL _Pragma("GCC unroll 24")
#define BEM_UNROLL_ON_GPU _Pragma("GCC unroll 1")
#define BEM_UNROLL_4_ON_GPU

HWY_BEFORE_NAMESPACE();
namespace benchd::bem::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Form>
struct Kernels {
  using real = typename Form::real;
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
  static constexpr int terms_after_estimate = sizeof(real) == sizeof(float) ? 1 : 3;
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

#include "kernels/bem/portable/green.h"
#include "kernels/bem/portable/matrix.h"
#include "kernels/bem/portable/potential.h"

  static void regular(const MatrixArguments& arguments, double wavenumber, int chunk) {
    for (int vector = 0; vector * lane_count < arguments.triangle_count; ++vector) {
      add_regular(&arguments, static_cast<real>(wavenumber), chunk, vector);
    }
  }

  static void mirror(const MatrixArguments& arguments, int band) { mirror_band(&arguments, band); }

  static void singular(const MatrixArguments& arguments, double wavenumber, int vector) {
    add_singular(&arguments, static_cast<real>(wavenumber), vector);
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
