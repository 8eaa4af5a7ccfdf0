#include "kernels/backends/sycl/device.h"

#include <algorithm>
#include <exception>

#include "common/error.h"
#include "common/text/units.h"
#include "kernels/harness/measure/checker.h"
#include "kernels/harness/measure/host.h"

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

// Gives a launch without a kernel something to time, so that it is the checks that reject it.
struct Nothing {
  void operator()() const {}
};

template <typename Real>
struct ComparePieces {
  harness::Comparison comparison;

  void operator()(sycl::id<1> piece) const {
    harness::Tally own{};
    harness::compare_piece<Real>(comparison, piece[0], own);
    harness::add_tally(comparison, own, [](std::uint32_t& total, std::uint32_t more) {
      return sycl::atomic_ref<std::uint32_t, sycl::memory_order::relaxed,
                              sycl::memory_scope::device>(total)
          .fetch_add(more);
    });
  }
};

class SyclChecker final : public harness::Checker {
 public:
  explicit SyclChecker(Device& device) : device_(device) {}

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    return device_.allocate<std::byte>(bytes);
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    device_.queue().memcpy(to, from, bytes).wait_and_throw();
  }
  void poison(const harness::Region& region) override {
    device_.queue().memset(region.memory, 0xff, region.bytes).wait_and_throw();
  }

  void launch_timed(const harness::Launch& launch) override {
    intervals_.push_back(device_.enqueue(launch));
  }
  void compare(const harness::Comparison& comparison) override {
    const sycl::range<1> pieces(comparison.pieces());
    if (comparison.needs_fp64()) {
      device_.launch(pieces, ComparePieces<double>{comparison});
    } else {
      device_.launch(pieces, ComparePieces<float>{comparison});
    }
  }
  std::vector<double> take_times_s() override {
    device_.queue().wait_and_throw();
    std::vector<double> times_s(intervals_.size());
    std::transform(intervals_.begin(), intervals_.end(), times_s.begin(),
                   [](const Interval& interval) { return interval.seconds(); });
    intervals_.clear();
    return times_s;
  }

 private:
  Device& device_;
  std::vector<Interval> intervals_;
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

double Interval::seconds() const {
  namespace profiling = sycl::info::event_profiling;
  return 1e-9 * static_cast<double>(last.get_profiling_info<profiling::command_end>() -
                                    first.get_profiling_info<profiling::command_start>());
}

Interval Device::enqueue(const harness::Launch& launch) {
  first_.reset();
  launch();
  if (!first_) {
    submit([](sycl::handler& handler) { handler.single_task(Nothing{}); });
  }
  return {*first_, last_};
}

double Device::time(const harness::Launch& launch) {
  const Interval interval = enqueue(launch);
  queue_.wait_and_throw();
  return interval.seconds();
}

std::shared_ptr<harness::Checker> Device::own_checker() {
  return std::make_shared<SyclChecker>(*this);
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
