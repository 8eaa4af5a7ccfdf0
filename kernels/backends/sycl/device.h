#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <sycl/sycl.hpp>
#include <vector>

#include "kernels/harness/measure/device.h"

namespace benchd::sycl_backend {

struct Free {
  sycl::queue* queue;
  void operator()(void* memory) const;
};

// Device memory. It must not outlive its device.
template <typename T>
using Buffer = std::unique_ptr<T, Free>;

// A CPU's threads, or a GPU's multiprocessors.
unsigned compute_units_of(const sycl::device& device);
// Of its last level.
std::size_t cache_bytes_of(const sycl::device& device);

// From the start of one kernel to the end of another.
struct Interval {
  sycl::event first;
  sycl::event last;

  // Once the queue has finished.
  [[nodiscard]] double seconds() const;
};

// One device with one in-order queue.
class Device final : public harness::Device {
 public:
  explicit Device(const sycl::device& device);

  // From the start of the first kernel to the end of the last.
  double time(const harness::Launch& launch) override;
  void evict_caches() override;
  std::shared_ptr<harness::Checker> own_checker() override;
  // Does not wait.
  Interval enqueue(const harness::Launch& launch);

  [[nodiscard]] sycl::device handle() const { return queue_.get_device(); }
  [[nodiscard]] sycl::queue& queue() { return queue_; }

  // Or the driver would compile them within their first launch.
  template <typename... Kernels>
  void compile() {
    const auto phase = phases().enter(harness::Phase::compile);
    sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue_.get_context(), {handle()},
                                                            {sycl::get_kernel_id<Kernels>()...});
  }

  // Only kernels that are launched through these are timed.
  template <typename CommandGroup>
  void submit(const CommandGroup& commands) {
    last_ = queue_.submit(commands);
    if (!first_) {
      first_ = last_;
    }
  }
  template <typename Range, typename Kernel>
  void launch(const Range& range, const Kernel& kernel) {
    submit([&](sycl::handler& handler) { handler.parallel_for(range, kernel); });
  }

  // Every bit is set, which is a NaN in every floating-point type.
  template <typename T>
  Buffer<T> allocate(std::size_t count) {
    return {static_cast<T*>(allocate_bytes(count * sizeof(T))), Free{&queue_}};
  }
  // Both wait for the work before them, which does not count as transfer time.
  template <typename T, typename Values>
  void upload(const Buffer<T>& buffer, const Values& values) {
    copy_and_time(buffer.get(), values.data(), std::span<const T>(values).size_bytes());
  }
  template <typename T>
  std::vector<T> download(const Buffer<T>& buffer, std::size_t count) {
    std::vector<T> values(count);
    copy_and_time(values.data(), buffer.get(), count * sizeof(T));
    return values;
  }

 private:
  void* allocate_bytes(std::size_t bytes);
  void copy_and_time(void* to, const void* from, std::size_t bytes);

  sycl::queue queue_;
  std::optional<sycl::event> first_;
  sycl::event last_;
  Buffer<std::uint32_t> eviction_buffer_;
  std::size_t eviction_words_ = 0;
};

}  // namespace benchd::sycl_backend
