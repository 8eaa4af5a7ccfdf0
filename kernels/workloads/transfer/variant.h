#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/variant.h"

namespace benchd::transfer {

// The way from the host to a buffer on one device: what a variant provides. The buffer starts with
// every bit set. Each call returns when the device has finished.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  // Page-locked host memory of the buffer's size, which lasts as long as the link. Call it once.
  virtual std::span<std::byte> pin() = 0;
  virtual void upload(std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to) = 0;
  // Launches one thread, which adds one to the buffer's first 32 bits.
  virtual void increment() = 0;
  virtual harness::Region buffer() = 0;
};

using Prepare = std::unique_ptr<Link>(harness::Device&, std::size_t bytes);
using Variants = std::vector<harness::Variant<Prepare>>;

// Each is defined in its back end's file, and linked into that worker alone.
Variants opencl_variants();
Variants cuda_variants();

}  // namespace benchd::transfer
