#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/variant.h"
#include "kernels/workloads/spmv/packed.h"
#include "kernels/workloads/spmv/recurrence.h"

namespace benchd::spmv {

enum class Task : std::uint8_t { multiply, solve, solve_preconditioned };

// What an engine is made for. The matrix outlives the engine.
struct Setup {
  const Packed& matrix;
  Task task;
  // Whether its products are timed from empty caches.
  bool is_cold = false;

  // In numbers; 0 for a slot that the task does not use.
  [[nodiscard]] std::size_t length(Slot slot) const;
  [[nodiscard]] std::size_t bytes(Slot slot) const { return length(slot) * matrix.type.bytes(); }
};

// What an engine has chosen to run.
struct Choice {
  std::string kernel;
  // Of the matrix, if it has a layout of its own.
  std::optional<std::size_t> bytes;
};

// Times products one after another, as their case will, outside its measurement.
class Trial {
 public:
  Trial(harness::Device& device, const Setup& setup) : device_(device), is_cold_(setup.is_cold) {}

  // Whether it is clearly faster than all before it, so that noise seldom decides.
  bool is_fastest(const harness::Launch& product);

 private:
  harness::Device& device_;
  bool is_cold_;
  std::optional<double> best_s_;
};

// Another layout of a larger matrix would take too long to make, and too much of the host's memory.
inline constexpr std::size_t most_rearranged_entries = 250'000'000;

// A matrix and its vectors on one device: what a variant provides. Vectors start out poisoned.
class Engine {
 public:
  explicit Engine(const Setup& setup) : setup_(setup) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  // Both only launch the work, and give the same bits every time unless Traits says otherwise.
  virtual void multiply(Slot x, Slot y) = 0;
  virtual void run_pass(Pass pass) = 0;

  // The rest of the slot is filled with zeros.
  void write(Slot slot, const Vector& values);
  // The first `length` numbers.
  Vector read(Slot slot, std::size_t length);
  // What a launch of its task writes.
  [[nodiscard]] harness::Outputs outputs() const;
  [[nodiscard]] const Setup& setup() const { return setup_; }
  [[nodiscard]] virtual std::optional<Choice> choice() const { return std::nullopt; }

 private:
  // As harness::Region's.
  [[nodiscard]] virtual void* memory_of(Slot slot) const = 0;
  virtual void upload(Slot slot, std::span<const std::byte> bytes) = 0;
  virtual void download(Slot slot, std::span<std::byte> bytes) = 0;

  Setup setup_;
};

enum class Storage : std::uint8_t { csr, blocks, whichever_is_faster };

// How a variant wants its matrix.
struct Traits {
  Storage storage = Storage::csr;
  Order order = Order::row_major;
  // Throws unsupported if it cannot take that block size.
  std::function<void(int block_size)> require;
  // If set, it replaces `order` once the device is open.
  std::function<Order(harness::Device&)> order_on;
  // Whether the last bits of a product may differ from one launch to the next.
  bool sums_in_any_order = false;
  // Whether it makes other layouts of CSR on the host.
  bool rearranges = false;
};

using Prepare = std::unique_ptr<Engine>(harness::Device&, const Setup&);
using Variant = harness::Variant<Prepare, Traits>;
using Variants = std::vector<Variant>;

// Each is defined in its back end's file, and linked into that worker alone.
Variants cpu_variants();
Variants opencl_variants();
Variants cuda_variants();

}  // namespace benchd::spmv
