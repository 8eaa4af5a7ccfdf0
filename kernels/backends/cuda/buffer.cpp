#include "kernels/backends/cuda/buffer.h"

#include "common/error.h"
#include "common/text/units.h"
#include "kernels/backends/cuda/api.h"

namespace benchd::cuda {
namespace {

void copy_and_time(harness::PhaseTimer& phases, void* to, const void* from, std::size_t bytes) {
  check(cudaGetLastError(), "launching a kernel");
  check(cudaDeviceSynchronize(), "running kernels");
  const auto phase = phases.enter(harness::Phase::transfer);
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying between host and device");
}

}  // namespace

Memory::Memory(harness::PhaseTimer& phases, std::size_t bytes) : phases_(&phases), bytes_(bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    cudaMemGetInfo(&free_bytes, &total_bytes);
    fail(ErrorKind::over_limit, "cannot allocate {} on the GPU, which has {} free",
         format_bytes(static_cast<double>(bytes)), format_bytes(static_cast<double>(free_bytes)));
  }
  check(status, "allocating memory");
  memory_.reset(memory);
  check(cudaMemsetAsync(memory, 0xff, bytes), "poisoning memory");
}

void Memory::upload(std::span<const std::byte> bytes) const {
  copy_and_time(*phases_, get(), bytes.data(), bytes.size());
}

void Memory::download(std::span<std::byte> bytes, std::size_t offset) const {
  copy_and_time(*phases_, bytes.data(), static_cast<std::byte*>(get()) + offset, bytes.size());
}

void Memory::fill_with_zeros() const {
  check(cudaMemsetAsync(get(), 0, bytes_), "clearing memory");
}

void Memory::Free::operator()(void* memory) const { cudaFree(memory); }

}  // namespace benchd::cuda
