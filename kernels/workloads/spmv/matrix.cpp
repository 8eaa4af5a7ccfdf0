#include "kernels/workloads/spmv/matrix.h"

#include <algorithm>

#include "kernels/workloads/spmv/operands.h"

namespace benchd::spmv {

CsrMatrix::CsrMatrix(std::size_t columns, bool is_complex, Pattern pattern, Vector values)
    : Matrix({.rows = pattern.row_start.size() - 1,
              .columns = columns,
              .entries = pattern.column.size(),
              .is_complex = is_complex}),
      pattern_(std::move(pattern)),
      values_(std::move(values)) {}

std::size_t CsrMatrix::entries_before(std::size_t row) const { return pattern_.row_start[row]; }

Row CsrMatrix::row(std::size_t row, RowBuffer& /*buffer*/) const {
  const std::size_t first = entries_before(row);
  const std::size_t length = entries_before(row + 1) - first;
  const std::size_t parts = shape().parts();
  return {.columns = std::span(pattern_.column).subspan(first, length),
          .values = std::span(values_).subspan(first * parts, length * parts)};
}

// Names each block of a block row once, in any order, and goes on while on_row_end returns true.
template <typename OnBlock, typename OnRowEnd>
void CsrMatrix::visit_blocks(int block_size, const OnBlock& on_block,
                             const OnRowEnd& on_row_end) const {
  const std::size_t rows = shape().rows;
  std::vector<Index> last_seen_in(divide_up<std::size_t>(shape().columns, block_size), -1);
  for (std::size_t row = 0; row < rows; row += block_size) {
    const std::size_t end = entries_before(std::min(rows, row + block_size));
    const auto marker = static_cast<Index>(row);
    Index block_start = -block_size;
    for (std::size_t entry = entries_before(row); entry < end; ++entry) {
      const Index column = pattern_.column[entry];
      // Neighbours often share a block, which saves the division.
      if (column >= block_start && column < block_start + block_size) {
        continue;
      }
      const Index block = column / block_size;
      block_start = block * block_size;
      if (last_seen_in[block] != marker) {
        last_seen_in[block] = marker;
        on_block(block);
      }
    }
    if (!on_row_end()) {
      return;
    }
  }
}

Pattern CsrMatrix::block_pattern(int block_size) const {
  Pattern blocks{.row_start = {0}};
  visit_blocks(
      block_size, [&](Index block) { blocks.column.push_back(block); },
      [&] {
        std::sort(blocks.column.begin() + blocks.row_start.back(), blocks.column.end());
        blocks.row_start.push_back(static_cast<Index>(blocks.column.size()));
        return true;
      });
  return blocks;
}

std::size_t CsrMatrix::used_columns() const {
  std::vector<std::uint8_t> is_used(shape().columns);
  for (const Index column : pattern_.column) {
    is_used[column] = 1;
  }
  return std::ranges::count(is_used, 1);
}

std::size_t CsrMatrix::count_blocks(int block_size, std::size_t limit) const {
  if (block_size == 1) {
    return shape().entries;
  }
  std::size_t count = 0;
  visit_blocks(block_size, [&](Index /*block*/) { ++count; }, [&] { return count <= limit; });
  return count;
}

}  // namespace benchd::spmv
