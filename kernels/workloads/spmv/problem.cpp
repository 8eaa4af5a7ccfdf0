#include "kernels/workloads/spmv/problem.h"

#include <algorithm>

namespace benchd::spmv {

const ReferenceProduct& Problem::reference() {
  if (!reference_) {
    reference_ = reference_product(*matrix_, standard_vector(matrix_->shape()));
  }
  return *reference_;
}

const Packed& Problem::packed(ScalarType type, Format format) {
  if (format.block_size == 1) {
    format = {};
  }
  if (!packed_ || packed_->format != format || packed_->type.is_fp64 != type.is_fp64) {
    packed_.reset();
    packed_ = pack(*matrix_, type, format);
  }
  return *packed_;
}

std::size_t Problem::blocks(int block_size) {
  return block_size == 1 ? matrix_->shape().entries : block_counts(block_size).total;
}

int Problem::worthwhile_block_size(ScalarType type, int block_size, std::size_t gpu_threads) {
  const Shape& shape = matrix_->shape();
  if (block_size == 1 || shape.is_complex) {
    return 1;
  }
  const auto [total, longest_row] = block_counts(block_size);
  const bool is_smaller =
      matrix_bytes(shape, type, block_size, total) < matrix_bytes(shape, type, 1, shape.entries) &&
      total * block_size * block_size <= max_entries;
  // A row this much longer than the mean would still be running when the others have finished.
  const std::size_t mean_row = total / divide_up<std::size_t>(shape.rows, block_size);
  const bool is_even = longest_row <= 8 * mean_row + 64;
  // A thread takes 16 bytes of each block in its row.
  const std::size_t row_threads =
      std::min<std::size_t>(256, block_size * block_size * type.bytes() / 16);
  const bool fills_device = mean_row <= 32 || total / mean_row * row_threads >= gpu_threads;
  return is_smaller && is_even && fills_device ? block_size : 1;
}

const Problem::BlockCounts& Problem::block_counts(int block_size) {
  const auto [found, is_new] = block_counts_.try_emplace(block_size);
  BlockCounts& counts = found->second;
  if (is_new) {
    const Pattern pattern = matrix_->block_pattern(block_size);
    counts.total = pattern.column.size();
    for (std::size_t row = 1; row < pattern.row_start.size(); ++row) {
      counts.longest_row = std::max<std::size_t>(
          counts.longest_row, pattern.row_start[row] - pattern.row_start[row - 1]);
    }
  }
  return counts;
}

}  // namespace benchd::spmv
