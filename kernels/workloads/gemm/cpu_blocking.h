#pragma once

#include <cstddef>
#include <vector>

#include "kernels/workloads/gemm/problem.h"

// How a product is divided among threads and cut to fit the caches.
namespace benchd::gemm {

// Fewer than `threads` where waking them would take longer than their share of the work.
int useful_threads(const Shape& shape, int threads);

// One thread, all of them, or both where only a trial can tell.
std::vector<int> teams_to_try(const Shape& shape, int threads);

// Calls work(i) for each i below `count`. One thread alone pays nothing for OpenMP.
template <typename Work>
void share_out(int threads, std::size_t count, const Work& work) {
  if (threads == 1) {
    for (std::size_t i = 0; i < count; ++i) {
      work(i);
    }
    return;
  }
  // A smaller team would make OpenMP end the other pinned threads.
#pragma omp parallel for schedule(static)
  for (std::size_t i = 0; i < count; ++i) {
    work(i);
  }
}

struct Range {
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

// One thread's part of C.
struct Region {
  Range rows;
  Range columns;
};

// A product of parts of the matrices. It overwrites its region of C.
template <typename Real>
struct Portion {
  Operands<Real> whole;
  Region region;
  Range depths;
};

// The micro-kernel's tile of C.
struct TileShape {
  std::size_t rows;
  std::size_t columns;
  std::size_t lanes;
};

// Each thread packs its own columns of B and copies its own rows of A. That costs as much as this
// many more rows and columns of the product.
constexpr std::size_t packing_rows = 32;
constexpr std::size_t copying_columns = 16;

// At most one region for each thread, none of them empty.
std::vector<Region> divide_among_threads(const Shape& shape, const TileShape& tile, int threads);

// The length of the fewest equal pieces, each a multiple of `unit` and at most about `limit`.
std::size_t even_piece(std::size_t total, std::size_t limit, std::size_t unit);

// What a packed block of B may take of a core's second-level cache.
std::size_t packed_block_bytes();

}  // namespace benchd::gemm
