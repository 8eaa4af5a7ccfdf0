#pragma once

#include <string>
#include <vector>

#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/gemm/cuda_kernels.h"
#include "kernels/workloads/gemm/trial.h"

// How `tuned` chooses a kernel, and a division of the work, for a shape and a GPU.
namespace benchd::gemm {

// The most that it allocates beside the matrices and their padded copies.
constexpr std::size_t partial_sums_bytes = std::size_t{64} << 20;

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

// What the narrow formats need for copies of A and B whose rows are aligned.
std::size_t padded_copies_bytes(const Problem& problem);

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

// The fastest of the paths that a model finds promising.
Routine bind_cuda_tuned(cuda::Device& device, const Problem& problem, const Matrices& matrices);

}  // namespace benchd::gemm
