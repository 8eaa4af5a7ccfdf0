#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/harness/base/matrix_formats.h"

// Products whose operands never leave the chip, in a form that can be checked.
//
// A row of A or B is cut into slices, each as long as one instruction takes. A round starts from
// zero, and adds the product of every slice of A with every slice of B, `repeats` times. That is
// short enough for one missing instruction to stand out from the rounding. Each team of threads
// does the same round again and again, and adds the 32-bit words of all its sums up as integers:
// the units are deterministic, so this checksum is right to the bit or some round was wrong.
namespace benchd::tensor {

struct Shape {
  MatrixFormat format;
  const char* instruction;
  // Of the sums. B has a row for each of their columns.
  std::size_t rows;
  std::size_t columns;
  std::size_t slice_bytes;
  std::size_t slices;
  std::size_t repeats;
  // Odd, so that the checksum loses no bit.
  std::uint32_t rounds;
  std::size_t teams;
  // Each thread of a team gives its own part of the checksum.
  std::size_t team_size;

  [[nodiscard]] std::size_t row_bytes() const { return slices * slice_bytes; }
  [[nodiscard]] std::size_t slice_length() const { return slice_bytes / info_of(format).bytes; }
  // The instructions that one sum goes through in a round.
  [[nodiscard]] std::size_t steps() const { return slices * slices * repeats; }
  [[nodiscard]] std::size_t sum_words() const {
    return rows * columns * (format == MatrixFormat::fp64 ? 2 : 1);
  }
};

}  // namespace benchd::tensor
