// The textbook loop, left to the compiler with -ffast-math. Highway's only part is to have it
// compiled once for each instruction set.

#include <cmath>
#include <utility>

#include "kernels/workloads/nbody/cpu_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/nbody/cpu_classic.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace benchd::nbody::HWY_NAMESPACE {
namespace {

template <typename Real>
void sum_all_pulls(const CpuSources<Real>& sources, Components<Real> accelerations) {
  const Real* mass = sources.mass;
  const Real softening_squared = sources.softening_squared;
  const Components<Real> at = sources.position;
#pragma omp parallel for schedule(static)
  for (std::size_t i = 0; i < sources.count; ++i) {
    Real ax = 0;
    Real ay = 0;
    Real az = 0;
    // Two runs, either side of i, keep a test for j == i out of the loop.
    for (const auto& [begin, end] :
         {std::pair{std::size_t{0}, i}, std::pair{i + 1, sources.count}}) {
      for (std::size_t j = begin; j < end; ++j) {
        const Real dx = at.x[j] - at.x[i];
        const Real dy = at.y[j] - at.y[i];
        const Real dz = at.z[j] - at.z[i];
        const Real inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening_squared);
        const Real strength = mass[j] * inverse * inverse * inverse;
        ax += strength * dx;
        ay += strength * dy;
        az += strength * dz;
      }
    }
    accelerations.x[i] = ax;
    accelerations.y[i] = ay;
    accelerations.z[i] = az;
  }
}

void classic_fp32(const CpuSources<float>& sources, Components<float> accelerations) {
  sum_all_pulls(sources, accelerations);
}

void classic_fp64(const CpuSources<double>& sources, Components<double> accelerations) {
  sum_all_pulls(sources, accelerations);
}

}  // namespace
}  // namespace benchd::nbody::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchd::nbody {

HWY_EXPORT(classic_fp32);
HWY_EXPORT(classic_fp64);

void classic_accelerations(const CpuSources<float>& sources, Components<float> accelerations) {
  HWY_DYNAMIC_DISPATCH(classic_fp32)(sources, accelerations);
}

void classic_accelerations(const CpuSources<double>& sources, Components<double> accelerations) {
  HWY_DYNAMIC_DISPATCH(classic_fp64)(sources, accelerations);
}

}  // namespace benchd::nbody
#endif
