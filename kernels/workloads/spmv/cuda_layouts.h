#pragma once

#include <cstdint>

#include "kernels/backends/cuda/device.h"
#include "kernels/workloads/spmv/cuda_products.h"
#include "kernels/workloads/spmv/variant.h"

// The ways in which `tuned` can multiply CSR. Each product owns its layout on the GPU.
namespace benchd::spmv {

struct CudaLayout {
  Choice choice;
  CudaProduct product;
};

CudaLayout tile_layout(cuda::Device& device, const Packed& matrix);
CudaLayout narrow_layout(cuda::Device& device, const Packed& matrix);
// With no more slots than `most_slots`, nor than the GPU has room for.
CudaLayout panel_layout(cuda::Device& device, const Packed& matrix, std::size_t cuts,
                        std::size_t most_slots = SIZE_MAX);

// The fastest in a trial on `a`, whose x may hold anything.
CudaLayout fastest_layout(cuda::Device& device, const Setup& setup, const Operands& a);

}  // namespace benchd::spmv
