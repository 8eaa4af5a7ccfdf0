#include "kernels/workloads/mixbench/workload.h"

#include <numeric>

#include "common/error.h"
#include "kernels/harness/base/numbers.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/workloads/mixbench/reference.h"
#include "kernels/workloads/mixbench/validation.h"

namespace benchd::mixbench {
namespace {

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20;

std::vector<std::string> default_iterations() {
  std::vector<std::string> counts;
  for (int count = 0; count <= 18; ++count) {
    counts.push_back(std::to_string(count));
  }
  for (const int count : {20, 22, 24, 28, 32, 40, 48, 56, 64, 80, 96, 128, 192, 256, 512, 1024}) {
    counts.push_back(std::to_string(count));
  }
  return counts;
}

// Too large for any cache, and with enough for each compute unit that starting and draining the
// launch is lost in the noise.
std::uint64_t automatic_bytes(const v1::WorkerDevice& device) {
  constexpr std::uint64_t step = 256 * mebibyte;
  const v1::DeviceSpec& spec = device.spec();
  const std::uint64_t wanted =
      std::max({step, 32 * mebibyte * spec.compute_units(), 4 * spec.last_level_cache_bytes()});
  std::uint64_t bytes = round_up(wanted, step);
  if (spec.has_memory_bytes()) {
    bytes = std::min(bytes, spec.memory_bytes() / 4);
  }
  if (device.has_max_allocation_bytes()) {
    bytes = std::min(bytes, device.max_allocation_bytes());
  }
  return bytes / tile_bytes * tile_bytes;
}

// "auto" stays in the parameters, so that every device's default sweep has the same problem keys.
std::uint64_t buffer_bytes(const harness::Parameters& params, const v1::WorkerDevice& device) {
  return params.text("buffer-size") == "auto" ? automatic_bytes(device)
                                              : params.count("buffer-size");
}

// One pass over a buffer that fits in a cache would measure only the launch. An odd count loses no
// bit of the checksum.
std::uint32_t passes_over(std::uint64_t bytes, const harness::Parameters& params,
                          const v1::WorkerDevice& device) {
  const std::uint64_t least_traffic = 8 * mebibyte * device.spec().compute_units();
  return params.text("cache") == "warm" ? static_cast<std::uint32_t>(least_traffic / bytes) | 1U
                                        : 1;
}

void report_work(harness::CaseRun& run, const Traversal& traversal) {
  const double bytes = static_cast<double>(tile_bytes) * traversal.tiles * traversal.passes;
  const double intensity = (2.0 * traversal.iterations + 1) /
                           static_cast<double>(element_bytes(run.params().precision()));
  run.rate("flops_per_s", intensity * bytes);
  run.rate("bytes_per_s", bytes);
  run.metric("flops_per_byte", intensity);
  v1::Work& work = run.work(intensity * bytes, bytes);
  work.set_working_set_bytes(traversal.passes > 1 ? tile_bytes * traversal.tiles : 0);
  run.detail("buffer_bytes", std::to_string(tile_bytes * traversal.tiles));
  run.detail("passes", std::to_string(traversal.passes));
  // A warm buffer's bandwidth may be a cache's, and a small one's time is much of it the launch's.
  const std::uint64_t enough =
      std::min(128 * mebibyte, automatic_bytes(run.device().description()));
  if (run.params().text("cache") == "cold" && tile_bytes * traversal.tiles >= enough &&
      harness::has_whole_device(run.params(), run.device().description())) {
    run.probe_ceilings();
  }
}

class MixbenchWorkload final : public harness::Workload {
 public:
  explicit MixbenchWorkload(Variants variants) : variants_(std::move(variants)) {}

  [[nodiscard]] v1::Workload describe() const override;
  harness::MemoryNeed plan(harness::Case& planned, const harness::PlanContext& context) override;
  void run(harness::CaseRun& run) override;

 private:
  void fill_buffer_once(harness::CaseRun& run, std::uint64_t bytes);

  Variants variants_;
  // The case, less its iterations, that the pattern and the mixer were made for.
  harness::Case filled_for_;
  std::vector<std::uint32_t> pattern_;
  std::unique_ptr<Mixer> mixer_;
};

v1::Workload MixbenchWorkload::describe() const {
  v1::Workload workload;
  workload.set_name("mixbench");
  workload.set_description("Multiply-adds mixed with loads in every ratio: the device's roofline");
  workload.set_problem_version(1);
  workload.set_default_variant("tuned");
  workload.mutable_table()->add_columns("precision");
  const std::vector<std::string> precisions{"fp32", "fp64", "fp16", "int32"};
  const std::vector<v1::Parameter> parameters{
      harness::precision_parameter(precisions, precisions),
      harness::parameter(
          {.name = "buffer-size",
           .description = "Bytes read; auto is far more than the device's caches hold",
           .type = v1::PARAMETER_TYPE_SIZE,
           .defaults = {"auto"},
           .minimum = 4096,
           .maximum = 0x1p39,
           .choices = {"auto"}}),
      harness::parameter({.name = "iterations",
                          .description = "Dependent multiply-adds on each element",
                          .type = v1::PARAMETER_TYPE_INTEGER,
                          .defaults = default_iterations(),
                          .minimum = 0,
                          .maximum = max_iterations}),
      harness::cache_parameter("cold"),
      harness::seed_parameter(),
      harness::target_error_parameter(),
      harness::max_time_parameter("0.35"),
  };
  harness::add_parameters(workload, parameters);
  *workload.add_metrics() = harness::rate_metric(
      "flops_per_s", "FLOP/s", "2 x iterations + 1 for each element; integer operations in int32");
  *workload.add_metrics() = harness::rate_metric("bytes_per_s", "B/s", "Bytes read");
  *workload.add_metrics() =
      harness::plain_metric("flops_per_byte", "FLOP/B", v1::DIRECTION_UNSPECIFIED,
                            "2 x iterations + 1, over the size of an element");
  harness::add_variants(workload, variants_);
  return workload;
}

harness::MemoryNeed MixbenchWorkload::plan(harness::Case& planned,
                                           const harness::PlanContext& context) {
  harness::Parameters& params = planned.params;
  if (params.text("buffer-size") != "auto") {
    params.set("buffer-size", params.count("buffer-size") / tile_bytes * tile_bytes);
  }
  const std::uint64_t bytes = buffer_bytes(params, context.device);
  harness::require_buffer(context.device, bytes);
  const std::uint64_t eviction_bytes =
      params.text("cache") == "cold"
          ? harness::eviction_factor * context.device.spec().last_level_cache_bytes()
          : 0;
  // No kernel writes more than one partial checksum for each KiB.
  const std::uint64_t checksum_bytes = bytes / 256;
  return {.host_bytes = checksum_bytes,
          .device_bytes = bytes + checksum_bytes + eviction_bytes,
          .soak_bytes = checksum_bytes};
}

void MixbenchWorkload::run(harness::CaseRun& run) {
  const harness::Parameters& params = run.params();
  const v1::WorkerDevice& device = run.device().description();
  const std::uint64_t bytes = buffer_bytes(params, device);
  const Traversal traversal{.tiles = static_cast<std::uint32_t>(bytes / tile_bytes),
                            .passes = passes_over(bytes, params, device),
                            .iterations = static_cast<std::uint32_t>(params.count("iterations"))};
  run.set_up([&] {
    fill_buffer_once(run, bytes);
    mixer_->aim(traversal);
  });
  run.measure([&] { mixer_->launch(); }, {.buffers = {{.name = "checksums",
                                                       .region = mixer_->partials(),
                                                       .format = harness::int32_format}}});

  const std::vector<std::uint32_t> partials = mixer_->partial_checksums();
  validate(run, params.precision(), pattern_, traversal,
           std::reduce(partials.begin(), partials.end()));
  report_work(run, traversal);
  run.soak();
}

void MixbenchWorkload::fill_buffer_once(harness::CaseRun& run, std::uint64_t bytes) {
  harness::Case wanted{.variant = run.variant(), .params = run.params()};
  wanted.params.erase("iterations");
  if (mixer_ && wanted == filled_for_) {
    return;
  }
  mixer_.reset();  // two buffers may not fit
  const Precision precision = run.params().precision();
  pattern_ = make_pattern(precision, run.params().count("seed"));
  const std::size_t words = std::min(pattern_.size(), bytes / sizeof(std::uint32_t));
  mixer_ = harness::find_variant(variants_, run.variant())
               .prepare(run.device(), {precision, std::span(pattern_).first(words), bytes});
  filled_for_ = std::move(wanted);
}

}  // namespace

std::shared_ptr<harness::Workload> make_workload(Variants variants) {
  return std::make_shared<MixbenchWorkload>(std::move(variants));
}

}  // namespace benchd::mixbench
