#include "kernels/backends/sycl/device.h"

#include <algorithm>
#include <exception>

#include "common/error.h"
#include "common/units.h"
#include "kernels/harness/host.h"

namespace benchd::sycl_backend {
namespace {

// The store never happens, but the compiler cannot know that.
struct ReadWords {
  std::uint32_t* words;

  void operator()(sycl::id<1> i) const {
    if (words[i] == 0) {
      words[i] = 1;
    }
  }
};

void rethrow_first(const sycl::exception_list& errors) {
  if (errors.size() > 0) {
    std::rethrow_exception(*errors.begin());
  }
}

}  // namespace

void Free::operator()(void* memory) const {
  try {
    queue->wait();
    sycl::free(memory, *queue);
  } catch (const sycl::exception&) {
    // The device has failed, which its case reports.
  }
}

unsigned compute_units_of(const sycl::device& device) {
  const unsigned units = device.get_info<sycl::info::device::max_compute_units>();
  // Intel's GPUs count vector engines, of which a core has 8 or 16.
  if (device.is_gpu() && device.has(sycl::aspect::ext_intel_gpu_eu_count_per_subslice)) {
    const unsigned engines =
        device.get_info<sycl::ext::intel::info::device::gpu_eu_count_per_subslice>();
    return std::max(1U, units / std::max(1U, engines));
  }
  return units;
}

std::size_t cache_bytes_of(const sycl::device& device) {
  // A CPU's driver gives one core's second level.
  const std::size_t of_host = device.is_cpu() ? harness::inspect_host().last_level_cache_bytes : 0;
  return std::max<std::size_t>(of_host,
                               device.get_info<sycl::info::device::global_mem_cache_size>());
}

Device::Device(const sycl::device& device)
    : queue_(device, rethrow_first,
             {sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()}) {}

double Device::time(const harness::Launch& launch) {
  first_.reset();
  launch();
  queue_.wait_and_throw();
  if (!first_) {
    fail(ErrorKind::internal, "no kernel was launched");
  }
  namespace profiling = sycl::info::event_profiling;
  return 1e-9 * static_cast<double>(last_.get_profiling_info<profiling::command_end>() -
                                    first_->get_profiling_info<profiling::command_start>());
}

void Device::evict_caches() {
  if (!eviction_buffer_) {
    const std::size_t bytes = std::clamp<std::size_t>(
        harness::eviction_factor * cache_bytes_of(handle()), std::size_t{1} << 20,
        handle().get_info<sycl::info::device::max_mem_alloc_size>());
    eviction_words_ = bytes / sizeof(std::uint32_t);
    eviction_buffer_ = allocate<std::uint32_t>(eviction_words_);
    compile<ReadWords>();
  }
  launch(sycl::range(eviction_words_), ReadWords{eviction_buffer_.get()});
}

void* Device::allocate_bytes(std::size_t bytes) {
  void* memory = sycl::malloc_device(bytes, queue_);
  if (memory == nullptr) {
    fail(ErrorKind::over_limit, "cannot allocate {} on the device",
         format_bytes(static_cast<double>(bytes)));
  }
  queue_.memset(memory, 0xff, bytes);
  return memory;
}

void Device::copy_and_time(void* to, const void* from, std::size_t bytes) {
  queue_.wait_and_throw();
  const auto phase = phases().enter(harness::Phase::transfer);
  queue_.memcpy(to, from, bytes).wait_and_throw();
}

}  // namespace benchd::sycl_backend
