#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/workloads/spmv/scalar.h"

namespace benchd::spmv {

// Indices have 32 bits, with room left for a kernel to step past the end.
inline constexpr std::size_t max_entries = 2'000'000'000;
inline constexpr std::size_t max_dimension = 250'000'000;
inline constexpr int max_block_size = 32;

// In fp64 on the host. A complex number takes two places, its real part first.
using Vector = std::vector<double>;

struct Shape {
  std::size_t rows = 0;
  std::size_t columns = 0;
  // Stored positions, explicit zeros included.
  std::size_t entries = 0;
  bool is_complex = false;

  [[nodiscard]] std::size_t parts() const { return is_complex ? 2 : 1; }
};

// Which positions, or which aligned blocks, are stored. Columns ascend within a row.
struct Pattern {
  std::vector<Index> row_start;
  std::vector<Index> column;
};

struct Row {
  std::span<const Index> columns;
  std::span<const double> values;
};

// Where a matrix that is not stored writes a row.
struct RowBuffer {
  std::vector<Index> columns;
  Vector values;
};

// The problem as it is given: the source of the reference and of every device's format.
class Matrix {
 public:
  explicit Matrix(const Shape& shape) : shape_(shape) {}
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;
  virtual ~Matrix() = default;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] virtual std::size_t entries_before(std::size_t row) const = 0;
  [[nodiscard]] virtual Row row(std::size_t row, RowBuffer& buffer) const = 0;
  [[nodiscard]] virtual Pattern block_pattern(int block_size) const = 0;
  // How many elements of x a product reads.
  [[nodiscard]] virtual std::size_t used_columns() const = 0;

 private:
  Shape shape_;
};

class CsrMatrix final : public Matrix {
 public:
  CsrMatrix(std::size_t columns, bool is_complex, Pattern pattern, Vector values);

  [[nodiscard]] std::size_t entries_before(std::size_t row) const override;
  [[nodiscard]] Row row(std::size_t row, RowBuffer& buffer) const override;
  [[nodiscard]] Pattern block_pattern(int block_size) const override;
  [[nodiscard]] std::size_t used_columns() const override;
  // Gives up, with a count above `limit`, as soon as it is clear that there are more than that.
  [[nodiscard]] std::size_t count_blocks(int block_size, std::size_t limit = max_entries) const;

 private:
  template <typename OnBlock, typename OnRowEnd>
  void visit_blocks(int block_size, const OnBlock& on_block, const OnRowEnd& on_row_end) const;

  Pattern pattern_;
  Vector values_;
};

}  // namespace benchd::spmv
