#include "kernels/backends/cpu/device.h"

#include <omp.h>
#include <sched.h>

#include <algorithm>

#include "common/error.h"
#include "kernels/backends/cpu/instruction_set.h"

namespace benchd::cpu {
namespace {

// Where the system does not say how large its caches are.
constexpr std::size_t assumed_cache_bytes = std::size_t{32} << 20;

bool pin_this_thread(unsigned logical_cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(logical_cpu, &only);
  return sched_setaffinity(0, sizeof(only), &only) == 0;
}

}  // namespace

void Device::configure(const harness::Parameters& params) {
  select_instruction_set(params.text("isa"));
  threads_ = static_cast<int>(params.count("threads"));
  if (static_cast<std::size_t>(threads_) > host_.logical_cpus.size()) {
    fail(ErrorKind::unsupported, "the case needs {} threads, but only {} CPUs are allowed now",
         threads_, host_.logical_cpus.size());
  }
  omp_set_dynamic(0);
  omp_set_num_threads(threads_);
  // OpenMP keeps its threads, in the same order, for later regions of the same size.
  int pinned = 0;
#pragma omp parallel reduction(+ : pinned)
  pinned += pin_this_thread(host_.logical_cpus[omp_get_thread_num()]) ? 1 : 0;
  if (pinned != threads_) {
    fail(ErrorKind::internal, "only {} of {} threads could be started and pinned", pinned,
         threads_);
  }
}

double Device::time(const harness::Launch& launch) {
  const double start_s = harness::steady_seconds();
  launch();
  return harness::steady_seconds() - start_s;
}

void Device::evict_caches() {
  if (eviction_buffer_.empty()) {
    const std::size_t cache_bytes =
        host_.last_level_cache_bytes > 0 ? host_.last_level_cache_bytes : assumed_cache_bytes;
    eviction_buffer_ =
        Buffer<std::uint64_t>(harness::eviction_factor * cache_bytes / sizeof(std::uint64_t));
  }
  constexpr std::size_t words_per_line = 8;
  const volatile std::uint64_t* words = eviction_buffer_.data();
#pragma omp parallel for schedule(static)
  for (std::size_t i = 0; i < eviction_buffer_.size(); i += words_per_line) {
    [[maybe_unused]] const std::uint64_t word = words[i];
  }
}

std::map<std::string, std::string> Device::environment() const {
  return {{"instruction_set", selected_instruction_set()}, {"threads", std::to_string(threads_)}};
}

}  // namespace benchd::cpu
