#pragma once

#include <string>
#include <vector>

#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/gemm/cuda_kernels.h"
#include "kernels/workloads/gemm/trial.h"

// How `tuned` chooses a kernel, and a division of the work, for a shape and a GPU.
namespace benchd::gemm {

struct CudaPath {
  CudaKernel kernel;
  Division division;
  bool is_early = has_sm_90_instructions();

  [[nodiscard]] std::string name() const;
};

// Every kernel for this precision that the current GPU has the instructions for.
std::vector<CudaAlternatives> all_kernels(Precision precision);
// Those that can multiply this shape on this GPU, ready to launch.
std::vector<CudaKernel> usable_kernels(const cudaDeviceProp& gpu, const Problem& problem);
// Splits the last `split_tiles` tiles into `parts`, or fewer of either if there are not so many.
CudaPath divide(const CudaKernel& kernel, const Shape& shape, std::size_t split_tiles,
                std::size_t parts);

// By a model, the most promising first.
std::vector<CudaPath> promising_paths(const cudaDeviceProp& gpu, const Problem& problem);

// The most that it allocates beside the matrices.
std::size_t cuda_scratch_bytes(const Problem& problem);

// The matrices, and the scratch memory of any of the paths.
class CudaWorkspace {
 public:
  CudaWorkspace(cuda::Device& device, const Problem& problem, const Matrices& matrices,
                const std::vector<CudaPath>& paths);

  [[nodiscard]] harness::Launch bind(const CudaPath& path) const;

 private:
  using Scratch = std::shared_ptr<void>;

  const cudaDeviceProp& gpu_;
  CudaProduct given_;
  Scratch partial_sums_;
  Scratch padded_a_;
  Scratch padded_b_;
};

// The fastest of the promising paths.
Routine bind_cuda_tuned(cuda::Device& device, const Problem& problem, const Matrices& matrices);

}  // namespace benchd::gemm
