#pragma once

#include "kernels/workloads/spmv/operands.h"

// The CPU's kernels. All but the first run on all the case's threads. Blocks are column-major.
namespace benchd::spmv {

void serial_csr_product(const Operands& a);
void csr_product(const Operands& a);
void bcsr_product(const Operands& a);
void eigen_product(const Operands& a);
void tiled_product(const Operands& a, const TileOperands& tiling);
void vector_block_product(const Operands& a);

}  // namespace benchd::spmv
