#include "kernels/harness/driver_cpus.h"

#include <sched.h>

#include <algorithm>

#include "common/error.h"
#include "kernels/harness/declarations.h"

namespace benchd::harness {

v1::Parameter cpus_parameter() {
  return parameter(
      {.name = "cpus",
       .description = "On a CPU, how many the driver has; follows from the daemon's affinity",
       .type = v1::PARAMETER_TYPE_INTEGER,
       .role = v1::PARAMETER_ROLE_EXECUTION,
       .minimum = 1});
}

void resolve_cpus(const v1::WorkerDevice& device, std::string_view driver, Parameters& params) {
  if (device.kind() != v1::DEVICE_KIND_CPU) {
    params.erase("cpus");
    return;
  }
  // Drivers count the machine's CPUs whether or not they may run on them.
  std::uint64_t cpus = device.spec().compute_units();
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cpus = std::min<std::uint64_t>(cpus, CPU_COUNT(&allowed));
  }
  if (params.has("cpus") && params.count("cpus") != cpus) {
    fail(ErrorKind::unsupported, "{} uses {} CPUs here; for fewer, start benchd under taskset",
         driver, cpus);
  }
  params.set("cpus", cpus);
}

}  // namespace benchd::harness
