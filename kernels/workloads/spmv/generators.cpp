#include "kernels/workloads/spmv/generators.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/error.h"
#include "kernels/harness/base/random.h"

namespace benchd::spmv {
namespace {

class BandedMatrix final : public Matrix {
 public:
  BandedMatrix(std::size_t block_rows, std::size_t blocks_per_row, int block_size)
      : Matrix({.rows = block_rows * block_size,
                .columns = block_rows * block_size,
                .entries = block_rows * blocks_per_row * block_size * block_size}),
        block_rows_(static_cast<Index>(block_rows)),
        blocks_per_row_(static_cast<Index>(blocks_per_row)),
        block_size_(block_size) {}

  [[nodiscard]] std::size_t entries_before(std::size_t row) const override {
    return row * blocks_per_row_ * block_size_;
  }

  [[nodiscard]] Row row(std::size_t row, RowBuffer& buffer) const override {
    const Index size = block_size_;
    const Index first = first_block(static_cast<Index>(row) / size);
    const Index row_offset = static_cast<Index>(row) % size * size;
    const auto divisor = static_cast<double>(block_rows_);
    buffer.columns.resize(entries_before(1));
    buffer.values.resize(entries_before(1));
    std::iota(buffer.columns.begin(), buffer.columns.end(), first * size);
    for (Index block = 0; block < blocks_per_row_; ++block) {
      double* values = &buffer.values[static_cast<std::size_t>(block) * size];
#pragma omp simd
      for (Index c = 0; c < size; ++c) {
        values[c] = (first + block + row_offset + c) / divisor;
      }
    }
    return {.columns = buffer.columns, .values = buffer.values};
  }

  [[nodiscard]] Pattern block_pattern(int block_size) const override {
    if (block_size != block_size_) {
      fail(ErrorKind::internal, "a banded matrix has only its own block size");
    }
    Pattern blocks{.row_start = {0}};
    for (Index block_row = 0; block_row < block_rows_; ++block_row) {
      for (Index block = 0; block < blocks_per_row_; ++block) {
        blocks.column.push_back(first_block(block_row) + block);
      }
      blocks.row_start.push_back(static_cast<Index>(blocks.column.size()));
    }
    return blocks;
  }

  [[nodiscard]] std::size_t used_columns() const override { return shape().columns; }

 private:
  // The band jumps to the right edge a few rows early, as the study's does.
  [[nodiscard]] Index first_block(Index block_row) const {
    const Index half = blocks_per_row_ / 2;
    if (block_row < half) {
      return 0;
    }
    const Index last = block_rows_ - blocks_per_row_;
    return block_row > last ? last : block_row - half;
  }

  Index block_rows_;
  Index blocks_per_row_;
  Index block_size_;
};

// Builds a real square matrix from entries that come in order.
class RowWriter {
 public:
  explicit RowWriter(std::size_t most_entries) {
    pattern_.column.reserve(most_entries);
    values_.reserve(most_entries);
  }

  void add(std::size_t column, double value) {
    pattern_.column.push_back(static_cast<Index>(column));
    values_.push_back(value);
  }
  void end_row() { pattern_.row_start.push_back(static_cast<Index>(values_.size())); }

  std::unique_ptr<Matrix> finish() {
    const std::size_t rows = pattern_.row_start.size() - 1;
    return std::make_unique<CsrMatrix>(rows, false, std::move(pattern_), std::move(values_));
  }

 private:
  Pattern pattern_{.row_start = {0}};
  Vector values_;
};

// The quantiles of a Pareto distribution with exponent 4/3, shuffled. Square roots, unlike powers,
// round alike on every machine.
std::vector<Index> power_law_lengths(std::size_t rows, harness::Random& random) {
  constexpr double shortest = 2.7;
  const auto count = static_cast<double>(rows);
  std::vector<Index> lengths(rows);
  for (std::size_t rank = 0; rank < rows; ++rank) {
    const double root = std::sqrt(count / static_cast<double>(rank + 1));
    lengths[rank] = static_cast<Index>(std::min(count, shortest * root * std::sqrt(root)));
    std::swap(lengths[rank], lengths[random.below(rank + 1)]);
  }
  return lengths;
}

}  // namespace

std::unique_ptr<Matrix> make_banded(std::size_t block_rows, std::size_t blocks_per_row,
                                    int block_size) {
  return std::make_unique<BandedMatrix>(block_rows, blocks_per_row, block_size);
}

std::unique_ptr<Matrix> make_poisson(std::size_t grid) {
  const std::size_t plane = grid * grid;
  RowWriter writer(7 * plane * grid);
  for (std::size_t row = 0; row < plane * grid; ++row) {
    for (const std::size_t stride : {plane, grid, std::size_t{1}}) {
      if (row / stride % grid > 0) {
        writer.add(row - stride, -1);
      }
    }
    writer.add(row, 6);
    for (const std::size_t stride : {std::size_t{1}, grid, plane}) {
      if (row / stride % grid + 1 < grid) {
        writer.add(row + stride, -1);
      }
    }
    writer.end_row();
  }
  return writer.finish();
}

std::unique_ptr<Matrix> make_power_law(std::size_t rows, std::uint64_t seed) {
  harness::Random random(seed);
  RowWriter writer(power_law_mean_bound * rows);
  for (const std::size_t length : power_law_lengths(rows, random)) {
    // One column from each of `length` equal stretches, which keeps them distinct and in order.
    for (std::size_t k = 0, first = 0; k < length; ++k) {
      const std::size_t end = (k + 1) * rows / length;
      const std::size_t column = first + random.below(end - first);
      writer.add(column, random.symmetric());
      first = end;
    }
    writer.end_row();
  }
  return writer.finish();
}

}  // namespace benchd::spmv
