#include "kernels/workloads/mixbench/validation.h"

#include <bit>

#include "kernels/workloads/mixbench/reference.h"

namespace benchd::mixbench {

void validate(harness::CaseRun& run, Precision precision, const std::vector<std::uint32_t>& pattern,
              const Traversal& traversal, std::uint32_t checksum) {
  std::uint32_t expected = reference_checksum(precision, pattern, traversal, Rounding::fused);
  if (checksum != expected &&
      checksum == reference_checksum(precision, pattern, traversal, Rounding::separate)) {
    expected = checksum;
    run.detail("multiply_add", "unfused");
  }
  run.output("checksum", checksum);
  run.check("checksum_bits", std::popcount(checksum ^ expected), 0);
}

}  // namespace benchd::mixbench
