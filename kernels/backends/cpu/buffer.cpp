#include "kernels/backends/cpu/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "common/error.h"
#include "common/text/units.h"
#include "kernels/harness/base/numbers.h"

namespace benchd::cpu {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page_bytes, huge_page_bytes, memory, bytes) != nullptr) {
    madvise(memory, bytes - bytes % huge_page_bytes, MADV_HUGEPAGE);
  }
}

std::unique_ptr<void, FreeMemory> allocate_poisoned(std::size_t bytes) {
  constexpr std::size_t page_bytes = 4096;
  const std::size_t alignment = bytes >= huge_page_bytes ? huge_page_bytes : page_bytes;
  const std::size_t rounded = round_up(std::max<std::size_t>(bytes, 1), alignment);
  std::unique_ptr<void, FreeMemory> memory(std::aligned_alloc(alignment, rounded));
  if (!memory) {
    fail(ErrorKind::over_limit, "cannot allocate {} of host memory",
         format_bytes(static_cast<double>(bytes)));
  }
  prefer_huge_pages(memory.get(), rounded);
  auto* first = static_cast<std::byte*>(memory.get());
#pragma omp parallel for schedule(static)
  for (std::size_t offset = 0; offset < rounded; offset += page_bytes) {
    std::memset(first + offset, 0xff, page_bytes);
  }
  return memory;
}

}  // namespace benchd::cpu
