// Hopper's copy engine, which moves boxes of a matrix between the GPU's memory and shared memory,
// and the barriers on which it counts their bytes. Boxes are 128 bytes wide, and lie swizzled.

#pragma once

#include <cuda.h>

#include "kernels/backends/cuda/api.h"
#include "kernels/backends/cuda/matrix_units.cuh"

namespace benchd::cuda {

// Outside the matrix, loads give zeros and stores do nothing. The stride is a multiple of 16.
inline CUtensorMap map_boxes(const void* matrix, CUtensorMapDataType type, std::size_t entry_bytes,
                             std::size_t rows, std::size_t row_bytes, std::size_t stride_bytes,
                             unsigned box_rows) {
  // Through the runtime, so that the worker starts without a driver.
  void* encode = nullptr;
#if CUDART_VERSION >= 12050
  check(
      cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault),
      "describing a matrix");
#else
  check(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &encode, cudaEnableDefault),
        "describing a matrix");
#endif
  const cuuint64_t size[] = {row_bytes / entry_bytes, rows};
  const cuuint64_t stride = stride_bytes;
  const cuuint32_t box[] = {static_cast<unsigned>(shared_row_bytes / entry_bytes), box_rows};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map{};
  const CUresult status = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, type, 2, const_cast<void*>(matrix), size, &stride, box, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(status == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue, "describing a matrix");
  return map;
}

__device__ inline void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// In shared memory. A phase ends when all have arrived, and all expected bytes have landed.
class CopyBarrier {
 public:
  __device__ void set_up(unsigned arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals)
                 : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }
  // At this barrier's like in a block of the cluster.
  __device__ void arrive_in(unsigned block) {
    asm volatile(
        "{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1; "
        "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(address()),
        "r"(block)
        : "memory");
  }
  __device__ void arrive_expecting(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }
  // For the end of a phase that is even or odd. Before the first, an odd one counts as ended.
  __device__ void wait(unsigned parity) {
    asm volatile(
        "{ .reg .pred ended; again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1; "
        "@!ended bra again; }" ::"r"(address()),
        "r"(parity)
        : "memory");
  }
  __device__ unsigned address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

// With several `Blocks`, the box lands at the same place in each block of the cluster.
template <int Blocks>
__device__ void load_box(void* to, const CUtensorMap& map, int row, int column,
                         CopyBarrier& landed) {
  if constexpr (Blocks == 1) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(to)),
        "l"(&map), "r"(column), "r"(row), "r"(landed.address())
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
        "l"(&map), "r"(column), "r"(row), "r"(landed.address()),
        "h"(static_cast<unsigned short>((1 << Blocks) - 1))
        : "memory");
  }
}

// Whoever wrote the box has called publish_to_wgmma(). The L2 cache is told that it will not be
// read again.
__device__ inline void store_box(const CUtensorMap& map, int row, int column, const void* from) {
  asm volatile(
      "{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy; "
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group.L2::cache_hint "
      "[%0, {%1, %2}], [%3], policy; cp.async.bulk.commit_group; }" ::"l"(&map),
      "r"(column), "r"(row), "r"(shared_address(from))
      : "memory");
}

// Until all but the `Pending` latest of this thread's boxes have left shared memory.
template <int Pending>
__device__ void await_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

// For every thread of a cluster.
__device__ inline void meet_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

}  // namespace benchd::cuda
