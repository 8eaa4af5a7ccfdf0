#include "kernels/harness/protocol/workload.h"

#include "common/text/units.h"

namespace benchd::harness {

void require_buffer(const v1::WorkerDevice& device, std::uint64_t bytes) {
  if (device.has_max_allocation_bytes() && bytes > device.max_allocation_bytes()) {
    fail(ErrorKind::unsupported, "the case needs {} of memory in one buffer, but {} allows {}",
         format_bytes(static_cast<double>(bytes)), device.backend().name(),
         format_bytes(static_cast<double>(device.max_allocation_bytes())));
  }
}

}  // namespace benchd::harness
