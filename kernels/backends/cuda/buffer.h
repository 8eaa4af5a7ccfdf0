#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/harness/base/phase_timer.h"
#include "kernels/harness/measure/device.h"

namespace benchd::cuda {

// Plain device memory, with every bit set at first, which is a NaN in every floating-point type.
class Memory {
 public:
  Memory(harness::PhaseTimer& phases, std::size_t bytes);

  [[nodiscard]] void* get() const { return memory_.get(); }
  [[nodiscard]] harness::Region region() const { return {get(), bytes_}; }
  // Both wait for the work before them, which does not count as transfer time.
  void upload(std::span<const std::byte> bytes) const;
  void download(std::span<std::byte> bytes, std::size_t offset = 0) const;
  void fill_with_zeros() const;

 private:
  struct Free {
    void operator()(void* memory) const;
  };

  harness::PhaseTimer* phases_;
  std::size_t bytes_;
  std::unique_ptr<void, Free> memory_;
};

// It has an address even if there are no values.
template <typename T>
Memory copy_of(harness::PhaseTimer& phases, std::span<T> values) {
  Memory memory(phases, std::max<std::size_t>(1, values.size_bytes()));
  memory.upload(std::as_bytes(values));
  return memory;
}

template <typename T>
class Buffer {
 public:
  Buffer(harness::PhaseTimer& phases, std::size_t size)
      : memory_(phases, size * sizeof(T)), size_(size) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] harness::Region region() const { return memory_.region(); }

  void upload(std::span<const T> values) const { memory_.upload(std::as_bytes(values)); }
  // The first `count` values.
  [[nodiscard]] std::vector<T> download(std::size_t count) const {
    std::vector<T> values(count);
    memory_.download(std::as_writable_bytes(std::span(values)));
    return values;
  }
  void fill_with_zeros() const { memory_.fill_with_zeros(); }

 private:
  Memory memory_;
  std::size_t size_;
};

}  // namespace benchd::cuda
