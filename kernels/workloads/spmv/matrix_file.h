#pragma once

#include <memory>

#include "kernels/harness/io/text_reader.h"
#include "kernels/workloads/spmv/matrix.h"

// Both take plain or packed files, and throw invalid_input with the file, the line and the cause.
namespace benchd::spmv {

std::unique_ptr<CsrMatrix> read_matrix_market(const harness::InputFile& file,
                                              const harness::Release& release = {});

// A right-hand side for a matrix of that shape: a vector, row or column in Matrix Market, or bare
// numbers, one on each line.
Vector read_right_hand_side(const harness::InputFile& file, const Shape& matrix);

}  // namespace benchd::spmv
