#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "kernels/harness/base/parameters.h"
#include "kernels/harness/io/input_file.h"
#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/spmv/problem.h"

namespace benchd::spmv {

// Enough to plan a case. For a generated matrix, the counts may be upper bounds.
struct Outline {
  Shape shape;
  ScalarType type;
  int block_size;
  std::size_t blocks;
  // Of the matrix as it is given.
  std::size_t host_bytes;
  // Of magnitudes; known for a file.
  std::optional<double> largest_row_sum;
};

// Turns parameters into matrices, and keeps the last.
class MatrixSource {
 public:
  // Settles the block size and erases the parameters of other matrices. It reads an input file,
  // but generates nothing.
  Outline plan(harness::Parameters& params, const harness::PlanContext& context);
  Problem& problem(const harness::Parameters& params, const harness::InputFiles& inputs);

 private:
  // A user's matrix, with what planning has found out about it.
  struct File {
    std::string sha256;
    std::shared_ptr<const CsrMatrix> matrix;
    std::optional<double> largest_row_sum;
    std::map<bool, int> best_block_size_by_fp64;
    std::map<int, std::size_t> blocks_by_size;
  };

  void read_once(const std::string& sha256, const harness::InputFiles& inputs);
  Outline plan_file(const harness::Parameters& params, const harness::Parameters& given,
                    const std::string& name);

  File file_;
  harness::Parameters problem_key_;
  std::optional<Problem> problem_;
};

ScalarType scalar_type(const harness::Parameters& params, const Shape& shape);
bool is_bridge(const harness::Parameters& params);

}  // namespace benchd::spmv
