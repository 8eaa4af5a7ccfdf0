#pragma once

#include "kernels/workloads/cache/problem.h"

namespace benchd::cache {

// A reader is a block. Each of its threads writes one word.
inline constexpr unsigned cuda_block_size = 1024;
inline constexpr unsigned cuda_loads_abreast = 8;

struct CudaBuffer {
  std::uint32_t* words;
  std::size_t bytes;
  bool is_shared;
};

void launch_spread(const CudaBuffer& buffer, const std::uint32_t* values, std::size_t count,
                   std::size_t stride);
void launch_read(const CudaBuffer& buffer, const Reading& reading, std::uint32_t* checksums);
void launch_chase(const CudaBuffer& buffer, const Chase& chase, std::uint32_t* checksum);

}  // namespace benchd::cache
