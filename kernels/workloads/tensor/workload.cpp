#include "kernels/workloads/tensor/workload.h"

#include "kernels/harness/protocol/declarations.h"
#include "kernels/workloads/tensor/reference.h"

namespace benchd::tensor {
namespace {

harness::NumberFormat format_of_sums(MatrixFormat format) {
  return format == MatrixFormat::int8 ? harness::int32_format
                                      : harness::real_format(format == MatrixFormat::fp64);
}

class TensorWorkload final : public harness::Workload {
 public:
  explicit TensorWorkload(Variants variants) : variants_(std::move(variants)) {}

  [[nodiscard]] v1::Workload describe() const override;
  [[nodiscard]] bool checks_precision() const override { return true; }
  harness::MemoryNeed plan(harness::Case& planned, const harness::PlanContext& context) override;
  void run(harness::CaseRun& run) override;

 private:
  Variants variants_;
};

v1::Workload TensorWorkload::describe() const {
  v1::Workload workload;
  workload.set_name("tensor");
  workload.set_description("The peak of the matrix units, in each of their formats");
  workload.set_problem_version(1);
  workload.set_default_variant("tuned");
  std::vector<std::string> names(matrix_formats.size());
  std::ranges::transform(matrix_formats, names.begin(), &MatrixFormatInfo::name);
  harness::add_parameters(workload,
                          {harness::precision_parameter(names, names), harness::seed_parameter(),
                           harness::target_error_parameter(), harness::max_time_parameter("0.25")});
  *workload.add_metrics() = harness::rate_metric(
      "flops_per_s", "FLOP/s", "Two for each multiply-add; integer operations in int8");
  *workload.add_metrics() = harness::plain_metric("clock_hz", "Hz", v1::DIRECTION_UNSPECIFIED,
                                                  "Cycles over time, inside a GPU's kernel");
  harness::add_variants(workload, variants_);
  return workload;
}

harness::MemoryNeed TensorWorkload::plan(harness::Case& planned,
                                         const harness::PlanContext& context) {
  harness::find_variant(variants_, planned.variant)
      .traits.require(context.device, matrix_format(planned.params.text("precision")));
  if (planned.params.has("isa") && planned.params.text("isa") != "avx512") {
    fail(ErrorKind::unsupported, "{} has no matrix instructions", planned.params.text("isa"));
  }
  return {};
}

void TensorWorkload::run(harness::CaseRun& run) {
  const auto& variant = harness::find_variant(variants_, run.variant());
  const MatrixFormat format = matrix_format(run.params().text("precision"));
  Operands operands;
  const auto engine = run.set_up([&] {
    auto prepared = variant.prepare(run.device(), format);
    operands = make_operands(prepared->shape(), run.params().count("seed"));
    prepared->load(operands.a.stored, operands.b.stored);
    return prepared;
  });
  run.measure(
      [&] { engine->launch(); },
      {.buffers = {
           {.name = "sums", .region = engine->sums(), .format = format_of_sums(format)},
           {.name = "checksums", .region = engine->checksums(), .format = harness::int32_format}}});

  const Shape& shape = engine->shape();
  validate(run, shape, operands, engine->read());
  const auto operations =
      static_cast<double>(2 * shape.rows * shape.columns * shape.slice_length() * shape.steps() *
                          shape.rounds * shape.teams);
  const std::size_t bytes = operands.a.stored.size() + operands.b.stored.size() +
                            engine->sums().bytes + engine->checksums().bytes;
  run.rate("flops_per_s", operations);
  run.detail("instruction", shape.instruction);
  v1::Work& work = run.work(operations, static_cast<double>(bytes), harness::ComputeUnit::matrix);
  if (variant.traits.is_best &&
      harness::has_whole_device(run.params(), run.device().description())) {
    run.probe_ceilings();
  }
  run.soak();
  if (const std::optional<double> hertz = engine->clock_hz()) {
    run.metric("clock_hz", *hertz);
    work.set_clock_hz(*hertz);
  }
}

}  // namespace

std::shared_ptr<harness::Workload> make_workload(Variants variants) {
  return std::make_shared<TensorWorkload>(std::move(variants));
}

}  // namespace benchd::tensor
