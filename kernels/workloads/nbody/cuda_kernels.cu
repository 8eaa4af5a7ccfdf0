#include "kernels/harness/base/numbers.h"
#include "kernels/workloads/nbody/cuda_kernels.h"
#include "kernels/workloads/nbody/cuda_pairs.cuh"
#include "kernels/workloads/nbody/cuda_step.cuh"

namespace benchd::nbody {
namespace {

// Small enough that 16384 bodies still give a block to nearly every multiprocessor.
constexpr unsigned block_size = 128;

// HIP's rsqrt() takes only doubles.
__device__ float inverse_root(float r2) { return rsqrtf(r2); }
__device__ double inverse_root(double r2) { return rsqrt(r2); }

// The textbook scheme: a thread a body, with the sources passing through shared memory a tile at a
// time. `visit` gets each source's mass, its offset and their inverse distance.
template <typename Real, typename Visit, typename FinishTile>
__device__ void visit_sources(const CudaSources<Real>& sources, unsigned i, Visit visit,
                              FinishTile finish_tile) {
  __shared__ Quad<Real> tile[block_size];
  const Quad<Real> own = sources.position[i];
  for (unsigned first = 0; first < sources.padded_count; first += block_size) {
    tile[threadIdx.x] = sources.position[first + threadIdx.x];
    __syncthreads();
#pragma unroll 16
    for (unsigned k = 0; k < block_size; ++k) {
      const Quad<Real> other = tile[k];
      const Triple<Real> r{other.x - own.x, other.y - own.y, other.z - own.z};
      const Real inverse =
          inverse_root(sources.softening_squared + r.x * r.x + r.y * r.y + r.z * r.z);
      visit(other.w, r, first + k == i ? Real{0} : inverse);
    }
    finish_tile();
    __syncthreads();
  }
}

template <typename Real>
__global__ void sum_all_pulls(CudaSources<Real> sources, Real* acceleration) {
  const unsigned i = blockIdx.x * block_size + threadIdx.x;
  Triple<Real> sum{};
  visit_sources(
      sources, i,
      [&](Real mass, const Triple<Real>& r, Real inverse) {
        const Real strength = mass * inverse * inverse * inverse;
        sum = {sum.x + strength * r.x, sum.y + strength * r.y, sum.z + strength * r.z};
      },
      [] {});
  const std::size_t stride = sources.padded_count;
  acceleration[i] = sum.x;
  acceleration[i + stride] = sum.y;
  acceleration[i + 2 * stride] = sum.z;
}

template <typename Real>
__global__ void sum_potentials(CudaSources<Real> sources, double* potential) {
  const unsigned i = blockIdx.x * block_size + threadIdx.x;
  Real tile_sum = 0;
  double total = 0;
  visit_sources(
      sources, i, [&](Real mass, const Triple<Real>&, Real inverse) { tile_sum += mass * inverse; },
      [&] {
        total -= tile_sum;
        tile_sum = 0;
      });
  potential[i] = total;
}

template <typename Real>
__global__ void advance_bodies(CudaState<Real> state, Real kick, Real dt) {
  const unsigned i = blockIdx.x * block_size + threadIdx.x;
  if (i < state.count) {
    advance_body(state, i, kick, dt);
  }
}

}  // namespace

template <typename Real>
void CudaKernels<Real>::classic_accelerations(const CudaSources<Real>& sources,
                                              Real* acceleration) {
  sum_all_pulls<<<sources.padded_count / block_size, block_size>>>(sources, acceleration);
}

template <typename Real>
void CudaKernels<Real>::tuned_accelerations(const CudaSources<Real>& sources, unsigned count,
                                            Real* acceleration, const cudaDeviceProp& gpu) {
  cuda::with_warp_size(gpu.warpSize, [&](auto size) {
    constexpr unsigned lanes = decltype(size)::value;
    sum_pairs_once<Real, lanes><<<gpu.multiProcessorCount, PairShare<Real, lanes>::threads>>>(
        sources, count, acceleration);
  });
}

template <typename Real>
void CudaKernels<Real>::advance(const CudaState<Real>& state, Real kick, Real dt) {
  advance_bodies<<<state.padded_count / block_size, block_size>>>(state, kick, dt);
}

template <typename Real>
CudaSteps<Real> CudaKernels<Real>::whole_steps([[maybe_unused]] const CudaState<Real>& state,
                                               [[maybe_unused]] Real softening_squared,
                                               [[maybe_unused]] const cudaDeviceProp& gpu) {
#ifdef __HIP__
  return {};
#else
  if (gpu.cooperativeLaunch == 0) {
    return {};
  }
  const auto launcher = [&](auto kernel, unsigned blocks, unsigned threads, std::size_t bytes) {
    // If this fails, so does the next launch, which is checked.
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(bytes));
    return [=](Real kick, Real dt, unsigned steps) {
      cudaLaunchAttribute together{};
      together.id = cudaLaunchAttributeCooperative;
      together.val.cooperative = 1;
      const cudaLaunchConfig_t config{blocks, threads, bytes, nullptr, &together, 1};
      cudaLaunchKernelEx(&config, kernel, state, softening_squared, kick, dt, steps);
    };
  };
  const unsigned warps =
      max(FewBodies::least_warps, divide_up(state.count, gpu.multiProcessorCount));
  const std::size_t bytes = state.padded_count * sizeof(Quad<Real>);
  // Shared memory delivers fp64 so slowly that pairs win sooner.
  const unsigned most_warps =
      sizeof(Real) == sizeof(float) ? FewBodies::most_warps : FewBodies::least_warps;
  if (warps <= most_warps && bytes <= gpu.sharedMemPerBlockOptin) {
    return {launcher(step_few_bodies<Real>, divide_up(state.count, warps), 32 * warps, bytes),
            false};
  }
  return {launcher(step_by_pairs<Real>, gpu.multiProcessorCount, PairShare<Real, 32>::threads, 0)};
#endif
}

template <typename Real>
void CudaKernels<Real>::potentials(const CudaSources<Real>& sources, double* potential) {
  sum_potentials<<<sources.padded_count / block_size, block_size>>>(sources, potential);
}

template struct CudaKernels<float>;
template struct CudaKernels<double>;

}  // namespace benchd::nbody
