#pragma once

#include <fmt/core.h>

#include <complex>
#include <map>
#include <string>
#include <vector>

#include "kernels/harness/base/random.h"
#include "tests/kernels/workloads/spmv/helpers.h"

namespace benchd::spmv {

struct Expected {
  double nnz = 0;
  std::complex<double> y_sum;
  double y_norm2 = 0;
  // The sum of |a| x.
  double magnitude = 0;
};

// Writes a file of random values and works out its product, without any of the workload's code.
class RandomFile {
 public:
  RandomFile(int rows, int columns, bool is_complex = false)
      : columns_(columns), is_complex_(is_complex), y_(rows) {}

  // A position outside the matrix is left out.
  void add(int row, int column) {
    if (row >= std::ssize(y_) || column >= columns_) {
      return;
    }
    const auto draw = [&] { return static_cast<int>(random_.below(199)) - 99; };
    const int re = draw();
    const int im = is_complex_ ? draw() : 0;
    body_ += std::to_string(row + 1) + ' ' + std::to_string(column + 1) + ' ' + std::to_string(re) +
             (is_complex_ ? "e-2 " + std::to_string(im) : "") + "e-2\n";
    const auto term = std::complex<double>(re, im) * (1 + column % 7 / 8.0) / 100.0;
    y_[row] += term;
    expected_.y_sum += term;
    expected_.magnitude += std::abs(term);
    ++expected_.nnz;
  }

  [[nodiscard]] std::string text() const {
    return banner(is_complex_ ? "coordinate complex general" : "coordinate real general") +
           fmt::format("{} {} {}\n", y_.size(), columns_, expected_.nnz) + body_;
  }

  [[nodiscard]] Expected expected() const {
    Expected result = expected_;
    for (const auto& value : y_) {
      result.y_norm2 = std::hypot(result.y_norm2, std::abs(value));
    }
    return result;
  }

 private:
  int columns_;
  bool is_complex_;
  std::vector<std::complex<double>> y_;
  harness::Random random_{1};
  std::string body_;
  Expected expected_;
};

// Rectangular, with block rows of 0 to 9 blocks, and with its last blocks cut short.
inline RandomFile ragged_blocks(int size) {
  const int block_rows = 4 + 700 / (size * size);
  RandomFile file(block_rows * size - 1, 19 * size - 1);
  for (int block_row = 0; block_row < block_rows; ++block_row) {
    for (int k = 0; k < (9 + block_row) % 10 * size * size; ++k) {
      const int block = 18 - block_row % 2 - 2 * (k / (size * size));
      file.add(block_row * size + k / size % size, block * size + k % size);
    }
  }
  return file;
}

// Rows around the lengths of a run and of a tile, among many empty and short ones.
inline RandomFile uneven_rows(bool is_complex) {
  const std::map<int, int> long_rows{{0, 1025}, {5, 1024}, {9, 31},     {10, 33},
                                     {11, 700}, {300, 64}, {2999, 5000}};
  RandomFile file(3000, 5000, is_complex);
  for (int row = 0; row < 3000; ++row) {
    const int usual = row < 800 ? row % 9 : 0;
    for (int k = 0; k < (long_rows.contains(row) ? long_rows.at(row) : usual); ++k) {
      file.add(row, (row + 7 * k) % 5000);
    }
  }
  return file;
}

}  // namespace benchd::spmv
