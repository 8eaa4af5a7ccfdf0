#include "kernels/workloads/spmv/workload.h"

#include "kernels/harness/protocol/declarations.h"
#include "kernels/workloads/spmv/sparse_workload.h"
#include "kernels/workloads/spmv/validation.h"

namespace benchd::spmv {
namespace {

void report_product(harness::CaseRun& run, const Vector& y, const Shape& shape) {
  const auto sum_of_part = [&](std::size_t part) {
    long double sum = 0;
    for (std::size_t k = part; k < y.size(); k += shape.parts()) {
      sum += y[k];
    }
    return static_cast<double>(sum);
  };
  if (shape.is_complex) {
    run.output("y_sum_re", sum_of_part(0));
    run.output("y_sum_im", sum_of_part(1));
  } else {
    run.output("y_sum", sum_of_part(0));
  }
  run.output("y_norm2", norm2(y));
}

// Each of two launches may be at either end of a row's bound.
harness::Tolerances reordering_tolerances(Problem& problem, const Packed& packed) {
  Vector bounds = row_bounds(problem.matrix(), problem.reference(), packed.type);
  for (double& bound : bounds) {
    bound *= 2;
  }
  bounds.resize(packed.padded_rows());
  return {{"y", {.absolute = std::move(bounds), .span = packed.type.parts()}}};
}

class SpmvWorkload final : public SparseWorkload {
 public:
  explicit SpmvWorkload(Variants variants) : SparseWorkload(std::move(variants)) {}

  [[nodiscard]] v1::Workload describe() const override;
  harness::MemoryNeed plan(harness::Case& planned, const harness::PlanContext& context) override;
  void run(harness::CaseRun& run) override;
};

v1::Workload SpmvWorkload::describe() const {
  v1::Workload workload = describe_matrices(
      {.matrix = "banded", .block_sizes = {"2", "4", "8", "16", "32"}, .precision = "fp32"});
  workload.set_name("spmv");
  workload.set_description("Sparse matrix times vector, in CSR and block CSR");
  workload.set_baseline_variant("csr-serial");
  workload.mutable_table()->add_columns("block-size");
  workload.mutable_table()->set_mark_winners(true);
  const std::vector<v1::Parameter> parameters{
      harness::cache_parameter("cold"),
      harness::save_parameter("Keep the matrix and the product, as Matrix Market"),
      harness::target_error_parameter(),
      harness::max_time_parameter("0.5"),
  };
  harness::add_parameters(workload, parameters);
  *workload.add_metrics() = harness::rate_metric(
      "flops_per_s", "FLOP/s", "Two operations for each non-zero, or eight if it is complex");
  *workload.add_metrics() = harness::rate_metric(
      "bytes_per_s", "B/s", "The format's indices and values, x and y, once each");
  return workload;
}

harness::MemoryNeed SpmvWorkload::plan(harness::Case& planned,
                                       const harness::PlanContext& context) {
  const Outline outline = plan_matrix(planned, context);
  return plan_memory(planned, context, outline, 2);
}

void SpmvWorkload::run(harness::CaseRun& run) {
  const Prepared prepared = prepare(run, Task::multiply);
  const Matrix& matrix = prepared.problem.matrix();
  const Vector y = checked_product(run, prepared, [&](const harness::Launch& launch) {
    run.measure(launch, prepared.engine->outputs());
  });
  report_product(run, y, matrix.shape());
  run.rate("flops_per_s", prepared.useful_operations);
  run.rate("bytes_per_s", prepared.bytes);
  run.work(prepared.executed_operations, prepared.bytes);
  if (run.params().boolean("save")) {
    write_matrix_market(matrix, artifact(run, "matrix.mtx"));
    write_matrix_market(y, matrix.shape().is_complex, artifact(run, "product.mtx"));
  }
  if (run.soaks()) {
    run.soak(prepared.sums_in_any_order
                 ? reordering_tolerances(prepared.problem, prepared.engine->setup().matrix)
                 : harness::Tolerances{});
  }
}

}  // namespace

std::shared_ptr<harness::Workload> make_workload(Variants variants) {
  return std::make_shared<SpmvWorkload>(std::move(variants));
}

}  // namespace benchd::spmv
