#pragma once

#include <cstddef>

// The CPU's O(N^2) loops. Each runs on all the case's threads, in its instruction set.
namespace benchd::nbody {

// Arrays are padded with zeros to a multiple of this, the most lanes that a vector has.
inline constexpr std::size_t cpu_padding = 16;

template <typename Real>
struct Components {
  Real* x;
  Real* y;
  Real* z;
};

template <typename Real>
struct CpuSources {
  Components<Real> position;
  const Real* mass;
  std::size_t count;
  std::size_t padded_count;
  Real softening_squared;
};

void classic_accelerations(const CpuSources<float>& sources, Components<float> accelerations);
void classic_accelerations(const CpuSources<double>& sources, Components<double> accelerations);

constexpr std::size_t band_count(std::size_t threads) { return threads == 1 ? 1 : 5 * threads; }

// `scratch` holds 3 * array_stride(padded_count) values for each band.
void tuned_accelerations(const CpuSources<float>& sources, float* scratch,
                         Components<float> accelerations);
void tuned_accelerations(const CpuSources<double>& sources, double* scratch,
                         Components<double> accelerations);

// Arrays a multiple of 4 KiB apart would compete for the same sets of the first-level cache.
constexpr std::size_t array_stride(std::size_t padded_count) {
  return padded_count + 5 * cpu_padding;
}

void cpu_potentials(const CpuSources<float>& sources, double* potentials);
void cpu_potentials(const CpuSources<double>& sources, double* potentials);

}  // namespace benchd::nbody
