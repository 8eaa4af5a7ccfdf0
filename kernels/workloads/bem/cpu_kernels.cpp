// The portable kernels on Highway's vectors.

#include "kernels/workloads/bem/cpu_kernels.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/bem/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#define BEM_INLINE static HWY_INLINE
#define BEM_SHARED static HWY_NOINLINE
#define BEM_UNROLL _Pragma("GCC unroll 24")
#define BEM_UNROLL_ON_GPU _Pragma("GCC unroll 1")
#define BEM_HAS_NARROW

HWY_BEFORE_NAMESPACE();
namespace benchd::bem::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Form>
struct Kernels {
  using real = Form::real;
  using Tag = hn::ScalableTag<real>;
  static constexpr bool oscillates = Form::oscillates;
  static constexpr bool uses_gradient = Form::uses_gradient;
  static constexpr bool uses_rwg = Form::uses_rwg;
  static constexpr bool is_gpu = false;
  static constexpr int parts = oscillates ? 2 : 1;
  static constexpr int lane_count = hn::MaxLanes(Tag());
  // Not Highway's own type: GCC copies a struct through memory, in pieces.
  using lanes [[gnu::vector_size(lane_count * sizeof(real))]] = real;
  BEM_INLINE hn::Vec<Tag> wrap(lanes v) { return hn::LoadU(Tag(), reinterpret_cast<real*>(&v)); }
  BEM_INLINE lanes unwrap(hn::Vec<Tag> v) {
    lanes plain;
    hn::StoreU(v, Tag(), reinterpret_cast<real*>(&plain));
    return plain;
  }

  // Only x86's estimates have 12 bits or more.
  static constexpr bool has_estimate = HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4;
  static constexpr bool is_fp64 = sizeof(real) == sizeof(double);
  static constexpr bool narrows_roots = has_estimate && is_fp64 && HWY_TARGET != HWY_AVX3;
  // Two terms take AVX-512's 14 bits to within 4e-12, and one takes estimate_narrow's 22 to within
  // 2e-12. That is enough unless it enters a phase.
  static constexpr int terms_in_fp64 = (narrows_roots ? 1 : 2) + (oscillates ? 1 : 0);
  static constexpr int terms_after_estimate = is_fp64 ? terms_in_fp64 : 1;
  static constexpr int root_terms = has_estimate ? terms_after_estimate : 0;

  BEM_INLINE lanes rough_inverse_root(lanes r2) {
    if constexpr (has_estimate && !is_fp64) {
      return unwrap(hn::ApproximateReciprocalSqrt(wrap(r2)));
#if HWY_TARGET == HWY_AVX3
    } else if constexpr (is_fp64) {
      // Highway has no estimate for doubles.
      return _mm512_rsqrt14_pd(r2);
#endif
    } else {
      return 1 / unwrap(hn::Sqrt(wrap(r2)));
    }
  }

  using NarrowTag = hn::Rebind<float, Tag>;
  BEM_INLINE void store_narrow(lanes v, float* values) {
    if constexpr (is_fp64) {
      hn::StoreU(hn::DemoteTo(NarrowTag(), wrap(v)), NarrowTag(), values);
    }
  }
  BEM_INLINE lanes load_narrow(const float* values) {
    if constexpr (is_fp64) {
      return unwrap(hn::PromoteTo(Tag(), hn::LoadU(NarrowTag(), values)));
    } else {
      return load_lanes(values);
    }
  }
  // The hardware's estimates of inverse roots, and a step of Newton's method, in place.
  BEM_INLINE void estimate_narrow(float* values, int count) {
    const hn::ScalableTag<float> tag;
    const hn::RebindToSigned<decltype(tag)> bits;
#pragma GCC unroll 3
    for (int i = 0; i < count * lane_count; i += 2 * lane_count) {
      const auto r2 = hn::LoadU(tag, values + i);
      const auto y = hn::ApproximateReciprocalSqrt(r2);
      // As an integer, since the multipliers bound this loop.
      const auto half = hn::BitCast(tag, hn::BitCast(bits, r2) - hn::Set(bits, 1 << 23));
      hn::StoreU(y * (hn::Set(tag, 1.5F) - half * y * y), tag, values + i);
    }
  }

  BEM_INLINE lanes splat(real value) { return unwrap(hn::Set(Tag(), value)); }
  BEM_INLINE lanes load_lanes(const real* values) { return unwrap(hn::LoadU(Tag(), values)); }
  BEM_INLINE void store_lanes(lanes v, real* values) { hn::StoreU(wrap(v), Tag(), values); }
  BEM_INLINE lanes zero_if_equal(lanes a, lanes b, lanes v) { return a == b ? lanes{} : v; }
  BEM_INLINE lanes zero_unless_less(lanes a, lanes b, lanes v) { return a < b ? v : lanes{}; }
  BEM_INLINE void add_atomically(real* sum, real value) {
#pragma omp atomic
    *sum += value;
  }
  BEM_INLINE void add_two_atomically(real* sums, real first, real second) {
    add_atomically(sums, first);
    add_atomically(sums + 1, second);
  }

#include "kernels/workloads/bem/portable/green.h"
#include "kernels/workloads/bem/portable/integrals.h"
#include "kernels/workloads/bem/portable/matrix.h"
#include "kernels/workloads/bem/portable/potential.h"
#include "kernels/workloads/bem/portable/singular.h"

  BEM_INLINE void prefetch(const MatrixArguments& a, int row, int column) {
    __builtin_prefetch(reinterpret_cast<const Entry*>(matrix_row(&a, row)) + column, 0, 2);
  }
  static constexpr int entries_per_line = 64 / sizeof(Entry);

  // A chunk walks along more rows than the hardware's prefetcher follows. They are in order.
  BEM_INLINE void prefetch_entries(const MatrixArguments& a, const std::vector<int>& rows,
                                   int vector) {
    constexpr int lanes_per_line = std::min(lane_count, 4);
    const int* columns = a.unknowns + 3L * vector * lane_count;
    for (const int row : rows) {
      BEM_UNROLL for (int j = 0; j < 3 * lane_count / lanes_per_line; ++j) {
        prefetch(a, row, columns[3 * ((j / 3 + 1) * lanes_per_line - 1) + j % 3]);
      }
    }
    for (int i = 0; i < 3 * lane_count && both_ways; ++i) {
      if (columns[i] != columns[i - 3]) {
        for (std::size_t j = 0; j < rows.size(); j += entries_per_line) {
          prefetch(a, columns[i], rows[j]);
        }
        prefetch(a, columns[i], rows.back());
      }
    }
  }

  static void regular(const MatrixArguments& arguments, double wavenumber, int chunk) {
    const int begin = chunk * arguments.chunk_length;
    const int end = std::min(begin + arguments.chunk_length, arguments.triangle_count);
    std::vector<int> rows(arguments.unknowns + 3L * begin, arguments.unknowns + 3L * end);
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());

    const int vectors = (arguments.triangle_count + lane_count - 1) / lane_count;
    const int ahead = begin / lane_count;
    for (int vector = is_double_layer() ? 0 : ahead; vector < vectors; ++vector) {
      if (vector >= ahead && vector + 1 < vectors) {
        prefetch_entries(arguments, rows, vector + 1);
      }
      add_regular(&arguments, static_cast<real>(wavenumber), chunk, vector);
    }
  }

  static void mirror(const MatrixArguments& arguments, int band) {
    constexpr int rows_ahead = 8;
    const int first = band * side_multiple;
    for (int column = first; column < arguments.side; ++column) {
      for (int row = first; row < first + side_multiple; row += entries_per_line) {
        prefetch(arguments, std::min(column + rows_ahead, arguments.side - 1), row);
      }
      mirror_column(&arguments, band, column);
    }
  }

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
