#include "kernels/workloads/gemm/workload.h"

#include <fmt/ranges.h>

#include "common/error.h"
#include "common/text/units.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/workloads/gemm/reference.h"
#include "kernels/workloads/gemm/validation.h"

namespace benchd::gemm {
namespace {

constexpr const char* headline = "flops_per_s";
constexpr std::uint64_t default_size = 2000;
// Every library's 32-bit dimensions hold it, and no count of bytes overflows.
constexpr double largest_dimension = 1e8;

Problem problem_of(const harness::Parameters& params) {
  return {.shape = {.m = params.count("m"), .n = params.count("n"), .k = params.count("k")},
          .precision = params.precision()};
}

v1::Parameter dimension_parameter(const std::string& name, const std::string& description) {
  return harness::parameter({.name = name,
                             .description = description,
                             .type = v1::PARAMETER_TYPE_INTEGER,
                             .minimum = 1,
                             .maximum = largest_dimension});
}

// Only m, n and k remain, so a problem has one key however it was spelt.
void resolve_shape(harness::Parameters& params) {
  const std::uint64_t size = params.has("size") ? params.count("size") : default_size;
  params.erase("size");
  for (const char* dimension : {"m", "n", "k"}) {
    if (!params.has(dimension)) {
      params.set(dimension, size);
    }
  }
}

std::size_t largest_matrix_bytes(const Problem& problem) {
  return std::max({problem.a_bytes(), problem.b_bytes(), problem.c_bytes()});
}

void require_able(const std::string& name, const Traits& traits, const harness::Parameters& params,
                  const v1::WorkerDevice& device) {
  const Problem problem = problem_of(params);
  if (std::ranges::count(traits.precisions, params.text("precision")) == 0) {
    fail(ErrorKind::unsupported, "{} has no {} through {}, only {}", name, params.text("precision"),
         device.backend().name(), fmt::join(traits.precisions, ", "));
  }
  if (traits.require != nullptr) {
    traits.require(problem, device);
  }
  const bool ignores_isa =
      traits.picks_instruction_set || (problem.is_narrow() && params.has("isa"));
  if (ignores_isa && params.text("isa") != device.spec().architecture()) {
    fail(ErrorKind::unsupported, "{} picks its own instruction set and cannot be held to {}", name,
         params.text("isa"));
  }
  if (largest_matrix_bytes(problem) > traits.max_matrix_bytes) {
    fail(ErrorKind::unsupported, "the case has a matrix of {}, but {} takes at most {}",
         format_bytes(static_cast<double>(largest_matrix_bytes(problem))), name,
         format_bytes(static_cast<double>(traits.max_matrix_bytes)));
  }
  harness::require_buffer(device, largest_matrix_bytes(problem));
}

harness::MemoryNeed memory_need(const Traits& traits, const harness::Parameters& params,
                                const v1::WorkerDevice& device) {
  constexpr std::size_t packing_bytes_per_thread = std::size_t{4} << 20;
  const Problem problem = problem_of(params);
  const std::size_t staging =
      device.kind() == v1::DEVICE_KIND_CPU ? 0 : largest_matrix_bytes(problem);
  const std::size_t packing =
      params.has("threads") ? params.count("threads") * packing_bytes_per_thread : 0;
  const std::size_t scratch = traits.scratch_bytes != nullptr ? traits.scratch_bytes(problem) : 0;
  return {.host_bytes = Reference::memory_bytes(problem) + staging,
          .device_bytes = problem.bytes() + packing + scratch,
          .soak_bytes = problem.c_bytes()};
}

void report_work(harness::CaseRun& run, const Problem& problem, const Routine& routine) {
  const auto [m, n, k] = problem.shape;
  const double operations = 2 * static_cast<double>(m * n) * static_cast<double>(k);
  run.rate(headline, operations);
  run.work(operations, static_cast<double>(problem.bytes()),
           routine.uses_matrix_units ? harness::ComputeUnit::matrix : harness::ComputeUnit::vector);
  for (const auto& [name, value] : routine.details) {
    run.detail(name, value);
  }
}

class GemmWorkload final : public harness::Workload {
 public:
  explicit GemmWorkload(Variants variants) : variants_(std::move(variants)) {}

  [[nodiscard]] v1::Workload describe() const override;
  harness::MemoryNeed plan(harness::Case& planned, const harness::PlanContext& context) override;
  void run(harness::CaseRun& run) override;

 private:
  Variants variants_;
};

v1::Workload GemmWorkload::describe() const {
  v1::Workload workload;
  workload.set_name("gemm");
  workload.set_description("Dense matrix product: a plain loop, a JIT, libraries, tuned kernels");
  workload.set_problem_version(1);
  workload.set_default_variant("tuned");
  workload.set_baseline_variant("naive");
  const std::vector<v1::Parameter> parameters{
      dimension_parameter("size", "Whichever of m, n and k are not given; by default 2000"),
      dimension_parameter("m", "Rows of A and C"),
      dimension_parameter("n", "Columns of B and C"),
      dimension_parameter("k", "Columns of A and rows of B"),
      harness::precision_parameter(every_precision()),
      harness::seed_parameter(),
      harness::target_error_parameter(),
      harness::max_time_parameter("3"),
  };
  harness::add_parameters(workload, parameters);
  *workload.add_metrics() =
      harness::rate_metric(headline, "FLOP/s", "2 M N K over the time, packing included");
  harness::add_variants(workload, variants_);
  for (const char* column : {"m", "n", "k"}) {
    workload.mutable_table()->add_columns(column);
  }
  workload.mutable_table()->set_mark_winners(true);
  return workload;
}

harness::MemoryNeed GemmWorkload::plan(harness::Case& planned,
                                       const harness::PlanContext& context) {
  const Traits& traits = harness::find_variant(variants_, planned.variant).traits;
  resolve_shape(planned.params);
  require_able(planned.variant, traits, planned.params, context.device);
  if (traits.is_single_threaded) {
    planned.params.set("threads", 1);
  }
  return memory_need(traits, planned.params, context.device);
}

void GemmWorkload::run(harness::CaseRun& run) {
  const Problem problem = problem_of(run.params());
  Reference reference(problem, run.params().count("seed"));
  const auto multiplier = run.set_up([&] {
    auto prepared = harness::find_variant(variants_, run.variant()).prepare(run.device(), problem);
    prepared->write_b([&](std::span<std::byte> b) { reference.generate_b(b); });
    prepared->write_a([&](std::span<std::byte> a) { reference.generate_a(a); });
    return prepared;
  });
  const Routine& routine = multiplier->routine();
  harness::NumberFormat format{.name = run.params().text("precision").c_str(),
                               .bytes = element_bytes(problem.c_precision())};
  if (problem.c_precision() != problem.precision) {
    format.name = problem.c_precision() == Precision::int32 ? "int32" : "bf16";
  }
  run.measure(routine.launch,
              {.buffers = {{.name = "C", .region = multiplier->c(), .format = format}},
               .checked_by = routine.checked_by});
  multiplier->read_c([&](std::span<const std::byte> c) {
    run.check("product", reference.relative_error(c), tolerance(problem));
    run.check("entries", reference.segment_error(c), segment_tolerance);
  });
  report_work(run, problem, routine);
  harness::Tolerances tolerances;
  if (routine.sums_in_any_order) {
    // The tolerance is for the mean of all entries; this leaves room for the largest.
    tolerances["C"].absolute = {8 * tolerance(problem) * reference.typical_entry()};
  }
  run.soak(tolerances);
}

}  // namespace

std::shared_ptr<harness::Workload> make_workload(Variants variants) {
  return std::make_shared<GemmWorkload>(std::move(variants));
}

}  // namespace benchd::gemm
