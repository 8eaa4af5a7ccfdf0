#pragma once

#include "kernels/harness/protocol/workload.h"
#include "kernels/workloads/spmv/matrix_source.h"
#include "kernels/workloads/spmv/variant.h"
#include "kernels/workloads/spmv/writers.h"

namespace benchd::spmv {

// What spmv and bicgstab share: the matrices, and the way to a variant's engine.
class SparseWorkload : public harness::Workload {
 protected:
  struct Defaults {
    std::string matrix;
    std::vector<std::string> block_sizes;
    std::string precision;
  };

  struct Prepared {
    Problem& problem;
    std::unique_ptr<Engine> engine;
    // Of one product.
    double useful_operations;
    double executed_operations;
    double bytes;
    bool sums_in_any_order;
  };

  explicit SparseWorkload(Variants variants) : variants_(std::move(variants)) {}

  // With the variants, and the parameters that choose the matrix.
  [[nodiscard]] v1::Workload describe_matrices(const Defaults& defaults) const;
  Outline plan_matrix(harness::Case& planned, const harness::PlanContext& context);
  // Throws unsupported if the variant or the device cannot take the case.
  [[nodiscard]] harness::MemoryNeed plan_memory(const harness::Case& planned,
                                                const harness::PlanContext& context,
                                                const Outline& outline, std::size_t vectors) const;
  // Also records the matrix's size and format in the result.
  Prepared prepare(harness::CaseRun& run, Task task);

  // Multiplies the standard vector, by way of `launch_with`, and checks the result.
  static Vector checked_product(harness::CaseRun& run, const Prepared& prepared,
                                const std::function<void(const harness::Launch&)>& launch_with);
  static TextSink artifact(harness::CaseRun& run, std::string name);

 private:
  Variants variants_;
  MatrixSource source_;
};

}  // namespace benchd::spmv
