// Each pair once. Threads take bands of the triangle j > i as they come free. Each band adds into
// its own copy of the accelerations, and the copies are summed in a fixed order, so a run repeats
// to the bit. Within a band, a few bodies i meet one vector of bodies j at a time, so that j's
// loads and stores are shared. The vector units bound it: 19 instructions for a vector of pairs.

#include <omp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/workloads/nbody/cpu_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/nbody/cpu_tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace benchd::nbody::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Each body i keeps three sums in registers, of which AVX-512 and NEON have 32 and the rest 16.
constexpr std::size_t group_size = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;
// Seven arrays of this many bytes fit in a first-level cache of 32 KiB.
constexpr std::size_t tile_bytes = 4096;

template <typename Real>
using Tag = hn::ScalableTag<Real>;
template <typename Real>
using Vector = hn::Vec<Tag<Real>>;

// 1/sqrt(r2): to half the digits of a float, or to all those of a double.
template <typename Real>
HWY_INLINE Vector<Real> rough_inverse_root(Vector<Real> r2) {
  const Tag<Real> d;
  const auto refined = [&](Vector<Real> y) HWY_ATTR {
    return y * hn::NegMulAdd(r2 * y, y * hn::Set(d, Real{0.5}), hn::Set(d, Real{1.5}));
  };
  if constexpr (sizeof(Real) == sizeof(float)) {
    // Only x86's estimate has 12 bits or more.
    constexpr bool is_enough = HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR;
    const auto estimate = hn::ApproximateReciprocalSqrt(r2);
    return is_enough ? estimate : refined(refined(estimate));
  } else {
#if HWY_TARGET == HWY_AVX3
    // Highway has no estimate for doubles, and dividing is three times slower here.
    return refined(refined(Vector<Real>{_mm512_rsqrt14_pd(r2.raw)}));
#else
    return hn::Set(d, Real{1}) / hn::Sqrt(r2);
#endif
  }
}

// Newton's step for the cube is y^3 (5/2 - 3/2 r2 y^2). Leaving its factor of 3/2 for the end of
// the sum saves a multiplication for every pair.
template <typename Real>
constexpr Real deferred_factor = sizeof(Real) == sizeof(float) ? 1.5 : 1;

// r^-3 over deferred_factor.
template <typename Real>
HWY_INLINE Vector<Real> scaled_inverse_cube(Vector<Real> r2) {
  const Vector<Real> y = rough_inverse_root<Real>(r2);
  const Vector<Real> y2 = y * y;
  if constexpr (sizeof(Real) == sizeof(float)) {
    return y2 * y * hn::NegMulAdd(r2, y2, hn::Set(Tag<Real>(), Real{5} / 3));
  } else {
    return y2 * y;
  }
}

template <typename Real>
struct Vector3 {
  Vector<Real> x;
  Vector<Real> y;
  Vector<Real> z;
};

template <typename Real>
HWY_INLINE Vector3<Real> load_vector3(const Components<Real>& arrays, std::size_t j) {
  const Tag<Real> d;
  return {hn::Load(d, arrays.x + j), hn::Load(d, arrays.y + j), hn::Load(d, arrays.z + j)};
}

template <typename Real>
HWY_INLINE Vector3<Real> broadcast_vector3(const Components<Real>& arrays, std::size_t i) {
  const Tag<Real> d;
  return {hn::Set(d, arrays.x[i]), hn::Set(d, arrays.y[i]), hn::Set(d, arrays.z[i])};
}

template <typename Real>
HWY_INLINE Vector3<Real> difference(const Vector3<Real>& to, const Vector3<Real>& from) {
  return {to.x - from.x, to.y - from.y, to.z - from.z};
}

template <typename Real>
HWY_INLINE Vector<Real> softened_square(const Vector3<Real>& r, Vector<Real> softening_squared) {
  return hn::MulAdd(r.z, r.z, hn::MulAdd(r.y, r.y, hn::MulAdd(r.x, r.x, softening_squared)));
}

// The lanes of the vector at j whose bodies come before `end`.
template <typename Real>
HWY_INLINE auto lanes_before(std::size_t end, std::size_t j) {
  return hn::FirstN(Tag<Real>(), std::min(end - std::min(end, j), hn::Lanes(Tag<Real>())));
}

template <typename Real>
HWY_INLINE Real sum_lanes(Vector<Real> v) {
  return hn::GetLane(hn::SumOfLanes(Tag<Real>(), v));
}

// The bodies i to i + group_size, held in registers while vectors of bodies j stream past.
template <typename Real>
class Group {
 public:
  HWY_INLINE Group(const CpuSources<Real>& sources, const Components<Real>& sums, std::size_t first)
      : sources_(sources), sums_(sums), first_(first) {
    const Vector<Real> zero = hn::Zero(Tag<Real>());
    for (std::size_t k = 0; k < group_size; ++k) {
      position_[k] = broadcast_vector3(sources.position, first + k);
      mass_[k] = hn::Set(Tag<Real>(), sources.mass[first + k]);
      sum_[k] = {zero, zero, zero};
    }
  }

  // A vector on an edge holds bodies j <= i or padding, which must be masked.
  template <bool on_edge>
  HWY_INLINE void meet(std::size_t j) {
    const Tag<Real> d;
    const Vector3<Real> other = load_vector3(sources_.position, j);
    const Vector<Real> other_mass = hn::Load(d, sources_.mass + j);
    Vector3<Real> other_sum = load_vector3(sums_, j);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < group_size; ++k) {
      const Vector3<Real> r = difference(other, position_[k]);
      const Vector<Real> cube = masked<on_edge>(
          scaled_inverse_cube<Real>(softened_square(r, hn::Set(d, sources_.softening_squared))),
          first_ + k, j);
      const Vector<Real> pull = cube * other_mass;
      const Vector<Real> recoil = cube * mass_[k];
      sum_[k] = {hn::MulAdd(pull, r.x, sum_[k].x), hn::MulAdd(pull, r.y, sum_[k].y),
                 hn::MulAdd(pull, r.z, sum_[k].z)};
      other_sum = {hn::NegMulAdd(recoil, r.x, other_sum.x), hn::NegMulAdd(recoil, r.y, other_sum.y),
                   hn::NegMulAdd(recoil, r.z, other_sum.z)};
    }
    hn::Store(other_sum.x, d, sums_.x + j);
    hn::Store(other_sum.y, d, sums_.y + j);
    hn::Store(other_sum.z, d, sums_.z + j);
  }

  HWY_INLINE void add_own_sums() const {
    for (std::size_t k = 0; k < group_size; ++k) {
      sums_.x[first_ + k] += sum_lanes<Real>(sum_[k].x);
      sums_.y[first_ + k] += sum_lanes<Real>(sum_[k].y);
      sums_.z[first_ + k] += sum_lanes<Real>(sum_[k].z);
    }
  }

 private:
  template <bool on_edge>
  HWY_INLINE Vector<Real> masked(Vector<Real> values, std::size_t i, std::size_t j) const {
    const auto wanted =
        hn::AndNot(lanes_before<Real>(i + 1, j), lanes_before<Real>(sources_.count, j));
    return on_edge ? hn::IfThenElseZero(wanted, values) : values;
  }

  // Copies, which the compiler knows that the stores cannot change.
  CpuSources<Real> sources_;
  Components<Real> sums_;
  std::size_t first_;
  std::array<Vector3<Real>, group_size> position_;
  std::array<Vector<Real>, group_size> mass_;
  std::array<Vector3<Real>, group_size> sum_;
};

// All pairs j > i with i from `begin` to `end`.
template <typename Real>
HWY_NOINLINE void sum_band(const CpuSources<Real>& sources, const Components<Real>& sums,
                           std::size_t begin, std::size_t end) {
  constexpr std::size_t tile_size = tile_bytes / sizeof(Real);
  const std::size_t lanes = hn::Lanes(Tag<Real>());
  for (std::size_t tile = begin / tile_size * tile_size; tile < sources.count; tile += tile_size) {
    const std::size_t tile_end = std::min(tile + tile_size, sources.count);
    for (std::size_t i = begin; i < std::min(end, tile_end); i += group_size) {
      Group<Real> group(sources, sums, i);
      std::size_t j = std::max(tile, i / lanes * lanes);
      for (; j < i + group_size; j += lanes) {
        group.template meet<true>(j);
      }
      for (; j + lanes <= tile_end; j += lanes) {
        group.template meet<false>(j);
      }
      if (j < tile_end) {
        group.template meet<true>(j);
      }
      group.add_own_sums();
    }
  }
}

// The first row of each band, and the end of the last. In each round of one band a thread, the
// bands cover half of what is left, so that threads finish together even when one core is slow.
std::vector<std::size_t> band_rows(std::size_t count, std::size_t threads) {
  const std::size_t bands = band_count(threads);
  std::vector<std::size_t> rows;
  double area_left = 1;
  double band_area = 1 / static_cast<double>(threads);
  for (std::size_t band = 0; band < bands; ++band) {
    // The triangle beyond row i has the area (1 - i/N)^2.
    const auto row =
        count - static_cast<std::size_t>(std::sqrt(area_left) * static_cast<double>(count));
    rows.push_back(row / group_size * group_size);
    const bool starts_round = band % threads == 0 && band + threads < bands;
    band_area /= starts_round ? 2 : 1;
    area_left -= band_area;
  }
  rows.push_back(count);
  return rows;
}

template <typename Real>
void sum_pairs_once(const CpuSources<Real>& sources, Real* scratch, Components<Real> result) {
  const std::vector<std::size_t> rows = band_rows(sources.count, omp_get_max_threads());
  const std::size_t bands = rows.size() - 1;
  const std::size_t stride = array_stride(sources.padded_count);
  const auto sums_of = [&](std::size_t band) {
    Real* first = scratch + 3 * stride * band;
    return Components<Real>{first, first + stride, first + 2 * stride};
  };
  // A band touches no body before this one.
  const auto first_of = [&](std::size_t band) { return rows[band] / cpu_padding * cpu_padding; };

#pragma omp parallel
  {
#pragma omp for schedule(dynamic)
    for (std::size_t band = 0; band < bands; ++band) {
      const Components<Real> sums = sums_of(band);
      for (Real* component : {sums.x, sums.y, sums.z}) {
        std::fill(component + first_of(band), component + sources.padded_count, Real{0});
      }
      sum_band(sources, sums, rows[band], rows[band + 1]);
    }
    // Long runs of each copy, which lies in another core's cache, let the prefetcher work.
    constexpr std::size_t run_length = 256;
#pragma omp for schedule(dynamic) nowait
    for (std::size_t run = 0; run < sources.padded_count; run += run_length) {
      const std::size_t end = std::min(run + run_length, sources.padded_count);
      for (const auto axis : {&Components<Real>::x, &Components<Real>::y, &Components<Real>::z}) {
        Real* total = result.*axis;
        std::fill(total + run, total + end, Real{0});
        for (std::size_t band = 0; band < bands; ++band) {
          const Real* part = sums_of(band).*axis;
          for (std::size_t j = std::max(run, first_of(band)); j < end; ++j) {
            total[j] += deferred_factor<Real> * part[j];
          }
        }
      }
    }
  }
}

// Not timed, but needed a dozen times in a run. r^2 r^-3 reuses the refined cube.
template <typename Real>
void sum_potentials(const CpuSources<Real>& sources, double* potentials) {
  constexpr std::size_t tile_size = tile_bytes / sizeof(Real);
#pragma omp parallel for schedule(static)
  for (std::size_t i = 0; i < sources.count; ++i) {
    const Tag<Real> d;
    const std::size_t lanes = hn::Lanes(d);
    const Vector3<Real> own = broadcast_vector3(sources.position, i);
    double total = 0;
    for (std::size_t tile = 0; tile < sources.count; tile += tile_size) {
      Vector<Real> sum = hn::Zero(d);
      for (std::size_t j = tile; j < std::min(tile + tile_size, sources.count); j += lanes) {
        const Vector<Real> r2 = softened_square(difference(load_vector3(sources.position, j), own),
                                                hn::Set(d, sources.softening_squared));
        Vector<Real> inverse = r2 * scaled_inverse_cube<Real>(r2);
        if (i - j < lanes || j + lanes > sources.count) {
          const auto self = hn::Xor(lanes_before<Real>(i, j), lanes_before<Real>(i + 1, j));
          inverse =
              hn::IfThenElseZero(hn::AndNot(self, lanes_before<Real>(sources.count, j)), inverse);
        }
        sum = hn::MulAdd(hn::Load(d, sources.mass + j), inverse, sum);
      }
      total += sum_lanes<Real>(sum);
    }
    potentials[i] = -deferred_factor<Real> * total;
  }
}

void tuned_fp32(const CpuSources<float>& sources, float* scratch, Components<float> result) {
  sum_pairs_once(sources, scratch, result);
}

void tuned_fp64(const CpuSources<double>& sources, double* scratch, Components<double> result) {
  sum_pairs_once(sources, scratch, result);
}

void potentials_fp32(const CpuSources<float>& sources, double* potentials) {
  sum_potentials(sources, potentials);
}

void potentials_fp64(const CpuSources<double>& sources, double* potentials) {
  sum_potentials(sources, potentials);
}

}  // namespace
}  // namespace benchd::nbody::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchd::nbody {

HWY_EXPORT(tuned_fp32);
HWY_EXPORT(tuned_fp64);
HWY_EXPORT(potentials_fp32);
HWY_EXPORT(potentials_fp64);

void tuned_accelerations(const CpuSources<float>& sources, float* scratch,
                         Components<float> accelerations) {
  HWY_DYNAMIC_DISPATCH(tuned_fp32)(sources, scratch, accelerations);
}

void tuned_accelerations(const CpuSources<double>& sources, double* scratch,
                         Components<double> accelerations) {
  HWY_DYNAMIC_DISPATCH(tuned_fp64)(sources, scratch, accelerations);
}

void cpu_potentials(const CpuSources<float>& sources, double* potentials) {
  HWY_DYNAMIC_DISPATCH(potentials_fp32)(sources, potentials);
}

void cpu_potentials(const CpuSources<double>& sources, double* potentials) {
  HWY_DYNAMIC_DISPATCH(potentials_fp64)(sources, potentials);
}

}  // namespace benchd::nbody
#endif
