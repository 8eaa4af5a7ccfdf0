#pragma once

#include <cstdint>

#include "kernels/workloads/tensor/problem.h"

namespace benchd::tensor {

struct CudaClock {
  std::uint64_t cycles;
  std::uint64_t nanoseconds;
};

struct CudaBuffers {
  const void* a;
  const void* b;
  void* sums;
  std::uint32_t* checksums;
  // Each launch adds to it.
  CudaClock* clock;
};

// The generation whose `mma` kernels a GPU of that generation would run; 0 if there is none.
int built_generation(int generation);
// The same for the current GPU, as its driver has chosen.
int loaded_generation();

Shape mma_shape(MatrixFormat format, unsigned multiprocessors);
void launch_mma(const Shape& shape, const CudaBuffers& buffers);

Shape volta_shape(unsigned multiprocessors);
void launch_volta(const Shape& shape, const CudaBuffers& buffers);

// False if the driver has no code of these for the current GPU.
bool can_run_wgmma();
Shape wgmma_shape(MatrixFormat format, unsigned multiprocessors);
void launch_wgmma(const Shape& shape, const CudaBuffers& buffers);

}  // namespace benchd::tensor
