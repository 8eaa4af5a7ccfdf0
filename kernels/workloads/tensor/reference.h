#pragma once

#include <cstdint>
#include <vector>

#include "kernels/harness/measure/case_run.h"
#include "kernels/workloads/tensor/variant.h"

namespace benchd::tensor {

struct Operand {
  std::vector<std::byte> stored;
  std::vector<double> values;
};

struct Operands {
  Operand a;
  Operand b;
};

// Random in every bit of the significand: plainer numbers draw less power, and so run faster.
Operands make_operands(const Shape& shape, std::uint64_t seed);

// Holds the sums to a plain loop, and every team's checksum to the sums.
void validate(harness::CaseRun& run, const Shape& shape, const Operands& operands,
              const Written& written);

}  // namespace benchd::tensor
