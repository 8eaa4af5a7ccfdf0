#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

#include "kernels/harness/base/matrix_formats.h"

// Which matrix instructions a GPU has. A generation is a compute capability, such as 90.
namespace benchd::cuda {

// The only one with wgmma, for which a file must be compiled as 90a.
inline constexpr int wgmma_generation = 90;

inline constexpr int no_generation = 9999;

// The first whose code can hold `mma` in this format. A kernel runs the code of the generation that
// it was compiled for, which may be older than the GPU.
constexpr int first_mma_generation(MatrixFormat format) {
  if (format == MatrixFormat::fp16 || format == MatrixFormat::int8) {
    return 75;
  }
  if (format == MatrixFormat::fp8) {
    return CUDART_VERSION >= 12040 ? 89 : no_generation;
  }
  return 80;
}

// Of a DeviceSpec's architecture, such as "sm_90"; 0 for any other text.
int generation_of(std::string_view architecture);

// Multiply-adds that one multiprocessor's matrix units complete in a cycle, on dense matrices and
// by their fastest instruction; 0 if that is not known.
int matrix_multiply_adds_per_cycle(int generation, MatrixFormat format);

// False where the instruction would run on other units, far more slowly.
bool has_matrix_unit(int generation, std::string_view model, MatrixFormat format);

}  // namespace benchd::cuda
