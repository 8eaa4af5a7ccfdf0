// One block on each multiprocessor reads its window, with eight 16-byte loads of each thread in
// flight. That is 128 KiB, several times what the memory's latency calls for, and a load takes four
// cycles of the first cache, which leaves time for its arithmetic.

#include "kernels/workloads/cache/cuda_kernels.h"

namespace benchd::cache {
namespace {

__global__ void spread(std::uint32_t* words, std::size_t places, const std::uint32_t* values,
                       std::size_t count, std::size_t stride) {
  const std::size_t place = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (place < places) {
    words[place * stride] = values[place % count];
  }
}

template <bool is_shared>
__device__ const uint4* reach(const CudaBuffer& buffer) {
  const auto* vectors = reinterpret_cast<const uint4*>(buffer.words);
  if constexpr (is_shared) {
    extern __shared__ uint4 copy[];
    for (unsigned i = threadIdx.x; i < buffer.bytes / sizeof(uint4); i += blockDim.x) {
      copy[i] = vectors[i];
    }
    __syncthreads();
    return copy;
  } else {
    return vectors;
  }
}

template <bool is_shared, bool skips_first_cache = false>
__global__ void __launch_bounds__(cuda_block_size, 1)
    read_windows(CudaBuffer buffer, Reading reading, std::uint32_t* checksums) {
  const uint4* vectors = reach<is_shared>(buffer);
  const unsigned first = min(blockIdx.x * reading.spacing, reading.buffer - reading.window);
  const unsigned step = cuda_block_size % reading.window;
  unsigned place = threadIdx.x % reading.window;
  unsigned checksum = 0;
#pragma unroll 1
  for (unsigned left = reading.count; left > 0; left -= cuda_block_size * cuda_loads_abreast) {
    uint4 loaded[cuda_loads_abreast];
#pragma unroll
    for (uint4& vector : loaded) {
      vector = skips_first_cache ? __ldcg(&vectors[first + place]) : vectors[first + place];
      place = min(place + step, place + step - reading.window);  // unsigned, so this wraps round
    }
#pragma unroll
    for (const uint4& vector : loaded) {
      checksum += vector.x + vector.y + vector.z + vector.w;
    }
  }
  checksums[blockIdx.x * cuda_block_size + threadIdx.x] = checksum;
}

template <bool is_shared>
__global__ void follow_links(CudaBuffer buffer, Chase chase, std::uint32_t* checksum) {
  const auto* words = reinterpret_cast<const std::uint32_t*>(reach<is_shared>(buffer));
  if (threadIdx.x > 0) {
    return;
  }
#pragma unroll 1
  for (unsigned left = chase.loads; left > 0; left -= chase_step) {
#pragma unroll
    for (unsigned i = 0; i < chase_step; ++i) {
      chase.start = words[chase.start];
      chase.checksum += chase.start;
    }
  }
  *checksum = chase.checksum;
}

}  // namespace

void launch_spread(const CudaBuffer& buffer, const std::uint32_t* values, std::size_t count,
                   std::size_t stride) {
  const std::size_t places = buffer.bytes / sizeof(std::uint32_t) / stride;
  spread<<<places / 256 + 1, 256>>>(buffer.words, places, values, count, stride);
}

void launch_read(const CudaBuffer& buffer, const Reading& reading, std::uint32_t* checksums) {
  const auto global = reading.skips_first_cache ? read_windows<false, true> : read_windows<false>;
  const auto kernel = buffer.is_shared ? read_windows<true> : global;
  kernel<<<reading.readers, cuda_block_size, buffer.is_shared ? buffer.bytes : 0>>>(buffer, reading,
                                                                                    checksums);
}

void launch_chase(const CudaBuffer& buffer, const Chase& chase, std::uint32_t* checksum) {
  if (buffer.is_shared) {
    follow_links<true><<<1, cuda_block_size, buffer.bytes>>>(buffer, chase, checksum);
  } else {
    follow_links<false><<<1, 1>>>(buffer, chase, checksum);
  }
}

}  // namespace benchd::cache
