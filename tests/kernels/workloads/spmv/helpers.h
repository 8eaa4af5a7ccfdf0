#pragma once

#include <string>

#include "kernels/workloads/spmv/matrix_file.h"

namespace benchd::spmv {

inline constexpr ScalarType real_fp32{.is_fp64 = false, .is_complex = false};

inline std::unique_ptr<CsrMatrix> parse(const std::string& text) {
  return read_matrix_market({.name = "a.mtx", .bytes = text});
}

// Row by row; a complex number takes two places.
inline Vector dense(const Matrix& matrix) {
  const Shape& shape = matrix.shape();
  const std::size_t parts = shape.parts();
  Vector values(shape.rows * shape.columns * parts);
  RowBuffer buffer;
  for (std::size_t i = 0; i < shape.rows; ++i) {
    const Row row = matrix.row(i, buffer);
    for (std::size_t k = 0; k < row.values.size(); ++k) {
      values[(i * shape.columns + row.columns[k / parts]) * parts + k % parts] = row.values[k];
    }
  }
  return values;
}

inline std::string banner(const std::string& kind) {
  return "%%MatrixMarket matrix " + kind + "\n";
}

}  // namespace benchd::spmv
