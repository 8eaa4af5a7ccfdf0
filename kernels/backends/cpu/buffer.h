#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>

namespace benchd::cpu {

struct FreeMemory {
  void operator()(void* memory) const { std::free(memory); }
};

// Aligned for any vector, with every bit set, which is a NaN in every floating-point type. Each
// thread touches an equal, consecutive share first, which places it in that thread's NUMA node.
std::unique_ptr<void, FreeMemory> allocate_poisoned(std::size_t bytes);

// Asks for large pages within memory that is not touched yet, which saves most of its faults.
void prefer_huge_pages(void* memory, std::size_t bytes);

template <typename T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : memory_(allocate_poisoned(size * sizeof(T))), size_(size) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::span<T> span() const { return {data(), size_}; }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  std::unique_ptr<void, FreeMemory> memory_;
  std::size_t size_ = 0;
};

}  // namespace benchd::cpu
