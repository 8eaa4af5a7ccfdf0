#include "kernels/workloads/spmv/packed.h"

#include <algorithm>
#include <mutex>

#include "kernels/backends/cpu/share_out.h"

namespace benchd::spmv {
namespace {

template <typename T>
cpu::Buffer<T> to_buffer(const std::vector<T>& values) {
  cpu::Buffer<T> buffer(values.size());
  std::ranges::copy(values, buffer.data());
  return buffer;
}

template <typename Real>
void pack_rows(const Matrix& matrix, Packed& packed) {
  const Shape& shape = matrix.shape();
  packed.row_start = cpu::Buffer<Index>(shape.rows + 1);
  packed.column = cpu::Buffer<Index>(shape.entries);
  packed.values = cpu::Buffer<std::byte>(shape.entries * packed.type.bytes());
  auto* values = reinterpret_cast<Real*>(packed.values.data());
#pragma omp parallel
  {
    RowBuffer buffer;
#pragma omp for schedule(static)
    for (std::size_t i = 0; i < shape.rows; ++i) {
      const Row row = matrix.row(i, buffer);
      const std::size_t first = matrix.entries_before(i);
      packed.row_start[i] = static_cast<Index>(first);
      std::ranges::copy(row.columns, packed.column.data() + first);
      std::ranges::transform(row.values, values + first * shape.parts(),
                             [](double value) { return static_cast<Real>(value); });
    }
  }
  packed.row_start[shape.rows] = static_cast<Index>(shape.entries);
}

template <typename Real>
void pack_block_row(const Matrix& matrix, const Packed& packed, std::size_t block_row,
                    RowBuffer& buffer) {
  const std::size_t size = packed.format.block_size;
  const std::size_t area = size * size;
  const bool by_rows = packed.format.order == Order::row_major;
  const std::size_t row_stride = by_rows ? size : 1;
  const std::size_t column_stride = by_rows ? 1 : size;
  auto* values = reinterpret_cast<Real*>(packed.values.data());
  std::fill(values + packed.row_start[block_row] * area,
            values + packed.row_start[block_row + 1] * area, Real{0});

  for (std::size_t r = 0; r < std::min(size, packed.shape.rows - block_row * size); ++r) {
    const Row row = matrix.row(block_row * size + r, buffer);
    std::size_t k = 0;
    for (std::size_t block = packed.row_start[block_row]; k < row.columns.size(); ++block) {
      const std::size_t first_column = packed.column[block] * size;
      Real* line = values + block * area + r * row_stride;
      for (; k < row.columns.size() && row.columns[k] - first_column < size; ++k) {
        line[(row.columns[k] - first_column) * column_stride] = static_cast<Real>(row.values[k]);
      }
    }
  }
}

template <typename Real>
void pack_blocks(const Matrix& matrix, Packed& packed) {
  const int size = packed.format.block_size;
  const Pattern pattern = matrix.block_pattern(size);
  packed.row_start = to_buffer(pattern.row_start);
  packed.column = to_buffer(pattern.column);
  packed.values = cpu::Buffer<std::byte>(pattern.column.size() * size * size * sizeof(Real) +
                                         packed_overrun_bytes);
  const std::size_t block_rows = pattern.row_start.size() - 1;
#pragma omp parallel
  {
    RowBuffer buffer;
#pragma omp for schedule(static)
    for (std::size_t block_row = 0; block_row < block_rows; ++block_row) {
      pack_block_row<Real>(matrix, packed, block_row, buffer);
    }
  }
}

void split_long_row(Tiling& tiling, Index row, Index first_entry, Index end_entry) {
  const auto first_tile = static_cast<Index>(tiling.tiles.size());
  const auto index = static_cast<Index>(tiling.long_rows.size());
  for (Index entry = first_entry; entry < end_entry; entry += tile_size) {
    tiling.tiles.push_back({index, index, entry, std::min(end_entry, entry + tile_size)});
  }
  tiling.long_rows.push_back({row, first_tile, static_cast<Index>(tiling.tiles.size())});
}

}  // namespace

Operands Packed::operands() const {
  return {.type = type,
          .block_size = format.block_size,
          .block_rows = static_cast<Index>(row_start.size() - 1),
          .block_columns = static_cast<Index>(padded_columns() / format.block_size),
          .blocks = static_cast<Index>(column.size()),
          .row_start = row_start.data(),
          .column = column.data(),
          .values = values.data()};
}

Packed pack(const Matrix& matrix, ScalarType type, Format format) {
  Packed packed{.type = type, .format = format, .shape = matrix.shape()};
  with_real(type, [&]<typename Real>(Real /*zero*/) {
    if (format.block_size == 1) {
      pack_rows<Real>(matrix, packed);
    } else {
      pack_blocks<Real>(matrix, packed);
    }
  });
  return packed;
}

std::size_t matrix_bytes(const Shape& shape, ScalarType type, int block_size, std::size_t blocks) {
  const std::size_t size = block_size;
  return (divide_up(shape.rows, size) + 1 + blocks) * sizeof(Index) +
         blocks * size * size * type.bytes();
}

int best_block_size(const CsrMatrix& matrix, ScalarType type) {
  const Shape& shape = matrix.shape();
  // The fewest bytes so far, and their size. They let the count for another size give up early.
  std::pair best(matrix_bytes(shape, type, 1, shape.entries), 1);
  std::mutex mutex;
  const auto try_size = [&](int size) {
    std::unique_lock lock(mutex);
    const std::size_t affordable =
        std::min(best.first / type.bytes(), max_entries) / static_cast<std::size_t>(size * size);
    lock.unlock();
    if (const std::size_t blocks = matrix.count_blocks(size, affordable); blocks <= affordable) {
      lock.lock();
      best = std::min(best, {matrix_bytes(shape, type, size, blocks), size});
    }
  };
  // Each count has a mark for every block column, so a very wide matrix takes them one by one.
  const int shares = shape.columns <= shape.entries ? max_block_size - 1 : 1;
  cpu::share_out(shares, [&](int share) {
    for (int size = 2 + share; size <= max_block_size; size += shares) {
      try_size(size);
    }
  });
  return best.second;
}

std::vector<std::byte> narrow(const Vector& values, ScalarType type, std::size_t length) {
  std::vector<std::byte> bytes(length * type.bytes());
  with_real(type, [&]<typename Real>(Real /*zero*/) {
    std::ranges::transform(values, reinterpret_cast<Real*>(bytes.data()),
                           [](double value) { return static_cast<Real>(value); });
  });
  return bytes;
}

Vector widen(std::span<const std::byte> bytes, ScalarType type) {
  Vector values;
  with_real(type, [&]<typename Real>(Real /*zero*/) {
    const auto* first = reinterpret_cast<const Real*>(bytes.data());
    const std::size_t count = bytes.size() / sizeof(Real);
    values.assign(first, first + count);
  });
  return values;
}

Tiling make_tiles(std::span<const Index> row_start) {
  Tiling tiling;
  const auto rows = static_cast<Index>(row_start.size() - 1);
  for (Index row = 0; row < rows;) {
    const Index first_entry = row_start[row];
    Index end = row;
    while (end < std::min(rows, row + tile_size) && row_start[end + 1] - first_entry <= tile_size) {
      ++end;
    }
    if (end == row) {
      split_long_row(tiling, row, first_entry, row_start[++end]);
    } else {
      tiling.tiles.push_back({row, end, first_entry, row_start[end]});
    }
    row = end;
  }
  return tiling;
}

}  // namespace benchd::spmv
