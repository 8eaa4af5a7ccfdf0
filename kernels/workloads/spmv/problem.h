#pragma once

#include <map>
#include <memory>
#include <optional>

#include "kernels/workloads/spmv/packed.h"
#include "kernels/workloads/spmv/reference.h"

namespace benchd::spmv {

// A matrix, with what has been worked out from it for earlier cases.
class Problem {
 public:
  explicit Problem(std::shared_ptr<const Matrix> matrix) : matrix_(std::move(matrix)) {}

  [[nodiscard]] const Matrix& matrix() const { return *matrix_; }
  // For the standard vector.
  const ReferenceProduct& reference();
  // Only the last one is kept, so variants that share a format are listed together.
  const Packed& packed(ScalarType type, Format format);
  std::size_t blocks(int block_size);

  // That block size, unless plain CSR moves fewer bytes or its rows are too uneven, or too long and
  // few for so many GPU threads, for a kernel that cannot split them; then 1.
  int worthwhile_block_size(ScalarType type, int block_size, std::size_t gpu_threads = 0);

 private:
  struct BlockCounts {
    std::size_t total;
    std::size_t longest_row;
  };

  const BlockCounts& block_counts(int block_size);

  std::shared_ptr<const Matrix> matrix_;
  std::optional<ReferenceProduct> reference_;
  std::optional<Packed> packed_;
  std::map<int, BlockCounts> block_counts_;
};

}  // namespace benchd::spmv
