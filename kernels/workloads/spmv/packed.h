#pragma once

#include "kernels/backends/cpu/buffer.h"
#include "kernels/workloads/spmv/matrix.h"
#include "kernels/workloads/spmv/operands.h"

// A matrix in the format and precision in which a device takes it.
namespace benchd::spmv {

// Of the values inside a block.
enum class Order : std::uint8_t { row_major, column_major };

struct Format {
  int block_size = 1;
  Order order = Order::row_major;

  bool operator==(const Format&) const = default;
};

// A vector load may reach this far past the last value.
inline constexpr std::size_t packed_overrun_bytes = 256;

struct Packed {
  ScalarType type;
  Format format;
  Shape shape;
  cpu::Buffer<Index> row_start;
  cpu::Buffer<Index> column;
  cpu::Buffer<std::byte> values;

  // The last blocks are filled up with zeros, and vectors are padded to match.
  [[nodiscard]] std::size_t padded_rows() const { return padded(shape.rows); }
  [[nodiscard]] std::size_t padded_columns() const { return padded(shape.columns); }
  [[nodiscard]] std::size_t padded(std::size_t size) const {
    return divide_up<std::size_t>(size, format.block_size) * format.block_size;
  }
  // Without x and y.
  [[nodiscard]] Operands operands() const;
};

Packed pack(const Matrix& matrix, ScalarType type, Format format);

// What a format's indices and values take up.
std::size_t matrix_bytes(const Shape& shape, ScalarType type, int block_size, std::size_t blocks);

// The one with the fewest matrix_bytes.
int best_block_size(const CsrMatrix& matrix, ScalarType type);

// `values` rounded to the type, followed by zeros up to `length` numbers; and back.
std::vector<std::byte> narrow(const Vector& values, ScalarType type, std::size_t length);
Vector widen(std::span<const std::byte> bytes, ScalarType type);

struct Tiling {
  std::vector<Tile> tiles;
  std::vector<LongRow> long_rows;
};

Tiling make_tiles(std::span<const Index> row_start);

}  // namespace benchd::spmv
