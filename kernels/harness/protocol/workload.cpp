#include "kernels/harness/protocol/workload.h"

#include "common/os/cgroup.h"
#include "common/text/units.h"

namespace benchd::harness {

void require_buffer(const v1::WorkerDevice& device, std::uint64_t bytes) {
  if (device.has_max_allocation_bytes() && bytes > device.max_allocation_bytes()) {
    fail(ErrorKind::unsupported, "the case needs {} of memory in one buffer, but {} allows {}",
         format_bytes(static_cast<double>(bytes)), device.backend().name(),
         format_bytes(static_cast<double>(device.max_allocation_bytes())));
  }
}

bool has_whole_device(const Parameters& params, const v1::WorkerDevice& device) {
  if (device.kind() != v1::DEVICE_KIND_CPU) {
    return true;
  }
  const std::uint32_t cores = device.spec().compute_units();
  const std::optional<CpuQuota> quota = cpu_quota();
  // Through OpenCL and SYCL, the driver chooses the threads and the instructions.
  return (!quota || quota->cpus >= cores) &&
         (!params.has("threads") || params.count("threads") >= cores) &&
         (!params.has("isa") || params.text("isa") == device.spec().architecture());
}

}  // namespace benchd::harness
