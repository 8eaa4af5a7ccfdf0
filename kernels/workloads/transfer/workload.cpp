#include "kernels/workloads/transfer/workload.h"

#include <cstring>
#include <numeric>

#include "kernels/harness/base/random.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/harness/sensors/pcie.h"

namespace benchd::transfer {
namespace {

constexpr std::byte poison{0xff};

// None of them is the poison.
std::vector<std::byte> random_bytes(std::size_t count, std::uint64_t seed) {
  harness::Random random(seed);
  std::vector<std::byte> bytes(count);
  for (std::size_t done = 0; done < count; done += sizeof(std::uint64_t)) {
    const std::uint64_t word = random.below(~std::size_t{0}) & 0xfefe'fefe'fefe'fefe;
    std::memcpy(&bytes[done], &word, std::min(sizeof(word), count - done));
  }
  return bytes;
}

std::size_t count_differences(std::span<const std::byte> a, std::span<const std::byte> b) {
  if (std::memcmp(a.data(), b.data(), a.size()) == 0) {
    return 0;
  }
  return std::transform_reduce(a.begin(), a.end(), b.begin(), std::size_t{0}, std::plus(),
                               std::not_equal_to());
}

void record_pcie_link(harness::CaseRun& run) {
  const std::string& address = run.device().description().pci_address();
  const auto link =
      address.empty() ? std::nullopt : sensors::read_pcie_link("/sys/bus/pci/devices/" + address);
  if (!link) {
    return;
  }
  run.circumstance("pcie_generation", std::to_string(link->current.generation));
  run.circumstance("pcie_width", std::to_string(link->current.width));
  run.circumstance("pcie_max_generation", std::to_string(link->possible.generation));
  run.circumstance("pcie_max_width", std::to_string(link->possible.width));
  if (link->is_degraded()) {
    run.flag("degraded_link");
  }
}

void measure_copies(harness::CaseRun& run, Link& link, std::size_t size) {
  const harness::Parameters& params = run.params();
  const bool uploads = params.text("operation") == "host-to-device";
  const auto data = run.set_up([&] { return random_bytes(size, params.count("seed")); });
  std::vector<std::byte> pageable;
  const std::span<std::byte> host = run.set_up([&] {
    if (params.text("host-memory") == "pinned") {
      return link.pin();
    }
    pageable.resize(size);
    return std::span(pageable);
  });

  harness::Output copy{.name = "copy", .region = link.buffer(), .format = harness::byte_format};
  if (uploads) {
    std::ranges::copy(data, host.begin());
    run.measure([&] { link.upload(host); }, {.buffers = {copy}});
    record_pcie_link(run);
    std::ranges::fill(host, poison);
    link.download(host);
  } else {
    link.upload(data);
    std::ranges::fill(host, poison);
    copy.region.memory = host.data();
    run.measure([&] { link.download(host); },
                {.buffers = {copy}, .checked_by = harness::CheckedBy::host});
    record_pcie_link(run);
  }
  run.check("wrong_bytes", static_cast<double>(count_differences(host, data)), 0);
  run.rate("bytes_per_s", static_cast<double>(size));
  run.soak();
}

void measure_launches(harness::CaseRun& run, Link& link) {
  std::uint32_t expected = ~std::uint32_t{0};
  const auto launch = [&] {
    link.increment();
    ++expected;
  };
  run.measure(launch, {.buffers = {{.name = "counter",
                                    .region = link.buffer(),
                                    .format = harness::int32_format,
                                    .is_carried = true}}});
  run.keep_state();
  launch();
  std::uint32_t counted = 0;
  link.download(std::as_writable_bytes(std::span(&counted, 1)));
  run.check("lost_launches", expected - counted, 0);
  run.soak();
}

class TransferWorkload final : public harness::Workload {
 public:
  explicit TransferWorkload(Variants variants) : variants_(std::move(variants)) {}

  [[nodiscard]] v1::Workload describe() const override;
  harness::MemoryNeed plan(harness::Case& planned, const harness::PlanContext& context) override;
  void run(harness::CaseRun& run) override;

 private:
  Variants variants_;
};

v1::Workload TransferWorkload::describe() const {
  v1::Workload workload;
  workload.set_name("transfer");
  workload.set_description("Bandwidth between host and device, and the latency of a launch");
  workload.set_problem_version(1);
  workload.set_default_variant("runtime");
  const std::vector<std::string> operations{"host-to-device", "device-to-host", "launch"};
  const std::vector<std::string> memories{"pinned", "pageable"};
  const std::vector<v1::Parameter> parameters{
      harness::parameter({.name = "operation",
                          .description = "A copy, or a launch of the least possible kernel",
                          .type = v1::PARAMETER_TYPE_CHOICE,
                          .defaults = operations,
                          .choices = operations}),
      harness::parameter({.name = "host-memory",
                          .description = "Whether the host's side of a copy is page-locked",
                          .type = v1::PARAMETER_TYPE_CHOICE,
                          .defaults = memories,
                          .choices = memories}),
      harness::parameter({.name = "buffer-size",
                          .description = "Bytes in one copy",
                          .type = v1::PARAMETER_TYPE_SIZE,
                          .defaults = {"256MiB"},
                          .minimum = 1,
                          .maximum = 0x1p39}),
      harness::seed_parameter(),
      harness::target_error_parameter(),
      harness::max_time_parameter("1"),
  };
  harness::add_parameters(workload, parameters);
  *workload.add_metrics() = harness::rate_metric("bytes_per_s", "B/s", "Bytes copied");
  *workload.add_metrics() =
      harness::plain_metric("latency_s", "s", v1::DIRECTION_LOWER_IS_BETTER,
                            "From asking for one copy or launch until the host knows it is done");
  harness::add_variants(workload, variants_);
  return workload;
}

harness::MemoryNeed TransferWorkload::plan(harness::Case& planned,
                                           const harness::PlanContext& context) {
  if (planned.params.text("operation") == "launch") {
    for (const char* name : {"host-memory", "buffer-size", "seed"}) {
      planned.params.erase(name);
    }
    return {};
  }
  const std::uint64_t bytes = planned.params.count("buffer-size");
  harness::require_buffer(context.device, bytes);
  // A soak keeps its copy beside the destination.
  if (planned.params.has("duration") && planned.params.text("operation") == "device-to-host") {
    return {.host_bytes = 3 * bytes, .device_bytes = bytes};
  }
  return {.host_bytes = 2 * bytes, .device_bytes = bytes, .soak_bytes = bytes};
}

void TransferWorkload::run(harness::CaseRun& run) {
  const bool copies = run.params().has("buffer-size");
  const std::size_t size = copies ? run.params().count("buffer-size") : sizeof(std::uint32_t);
  const auto link = run.set_up(
      [&] { return harness::find_variant(variants_, run.variant()).prepare(run.device(), size); });
  if (copies) {
    measure_copies(run, *link, size);
  } else {
    measure_launches(run, *link);
  }
  run.metric("latency_s", run.median_s());
}

}  // namespace

std::shared_ptr<harness::Workload> make_workload(Variants variants) {
  return std::make_shared<TransferWorkload>(std::move(variants));
}

}  // namespace benchd::transfer
