#include "kernels/harness/protocol/declarations.h"
#include "kernels/workloads/spmv/matrix_file.h"
#include "kernels/workloads/spmv/solver.h"
#include "kernels/workloads/spmv/sparse_workload.h"
#include "kernels/workloads/spmv/workload.h"

namespace benchd::spmv {
namespace {

bool is_preconditioned(const harness::Parameters& params) {
  return params.text("preconditioner") == "jacobi";
}

Vector right_hand_side(const harness::CaseRun& run, Problem& problem) {
  const harness::Parameters& params = run.params();
  if (params.has("rhs")) {
    return read_right_hand_side(run.inputs().at(params.text("rhs")), problem.matrix().shape());
  }
  return is_bridge(params) ? load_vector(make_bridge(params.real("span"))) : problem.reference().y;
}

// Every iteration up to 100, every tenth up to 1000, and so on.
bool is_traced(std::uint64_t iteration) {
  while (iteration > 100 && iteration % 10 == 0) {
    iteration /= 10;
  }
  return iteration <= 100;
}

Course solve_and_trace(harness::CaseRun& run, Solver& solver) {
  const auto trace = [&](std::uint64_t iteration, double residual) {
    run.trace(iteration, {{"residual", residual}});
  };
  const Course course =
      solver.solve(run.params().real("tolerance"), run.params().count("max-iterations"),
                   [&](std::uint64_t iteration, double residual) {
                     if (is_traced(iteration)) {
                       trace(iteration, residual);
                     }
                   });
  if (!is_traced(course.iterations)) {
    trace(course.iterations, course.residual);
  }
  return course;
}

// The same iterations again, bit for bit, with the host out of the way.
Audit time_course(harness::CaseRun& run, Solver& solver, const Course& course) {
  Audit audit{};
  const auto observe = [&](std::uint64_t step) {
    if (step == course.iterations) {
      audit = solver.audit(course);
      // A passing fault would otherwise be taken for the matrix's breakdown.
      run.check("repeated_solve", solver.repeats(course) ? 0 : 1, 0);
    }
  };
  run.measure(harness::Steps{.count = course.iterations,
                             .reset = [&] { solver.reset(); },
                             .step = [&] { solver.iterate(); },
                             .observe = observe},
              solver.outputs());
  return audit;
}

// The second iteration, since the first has a beta of zero.
void soak_iteration(harness::CaseRun& run, Solver& solver, const Course& whole) {
  if (whole.iterations == 0) {
    fail(ErrorKind::invalid_input,
         "the system is solved from the start, so there is no iteration to soak");
  }
  const std::uint64_t repeated = std::min<std::uint64_t>(whole.iterations, 2);
  const Course course = solver.solve(0, repeated, [&](std::uint64_t iteration, double) {
    if (iteration + 1 == repeated) {
      run.keep_state();
    }
  });
  const Audit audit = solver.audit(course);
  run.check("soaked_residual", audit.drift, audit.allowed_drift);
  run.soak();
}

void report_outcome(harness::CaseRun& run, const Course& course, const Audit& audit) {
  run.check("residual", audit.drift, audit.allowed_drift);
  run.output("iterations", static_cast<double>(course.iterations));
  run.output("residual", audit.residual);
  switch (course.stop) {
    case Stop::tolerance:
      run.detail("stopped_by", "tolerance");
      break;
    case Stop::max_iterations:
      run.detail("stopped_by", "max-iterations");
      break;
    case Stop::breakdown:
      run.detail("stopped_by", "breakdown");
      run.flag("breakdown");
      break;
  }
  if (audit.residual > run.params().real("tolerance")) {
    run.flag("not_converged");
  }
}

// The solver sums the squares of A r and of x. Were they to overflow, it would seem to break down.
void require_squarable(double row_sum, ScalarType type, const std::string& name) {
  const double limit = type.is_fp64 ? 1e140 : 1e16;
  if (row_sum > limit || (row_sum > 0 && row_sum < 1 / limit)) {
    fail(ErrorKind::unsupported, "{} has rows of size {:.2g}, whose squares do not fit {}", name,
         row_sum, type.is_fp64 ? "fp64; scale it" : "fp32; scale it, or use --precision fp64");
  }
}

class BicgstabWorkload final : public SparseWorkload {
 public:
  explicit BicgstabWorkload(Variants variants) : SparseWorkload(std::move(variants)) {}

  [[nodiscard]] v1::Workload describe() const override;
  harness::MemoryNeed plan(harness::Case& planned, const harness::PlanContext& context) override;
  void run(harness::CaseRun& run) override;

 private:
  static void report_work(harness::CaseRun& run, const Prepared& prepared);
  static void save(harness::CaseRun& run, const Matrix& matrix, const Vector& solution);
};

v1::Workload BicgstabWorkload::describe() const {
  v1::Workload workload = describe_matrices({.matrix = "poisson", .precision = "fp64"});
  workload.set_name("bicgstab");
  workload.set_description("The BiCGStab solver for a sparse system, on the tuned product");
  const std::vector<v1::Parameter> parameters{
      harness::parameter({.name = "rhs",
                          .description = "Right-hand side, as Matrix Market or one number a "
                                         "line; by default A x, or the bridge's loads",
                          .type = v1::PARAMETER_TYPE_FILE}),
      harness::parameter({.name = "preconditioner",
                          .description = "Applied on the right",
                          .type = v1::PARAMETER_TYPE_CHOICE,
                          .defaults = {"none"},
                          .choices = {"none", "jacobi"}}),
      harness::parameter({.name = "tolerance",
                          .description = "Stop when |r| / |b| is this small",
                          .type = v1::PARAMETER_TYPE_REAL,
                          .defaults = {"1e-8"},
                          .minimum = 0,
                          .maximum = 1}),
      harness::parameter({.name = "max-iterations",
                          .description = "Stop after this many iterations",
                          .type = v1::PARAMETER_TYPE_INTEGER,
                          .defaults = {"1000"},
                          .minimum = 1,
                          .maximum = 1e9}),
      harness::save_parameter(
          "Keep the matrix and the solution as Matrix Market, and the bridge as VTK"),
      harness::target_error_parameter(),
      harness::max_time_parameter("1"),
  };
  harness::add_parameters(workload, parameters);
  *workload.add_metrics() =
      harness::rate_metric("iterations_per_s", "iterations/s", "One over the time of an iteration");
  *workload.add_metrics() = harness::rate_metric(
      "flops_per_s", "FLOP/s", "An iteration's two products and its vector operations");
  *workload.add_metrics() = harness::rate_metric(
      "bytes_per_s", "B/s", "An iteration's two products and its five passes over the vectors");
  return workload;
}

harness::MemoryNeed BicgstabWorkload::plan(harness::Case& planned,
                                           const harness::PlanContext& context) {
  const Outline outline = plan_matrix(planned, context);
  const Shape& shape = outline.shape;
  if (shape.rows != shape.columns) {
    fail(ErrorKind::invalid_input, "bicgstab needs a square matrix, but {} is {} x {}",
         context.inputs.at(planned.params.text("input")).name, shape.rows, shape.columns);
  }
  if (outline.largest_row_sum) {
    require_squarable(*outline.largest_row_sum, outline.type,
                      context.inputs.at(planned.params.text("input")).name);
  }
  if (planned.params.has("rhs")) {
    read_right_hand_side(context.inputs.at(planned.params.text("rhs")), shape);
  }
  return plan_memory(planned, context, outline, is_preconditioned(planned.params) ? 9 : 6);
}

void BicgstabWorkload::run(harness::CaseRun& run) {
  const Prepared prepared =
      prepare(run, is_preconditioned(run.params()) ? Task::solve_preconditioned : Task::solve);
  const Matrix& matrix = prepared.problem.matrix();
  // A wrong product could otherwise pass for a breakdown.
  checked_product(run, prepared, [](const harness::Launch& launch) { launch(); });

  Solver solver = run.set_up(
      [&] { return Solver(*prepared.engine, matrix, right_hand_side(run, prepared.problem)); });
  const Course course = solve_and_trace(run, solver);
  const Audit audit = time_course(run, solver, course);
  report_outcome(run, course, audit);
  if (course.stop == Stop::breakdown && course.iterations == 0 && run.is_valid_so_far()) {
    fail(ErrorKind::invalid_input,
         "BiCGStab breaks down in its first iteration on this system; try another --rhs or "
         "--preconditioner");
  }
  if (course.iterations > 0) {
    report_work(run, prepared);
  }
  if (run.params().boolean("save")) {
    save(run, matrix, audit.solution);
  }
  if (run.soaks()) {
    soak_iteration(run, solver, course);
  }
}

void BicgstabWorkload::report_work(harness::CaseRun& run, const Prepared& prepared) {
  const Packed& matrix = prepared.engine->setup().matrix;
  const auto rows = static_cast<double>(matrix.shape.rows);
  const bool preconditioned = is_preconditioned(run.params());
  // Six updates and five inner products; two more inner products serve only the validation.
  const double multiply_add = matrix.type.is_complex ? 8 : 2;
  const double vector_operations = (preconditioned ? 12 : 11) * multiply_add * rows;
  const double vector_bytes =
      (preconditioned ? 23 : 18) * rows * static_cast<double>(matrix.type.bytes());
  // Beside the two of a product.
  const double other_vectors_bytes =
      (preconditioned ? 7 : 4) * rows * static_cast<double>(matrix.type.bytes());
  run.rate("iterations_per_s", 1);
  run.rate("flops_per_s", 2 * prepared.useful_operations + vector_operations);
  run.rate("bytes_per_s", 2 * prepared.bytes + vector_bytes);
  run.work(2 * prepared.executed_operations + vector_operations + 2 * multiply_add * rows,
           2 * prepared.bytes + vector_bytes)
      .set_working_set_bytes(static_cast<std::uint64_t>(prepared.bytes + other_vectors_bytes));
}

void BicgstabWorkload::save(harness::CaseRun& run, const Matrix& matrix, const Vector& solution) {
  write_matrix_market(matrix, artifact(run, "matrix.mtx"));
  write_matrix_market(solution, matrix.shape().is_complex, artifact(run, "solution.mtx"));
  if (is_bridge(run.params())) {
    const Truss bridge = make_bridge(run.params().real("span"));
    write_vtk(bridge, solution, 0, artifact(run, "bridge.vtk"));
    write_vtk(bridge, solution, 1, artifact(run, "bridge-displaced.vtk"));
  }
}

}  // namespace

std::shared_ptr<harness::Workload> make_bicgstab_workload(const Variants& variants) {
  return std::make_shared<BicgstabWorkload>(Variants{harness::find_variant(variants, "tuned")});
}

}  // namespace benchd::spmv
