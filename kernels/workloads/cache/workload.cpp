#include "kernels/workloads/cache/workload.h"

#include <bit>
#include <numeric>

#include "common/text/units.h"
#include "kernels/harness/measure/host.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/workloads/cache/reference.h"

namespace benchd::cache {
namespace {

constexpr std::uint64_t kibibyte = 1024;
constexpr std::uint64_t smallest_bytes = 4 * kibibyte;
constexpr std::uint64_t shared_bytes = 16 * kibibyte;

// Two an octave, up to 4 GiB. Each device takes the part that concerns it.
std::vector<std::uint64_t> sweep_sizes() {
  std::vector<std::uint64_t> sizes{smallest_bytes};
  for (std::uint64_t bytes = smallest_bytes; bytes < std::uint64_t{4} << 30U; bytes *= 2) {
    sizes.insert(sizes.end(), {bytes * 3 / 2, bytes * 2});
  }
  return sizes;
}

// By name, from each node with CPUs to each with memory.
std::map<std::string, NumaPair> numa_pairs(const harness::Host& host) {
  std::map<std::string, NumaPair> pairs;
  for (const harness::NumaNode& from : host.numa_nodes) {
    for (const harness::NumaNode& to : host.numa_nodes) {
      if (!from.logical_cpus.empty() && to.memory_bytes > 0) {
        pairs[fmt::format("{}:{}", from.index, to.index)] = {from.index, to.index};
      }
    }
  }
  return pairs;
}

bool is_latency(const harness::Parameters& params) { return params.text("kind") == "latency"; }

bool is_shared(const harness::Parameters& params) {
  return params.has("memory") && params.text("memory") == "shared";
}

// 0 on a GPU.
std::uint64_t threads_of(const harness::Parameters& params) {
  const char* name = params.has("threads") ? "threads" : "cpus";
  return params.has(name) ? params.count(name) : 0;
}

std::size_t line_bytes_of(const v1::WorkerDevice& device) {
  return device.kind() == v1::DEVICE_KIND_CPU ? 64 : 128;
}

// A GPU's first cache is emptied between launches, and a driver may move its thread to another
// core. So a buffer that may fit a core's own caches is gone round many times.
std::uint32_t loads_per_launch(const v1::WorkerDevice& device, std::uint64_t bytes) {
  constexpr std::uint64_t least = 1U << 15U;
  const bool is_cpu = device.kind() == v1::DEVICE_KIND_CPU;
  const std::uint64_t laps = is_cpu ? 33 : 129;
  const bool is_small = bytes <= (is_cpu ? 2048 : 256) * kibibyte;
  const std::uint64_t loads = is_small ? laps * bytes / line_bytes_of(device) : 0;
  return static_cast<std::uint32_t>(round_up(std::max(least, loads), chase_step));
}

class CacheWorkload final : public harness::Workload {
 public:
  explicit CacheWorkload(Variants variants) : variants_(std::move(variants)) {}

  [[nodiscard]] v1::Workload describe() const override;
  harness::MemoryNeed plan(harness::Case& planned, const harness::PlanContext& context) override;
  void run(harness::CaseRun& run) override;

 private:
  // First asked for by `describe`, before any thread is pinned.
  [[nodiscard]] const harness::Host& host() const {
    return host_ ? *host_ : host_.emplace(harness::inspect_host());
  }
  [[nodiscard]] v1::Parameter numa_parameter() const;
  [[nodiscard]] std::map<std::string, std::uint64_t> claimed_caches(
      const v1::WorkerDevice& device, const harness::Parameters& params) const;
  [[nodiscard]] std::uint64_t largest_cache(const v1::WorkerDevice& device,
                                            const harness::Parameters& params) const;
  [[nodiscard]] std::uint64_t default_bytes(const v1::WorkerDevice& device,
                                            const harness::Parameters& params) const;
  [[nodiscard]] std::unique_ptr<Probe> prepare(harness::CaseRun& run,
                                               std::span<const std::uint32_t> values,
                                               std::size_t stride) const;
  v1::Work& measure_bandwidth(harness::CaseRun& run) const;
  v1::Work& measure_latency(harness::CaseRun& run) const;

  Variants variants_;
  mutable std::optional<harness::Host> host_;
};

v1::Parameter CacheWorkload::numa_parameter() const {
  std::vector<std::string> choices{"local"};
  for (const auto& [name, pair] : numa_pairs(host())) {
    choices.push_back(name);
  }
  return harness::parameter(
      {.name = "numa",
       .description = "CPU:MEMORY, two NUMA nodes; with local, each thread reads its own node's",
       .type = v1::PARAMETER_TYPE_CHOICE,
       .defaults = choices.size() > 2 ? choices : std::vector{choices.front()},
       .choices = choices});
}

v1::Workload CacheWorkload::describe() const {
  v1::Workload workload;
  workload.set_name("cache");
  workload.set_description("Bandwidth and latency at every size: the levels of the memory");
  workload.set_problem_version(1);
  workload.set_default_variant("tuned");
  workload.mutable_table()->add_columns("kind");
  // The first starts at smaller sizes and the second ends at larger ones, so a table is in order.
  const std::vector<std::string> kinds{"latency", "bandwidth"};
  *workload.add_parameters() =
      harness::parameter({.name = "kind",
                          .description = "Reads by all cores, or one's chase in a random order",
                          .type = v1::PARAMETER_TYPE_CHOICE,
                          .defaults = kinds,
                          .choices = kinds});
  if (variants_.front().traits.binds_to_nodes) {
    *workload.add_parameters() = numa_parameter();
  }
  const std::vector<std::string> memories{"shared", "global"};
  std::vector<std::string> sizes;
  for (const std::uint64_t bytes : sweep_sizes()) {
    sizes.push_back(std::to_string(bytes));
  }
  harness::add_parameters(
      workload, {harness::parameter({.name = "memory",
                                     .description = "On a GPU, where the buffer is",
                                     .type = v1::PARAMETER_TYPE_CHOICE,
                                     .defaults = memories,
                                     .choices = memories,
                                     .neutral_value = "global"}),
                 harness::parameter(
                     {.name = "bytes",
                      .description = "Size of the buffer; by default those that show each level",
                      .type = v1::PARAMETER_TYPE_SIZE,
                      .defaults = sizes,
                      .minimum = smallest_bytes,
                      .maximum = 0x1p34}),
                 harness::seed_parameter(), harness::target_error_parameter(),
                 harness::max_time_parameter("0.3")});
  *workload.add_metrics() = harness::rate_metric("bytes_per_s", "B/s", "Bytes read");
  *workload.add_metrics() = harness::plain_metric("latency_s", "s", v1::DIRECTION_LOWER_IS_BETTER,
                                                  "Of a load whose address the one before gave");
  harness::add_variants(workload, variants_);
  return workload;
}

// The size of buffer that should fill each level, as this case uses them.
std::map<std::string, std::uint64_t> CacheWorkload::claimed_caches(
    const v1::WorkerDevice& device, const harness::Parameters& params) const {
  const auto& on_gpu = device.spec().core_cache_bytes();
  if (device.kind() != v1::DEVICE_KIND_CPU) {
    return {on_gpu.begin(), on_gpu.end()};
  }
  const std::uint64_t readers = is_latency(params) ? 1 : threads_of(params);
  std::map<std::string, std::uint64_t> claims;
  for (const auto& [level, bytes] : host().core_cache_bytes) {
    claims[level] = std::min(host().cache_bytes.at(level), bytes * readers);
  }
  return claims;
}

// OpenCL does not tell a GPU's, of which a MiB for each compute unit is a generous guess.
std::uint64_t CacheWorkload::largest_cache(const v1::WorkerDevice& device,
                                           const harness::Parameters& params) const {
  std::uint64_t largest = 0;
  for (const auto& [level, bytes] : claimed_caches(device, params)) {
    largest = std::max(largest, bytes);
  }
  return largest > 0 ? largest : std::max(32U, device.spec().compute_units()) * kibibyte * kibibyte;
}

// A size of the sweep that is of no use here becomes the nearest that is.
std::uint64_t CacheWorkload::default_bytes(const v1::WorkerDevice& device,
                                           const harness::Parameters& params) const {
  if (is_shared(params)) {
    return shared_bytes;
  }
  const std::vector<std::uint64_t> sizes = sweep_sizes();
  const auto at_least = [&](std::uint64_t bytes) {
    return *std::lower_bound(sizes.begin(), sizes.end() - 1, bytes);
  };
  std::uint64_t room = device.spec().memory_bytes() / 8;
  room =
      device.has_max_allocation_bytes() ? std::min(room, device.max_allocation_bytes() / 2) : room;
  const std::uint64_t last = at_least(std::min(8 * largest_cache(device, params), room));
  const std::uint64_t readers = is_latency(params) ? 1 : threads_of(params);
  return params.has("numa")
             ? last
             : std::min(last, std::max(params.count("bytes"), at_least(readers * smallest_bytes)));
}

harness::MemoryNeed CacheWorkload::plan(harness::Case& planned,
                                        const harness::PlanContext& context) {
  harness::Parameters& params = planned.params;
  const v1::WorkerDevice& device = context.device;
  const bool is_cpu = device.kind() == v1::DEVICE_KIND_CPU;
  const bool is_sweep = !context.given.has("bytes");
  if (is_cpu && context.given.has("memory") && is_shared(params)) {
    fail(ErrorKind::unsupported, "only a GPU has shared memory");
  }
  if (is_cpu) {
    params.erase("memory");
  } else if (!is_sweep && !context.given.has("memory")) {
    params.set("memory", "global");
  }
  if (params.has("numa") &&
      (params.text("numa") == "local" || (!is_sweep && !context.given.has("numa")))) {
    params.erase("numa");
  }
  const std::uint64_t bytes =
      is_sweep ? default_bytes(device, params) : params.count("bytes") / grain_bytes * grain_bytes;
  params.set("bytes", bytes);
  if (is_shared(params) && bytes > most_shared_bytes) {
    fail(ErrorKind::unsupported, "a buffer in shared memory is at most {}",
         format_bytes(most_shared_bytes));
  }
  if (params.has("numa")) {
    const auto used = std::span(host().logical_cpus).first(params.count("threads"));
    const unsigned node = numa_pairs(host()).at(params.text("numa")).cpu_node;
    const auto& there =
        std::ranges::find(host().numa_nodes, node, &harness::NumaNode::index)->logical_cpus;
    if (std::ranges::find_first_of(used, there) == used.end()) {
      fail(ErrorKind::unsupported, "none of the {} threads runs on node {}", used.size(), node);
    }
  }
  harness::require_buffer(device, bytes);
  const std::uint64_t link_bytes = is_latency(params) ? bytes / line_bytes_of(device) * 4 : 0;
  return {.host_bytes = 2 * link_bytes, .device_bytes = bytes + link_bytes};
}

std::unique_ptr<Probe> CacheWorkload::prepare(harness::CaseRun& run,
                                              std::span<const std::uint32_t> values,
                                              std::size_t stride) const {
  const harness::Parameters& params = run.params();
  Contents contents{.bytes = params.count("bytes"),
                    .values = values,
                    .stride = stride,
                    .is_shared = is_shared(params),
                    .cpus = threads_of(params)};
  if (params.has("numa")) {
    contents.numa = numa_pairs(host()).at(params.text("numa"));
  }
  return harness::find_variant(variants_, run.variant()).prepare(run.device(), contents);
}

void measure_checksum(harness::CaseRun& run, Probe& probe, const harness::Launch& launch,
                      std::uint32_t expected) {
  run.measure(launch, {.buffers = {{.name = "checksums",
                                    .region = probe.output(),
                                    .format = harness::int32_format}}});
  const std::vector<std::uint32_t> parts = probe.checksums();
  run.check("checksum_bits", std::popcount(std::reduce(parts.begin(), parts.end()) ^ expected), 0);
}

v1::Work& CacheWorkload::measure_bandwidth(harness::CaseRun& run) const {
  const std::vector<std::uint32_t> pattern = make_pattern(run.params().count("seed"));
  const auto probe = run.set_up([&] { return prepare(run, pattern, 1); });
  const Reading& reading = probe->reading();
  measure_checksum(run, *probe, [&] { probe->read(); }, checksum_of(reading, pattern));
  const double bytes = static_cast<double>(vector_bytes) * reading.count * reading.readers;
  run.rate("bytes_per_s", bytes);
  run.soak();
  return run.work(0, bytes);
}

v1::Work& CacheWorkload::measure_latency(harness::CaseRun& run) const {
  const v1::WorkerDevice& device = run.device().description();
  const std::uint64_t bytes = run.params().count("bytes");
  const std::size_t line_bytes = line_bytes_of(device);
  const std::size_t line_words = line_bytes / sizeof(std::uint32_t);
  Cycle cycle =
      run.set_up([&] { return Cycle(bytes / line_bytes, line_words, run.params().count("seed")); });
  const auto probe = run.set_up([&] {
    auto prepared = prepare(run, cycle.links(), line_words);
    // Until the caches hold what the chase has left there, and not what filling the buffer has.
    const std::uint64_t lines = std::min(bytes, largest_cache(device, run.params())) / line_bytes;
    run.device().time([&] { prepared->chase(cycle.next_chase(round_up(lines, chase_step))); });
    return prepared;
  });
  const std::uint32_t loads = loads_per_launch(device, bytes);
  measure_checksum(run, *probe, [&] { probe->chase(cycle.next_chase(loads)); }, 0);
  run.soak();
  run.metric("latency_s", run.median_s() / loads);
  v1::Work& work = run.work(0, static_cast<double>(loads * line_bytes));
  work.set_dependent_loads(loads);
  return work;
}

void CacheWorkload::run(harness::CaseRun& run) {
  const harness::Parameters& params = run.params();
  const v1::WorkerDevice& device = run.device().description();
  v1::Work& work = is_latency(params) ? measure_latency(run) : measure_bandwidth(run);
  if (params.has("numa")) {
    return;  // it is no point of the device's curve
  }
  work.set_working_set_bytes(params.count("bytes"));
  work.set_level(is_shared(params) ? v1::MEMORY_LEVEL_SHARED : v1::MEMORY_LEVEL_UNSPECIFIED);
  for (const auto& [level, bytes] : claimed_caches(device, params)) {
    run.detail(level + "_bytes", std::to_string(bytes));
  }
  if (harness::has_whole_device(params, device)) {
    run.probe_ceilings();
  }
}

}  // namespace

std::shared_ptr<harness::Workload> make_workload(Variants variants) {
  return std::make_shared<CacheWorkload>(std::move(variants));
}

}  // namespace benchd::cache
