#include "kernels/backends/cpu/backend.h"

#include <fmt/ranges.h>
#include <omp.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "common/error.h"
#include "common/os/cgroup.h"
#include "kernels/backends/cpu/device.h"
#include "kernels/backends/cpu/instruction_set.h"
#include "kernels/backends/cpu/matrix_units.h"
#include "kernels/harness/protocol/declarations.h"

namespace benchd::cpu {
namespace {

// A CPU tells neither how many multiply-add units it has nor how its memory is wired, so it has no
// theoretical rates.
v1::DeviceSpec spec_of(const harness::Host& host) {
  v1::DeviceSpec spec;
  spec.set_compute_units(host.physical_cores);
  spec.set_memory_bytes(host.memory_bytes);
  spec.set_architecture(usable_instruction_sets().front());
  if (host.last_level_cache_bytes > 0) {
    spec.set_last_level_cache_bytes(host.last_level_cache_bytes);
  }
  for (const auto& [level, bytes] : host.cache_bytes) {
    (*spec.mutable_cache_bytes())[level] = bytes;
  }
  spec.mutable_core_cache_bytes()->insert(host.core_cache_bytes.begin(),
                                          host.core_cache_bytes.end());
  std::ifstream clock_file(fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/cpuinfo_max_freq",
                                       host.logical_cpus.front()));
  if (double kilohertz = 0; clock_file >> kilohertz) {
    spec.set_clock_hz(1e3 * kilohertz);
  }
  // The kernel registers only memory controllers that correct errors, and only if it has a driver.
  if (std::error_code error; std::filesystem::exists("/sys/devices/system/edac/mc/mc0", error)) {
    spec.set_ecc_enabled(true);
  }
  return spec;
}

}  // namespace

std::vector<v1::WorkerDevice> Backend::find_devices() const {
  const harness::Host host = harness::inspect_host();
  v1::WorkerDevice device;
  device.set_kind(v1::DEVICE_KIND_CPU);
  device.set_model(host.cpu_model);
  device.mutable_backend()->set_runtime_version(BENCHD_CPU_RUNTIME);
  for (const char* precision : {"fp32", "fp64", "int32"}) {
    device.mutable_backend()->add_precisions(precision);
  }
  if (has_amx(MatrixFormat::bf16)) {
    device.mutable_backend()->add_precisions("bf16");
  }
  *device.mutable_spec() = spec_of(host);
  return {device};
}

std::unique_ptr<harness::Device> Backend::open(const v1::WorkerDevice& /*device*/) const {
  return std::make_unique<Device>();
}

std::vector<v1::Parameter> Backend::parameters() const {
  std::vector<std::string> instruction_sets = compiled_instruction_sets();
  instruction_sets.insert(instruction_sets.begin(), "auto");
  return {
      harness::parameter(
          {.name = "threads",
           .description =
               "Pinned threads; by default one on each physical core that the cgroup allows",
           .type = v1::PARAMETER_TYPE_INTEGER,
           .role = v1::PARAMETER_ROLE_EXECUTION,
           .minimum = 1}),
      harness::parameter({.name = "isa",
                          .description = "Instruction set; by default the best that the CPU has",
                          .type = v1::PARAMETER_TYPE_CHOICE,
                          .role = v1::PARAMETER_ROLE_EXECUTION,
                          .defaults = {"auto"},
                          .choices = instruction_sets})};
}

void Backend::resolve(const v1::WorkerDevice& device, harness::Parameters& params) const {
  if (!params.has("threads")) {
    const double cores = device.spec().compute_units();
    const double rationed = cpu_quota().value_or(CpuQuota{.cpus = cores}).cpus;
    params.set("threads", static_cast<std::uint64_t>(std::min(cores, std::max(rationed, 1.0))));
  }
  const auto allowed = static_cast<std::uint64_t>(omp_get_num_procs());
  if (params.count("threads") > allowed) {
    fail(ErrorKind::unsupported, "--threads cannot be {} here; it takes 1 to {}, the allowed CPUs",
         params.text("threads"), allowed);
  }

  const std::vector<std::string> usable = usable_instruction_sets();
  if (params.text("isa") == "auto") {
    params.set("isa", usable.front());
  }
  if (std::ranges::find(usable, params.text("isa")) == usable.end()) {
    fail(ErrorKind::unsupported, "this CPU has no {}; it has {}", params.text("isa"),
         fmt::join(usable, ", "));
  }
}

}  // namespace benchd::cpu
