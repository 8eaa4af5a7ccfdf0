#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/harness/base/random.h"
#include "kernels/workloads/burn/problem.h"

namespace benchd::burn {

struct UnitInfo {
  const char* name;
  const char* precision;
  std::size_t element_bytes;
  // Whole numbers of up to this many bits are exact as its operands, and as its sums. Both are 0 if
  // the host cannot know its results.
  int operand_bits;
  int sum_bits;
  unsigned passes = usual_passes;

  // Of one product.
  [[nodiscard]] double operations() const;
};

const UnitInfo& describe_unit(Unit unit);

struct Operands {
  std::vector<std::byte> bytes;
  // Of one product, if the host knows it.
  std::optional<std::uint64_t> fingerprint;
};

// Whole numbers, so small that nothing is rounded, in whatever order they are summed.
Operands exact_operands(Unit unit, harness::Random& random);
// With every bit of their mantissas in use.
Operands random_operands(Unit unit, harness::Random& random);

// For vectors that run along the rows of B. After A, row k has the k-th `group_bytes` of each.
std::vector<std::byte> with_b_side_by_side(std::span<const std::byte> operands,
                                           std::size_t group_bytes);

}  // namespace benchd::burn
