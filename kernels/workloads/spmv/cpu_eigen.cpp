// Eigen's row-major product, which it spreads over OpenMP's threads itself. It is a scalar loop, so
// it loses nothing by being compiled for the baseline instruction set.

#include <Eigen/SparseCore>

#include "kernels/workloads/spmv/cpu_kernels.h"

namespace benchd::spmv {
namespace {

template <typename T>
void multiply_with_eigen(const Operands& a) {
  using Column = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  const Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor, Index>> matrix(
      a.block_rows, a.block_columns, a.blocks, a.row_start, a.column,
      static_cast<const T*>(a.values));
  const Eigen::Map<const Column> x(static_cast<const T*>(a.x), a.block_columns);
  Eigen::Map<Column>(static_cast<T*>(a.y), a.block_rows).noalias() = matrix * x;
}

}  // namespace

void eigen_product(const Operands& a) {
  with_real(a.type, [&]<typename Real>(Real /*zero*/) {
    if (a.type.is_complex) {
      multiply_with_eigen<std::complex<Real>>(a);
    } else {
      multiply_with_eigen<Real>(a);
    }
  });
}

}  // namespace benchd::spmv
