#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>

#include "kernels/workloads/nbody/quad.h"

// Launchers for the GPU's kernels, on the default stream.
namespace benchd::nbody {

// Positions are padded to a multiple of this, which every kernel's tile divides.
inline constexpr unsigned cuda_padding = 256;

template <typename Real>
struct CudaSources {
  const Quad<Real>* position;
  unsigned padded_count;
  Real softening_squared;
};

template <typename Real>
struct CudaState {
  Quad<Real>* position;
  Quad<Real>* velocity;
  Quad<Real>* acceleration;
  Quad<Real>* coming_position;
  // Three arrays of padded_count, one for each component. The advance pass leaves them zero.
  Real* coming_acceleration;
  unsigned count;
  unsigned padded_count;
};

// Both passes of one step or more, in one launch.
template <typename Real>
struct CudaSteps {
  // Empty if the GPU cannot do that.
  std::function<void(Real kick, Real dt, unsigned steps)> launch;
  bool visits_pairs_once = true;
};

template <typename Real>
struct CudaKernels {
  static void classic_accelerations(const CudaSources<Real>& sources, Real* acceleration);
  // Adds to `acceleration`.
  static void tuned_accelerations(const CudaSources<Real>& sources, unsigned count,
                                  Real* acceleration, const cudaDeviceProp& gpu);
  static void advance(const CudaState<Real>& state, Real kick, Real dt);
  static CudaSteps<Real> whole_steps(const CudaState<Real>& state, Real softening_squared,
                                     const cudaDeviceProp& gpu);
  static void potentials(const CudaSources<Real>& sources, double* potential);
};

}  // namespace benchd::nbody
