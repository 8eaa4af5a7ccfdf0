#include "kernels/workloads/spmv/sparse_workload.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/harness/protocol/declarations.h"
#include "kernels/workloads/spmv/validation.h"

namespace benchd::spmv {
namespace {

// About 4 GB of text.
constexpr std::size_t most_saved_entries = 100'000'000;

v1::Parameter count_parameter(std::string name, std::string description,
                              std::vector<std::string> defaults, double maximum) {
  return harness::parameter({.name = std::move(name),
                             .description = std::move(description),
                             .type = v1::PARAMETER_TYPE_INTEGER,
                             .defaults = std::move(defaults),
                             .minimum = 1,
                             .maximum = maximum});
}

std::string format_name(Format format) {
  if (format.block_size == 1) {
    return "csr";
  }
  return fmt::format("bcsr {0}x{0} {1}", format.block_size,
                     format.order == Order::row_major ? "row-major" : "column-major");
}

int stored_block_size(Storage storage, Problem& problem, ScalarType type, int block_size,
                      const v1::WorkerDevice& device) {
  if (storage == Storage::whichever_is_faster) {
    constexpr std::size_t threads_per_unit = 512;
    const std::size_t gpu_units =
        device.kind() == v1::DEVICE_KIND_GPU ? device.spec().compute_units() : 0;
    return problem.worthwhile_block_size(type, block_size, gpu_units * threads_per_unit);
  }
  return storage == Storage::blocks ? block_size : 1;
}

void report_matrix(harness::CaseRun& run, Problem& problem, int block_size) {
  const Shape& shape = problem.matrix().shape();
  const auto entries = static_cast<double>(shape.entries);
  const auto blocks = static_cast<double>(problem.blocks(block_size));
  run.output("rows", static_cast<double>(shape.rows));
  run.output("columns", static_cast<double>(shape.columns));
  run.output("nnz", entries);
  run.output("blocks", blocks);
  run.output("fill", entries / (blocks * block_size * block_size));
}

}  // namespace

v1::Workload SparseWorkload::describe_matrices(const Defaults& defaults) const {
  v1::Workload workload;
  workload.set_problem_version(1);
  workload.set_default_variant("tuned");
  const std::vector<v1::Parameter> parameters{
      harness::parameter({.name = "matrix",
                          .description = "Generated matrix",
                          .type = v1::PARAMETER_TYPE_CHOICE,
                          .defaults = {defaults.matrix},
                          .choices = {"banded", "bridge", "poisson", "power-law"}}),
      harness::input_parameter("Matrix from a Matrix Market file, plain or packed"),
      count_parameter("block-rows", "Block rows of the banded matrix", {"50000"}, max_dimension),
      count_parameter("blocks-per-row", "Blocks in each block row of the banded matrix", {"6"},
                      1e6),
      harness::parameter({.name = "span",
                          .description = "Metres between the towers of the bridge",
                          .type = v1::PARAMETER_TYPE_REAL,
                          .defaults = {"128000"},
                          .minimum = 100,
                          .maximum = 1e7}),
      count_parameter("grid", "Points on each edge of poisson's cube", {"100"}, 600),
      count_parameter("rows", "Rows of the power-law matrix", {"1000000"}, 1e8),
      harness::seed_parameter(),
      harness::precision_parameter({"fp32", "fp64"}, {defaults.precision}),
      count_parameter("block-size",
                      "Rows and columns of a block; for any matrix but banded, by default "
                      "the size that moves the fewest bytes",
                      defaults.block_sizes, max_block_size),
  };
  harness::add_parameters(workload, parameters);
  harness::add_variants(workload, variants_);
  return workload;
}

Outline SparseWorkload::plan_matrix(harness::Case& planned, const harness::PlanContext& context) {
  const Outline outline = source_.plan(planned.params, context);
  if (planned.params.boolean("save") && outline.shape.entries > most_saved_entries) {
    fail(ErrorKind::unsupported, "--save takes up to {} entries, but the matrix has {}",
         most_saved_entries, outline.shape.entries);
  }
  return outline;
}

harness::MemoryNeed SparseWorkload::plan_memory(const harness::Case& planned,
                                                const harness::PlanContext& context,
                                                const Outline& outline, std::size_t vectors) const {
  const Traits& traits = harness::find_variant(variants_, planned.variant).traits;
  const auto& [shape, type, block_size, blocks, source_bytes, largest_row_sum] = outline;
  const std::size_t csr_bytes = matrix_bytes(shape, type, 1, shape.entries);
  const std::size_t block_bytes = matrix_bytes(shape, type, block_size, blocks);
  const std::size_t block_values = blocks * block_size * block_size;
  if (traits.storage == Storage::blocks) {
    if (type.is_complex) {
      fail(ErrorKind::unsupported, "a complex matrix needs a CSR variant, or tuned");
    }
    if (block_values > max_entries) {
      fail(ErrorKind::unsupported, "blocks of size {} would hold {} values; the limit is {}",
           block_size, block_values, max_entries);
    }
    if (traits.require) {
      traits.require(block_size);
    }
  }
  const bool in_blocks = traits.storage == Storage::blocks ||
                         (traits.storage != Storage::csr && block_bytes < csr_bytes);
  harness::require_buffer(context.device,
                          (in_blocks ? block_values : shape.entries) * type.bytes());

  // A variant that chooses its own format may yet fall back on CSR.
  const std::size_t packed_bytes = traits.storage == Storage::blocks ? block_bytes : csr_bytes;
  const std::size_t length = std::max(shape.rows, shape.columns) + block_size;
  // The reference, its magnitudes, and what is read back and compared with them.
  const std::size_t host_vector_bytes = (vectors + 4) * length * shape.parts() * sizeof(double);
  // The CPU's kernels work on the packed matrix where it lies.
  const bool is_copied = context.device.backend().name() != "cpu";
  const bool stays_in_blocks =
      in_blocks && planned.params.has("matrix") && planned.params.text("matrix") == "banded";
  // A layout, and the sorted entries that it is made from.
  const std::size_t layout_bytes =
      traits.rearranges && !stays_in_blocks && shape.entries <= most_rearranged_entries
          ? 2 * csr_bytes + 24 * shape.entries
          : 0;
  return {.host_bytes =
              source_bytes + host_vector_bytes + (is_copied ? packed_bytes : 0) + layout_bytes,
          .device_bytes = packed_bytes + vectors * length * type.bytes(),
          .soak_bytes = 2 * (vectors - 1) * length * type.bytes()};
}

SparseWorkload::Prepared SparseWorkload::prepare(harness::CaseRun& run, Task task) {
  return run.set_up([&] {
    Problem& problem = source_.problem(run.params(), run.inputs());
    problem.reference();
    const Shape& shape = problem.matrix().shape();
    const ScalarType type = scalar_type(run.params(), shape);
    const auto block_size = static_cast<int>(run.params().count("block-size"));
    report_matrix(run, problem, block_size);

    const Variant& variant = harness::find_variant(variants_, run.variant());
    const Traits& traits = variant.traits;
    const int size =
        stored_block_size(traits.storage, problem, type, block_size, run.device().description());
    const Packed& packed = problem.packed(
        type, {.block_size = size,
               .order = traits.order_on ? traits.order_on(run.device()) : traits.order});
    run.detail("format", format_name(packed.format));
    const bool is_cold = run.params().has("cache") && run.params().text("cache") == "cold";
    auto engine =
        variant.prepare(run.device(), {.matrix = packed, .task = task, .is_cold = is_cold});
    const Choice choice =
        engine->choice().value_or(Choice{size == 1 ? "balanced tiles" : "vector blocks"});
    if (traits.storage == Storage::whichever_is_faster) {
      run.detail("kernel", choice.kernel);
    }

    const double operations_per_value = type.is_complex ? 8 : 2;
    const std::size_t blocks = packed.column.size();
    return Prepared{
        .problem = problem,
        .engine = std::move(engine),
        .useful_operations = operations_per_value * static_cast<double>(shape.entries),
        .executed_operations = operations_per_value * static_cast<double>(blocks * size * size),
        .bytes =
            static_cast<double>(choice.bytes.value_or(matrix_bytes(shape, type, size, blocks)) +
                                (shape.rows + problem.matrix().used_columns()) * type.bytes()),
        .sums_in_any_order = traits.sums_in_any_order};
  });
}

Vector SparseWorkload::checked_product(
    harness::CaseRun& run, const Prepared& prepared,
    const std::function<void(const harness::Launch&)>& launch_with) {
  const Matrix& matrix = prepared.problem.matrix();
  Engine& engine = *prepared.engine;
  engine.write(Slot::x, standard_vector(matrix.shape()));
  launch_with([&] { engine.multiply(Slot::x, Slot::v); });
  Vector y = engine.read(Slot::v, matrix.shape().rows);
  const ReferenceProduct& reference = prepared.problem.reference();
  const ScalarType type = engine.setup().matrix.type;
  const double error = product_error(matrix, reference, y, type);
  const double largest =
      type.is_fp64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  if (std::ranges::any_of(reference.magnitude, [&](double sum) { return sum > largest; }) &&
      !std::isfinite(error)) {
    fail(ErrorKind::invalid_input,
         "the product overflows {}, in the reference too; scale the matrix",
         run.params().text("precision"));
  }
  run.check("product", error, 1);
  return y;
}

TextSink SparseWorkload::artifact(harness::CaseRun& run, std::string name) {
  return [&run, name = std::move(name)](std::string_view text) { run.save(name, text); };
}

}  // namespace benchd::spmv
