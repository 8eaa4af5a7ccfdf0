#include "kernels/backends/opencl/device.h"

#include <algorithm>

#include "common/error.h"
#include "common/rounding.h"

namespace benchd::opencl {
namespace {

// Each work-item reads 64 bytes. The store never happens, but the compiler cannot know that.
constexpr std::string_view eviction_source = R"(
kernel void evict(global uint4* words) {
  const size_t i = get_global_id(0), n = get_global_size(0);
  const uint4 all = words[i] & words[i + n] & words[i + 2 * n] & words[i + 3 * n];
  if ((all.x & all.y & all.z & all.w) == 0) words[i] = all;
})";
constexpr std::size_t evicted_bytes_per_item = 64;

// The time at which the queue reached a marker, in nanoseconds.
cl_ulong reached_ns(const cl::Event& marker) {
  cl_ulong time_ns = 0;
  check(marker.getProfilingInfo(CL_PROFILING_COMMAND_END, &time_ns), "reading the device's timer");
  return time_ns;
}

// OpenCL does not say which level its cache size is for, and NVIDIA's driver gives the first.
// A MiB for each compute unit is a generous estimate of a GPU's last level.
std::size_t cache_bytes_at_most(const Device& device) {
  const std::size_t reported = device.handle().getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>();
  return std::max(reported, device.compute_units() << 20);
}

}  // namespace

Device::Device(cl::Device device) : device_(std::move(device)) {
  cl_int status = CL_SUCCESS;
  context_ = cl::Context(device_, nullptr, nullptr, nullptr, &status);
  check(status, "opening the device");
  queue_ = cl::CommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE, &status);
  check(status, "creating a queue");
}

double Device::time(const harness::Launch& launch) {
  cl::Event start;
  cl::Event stop;
  check(queue_.enqueueMarkerWithWaitList(nullptr, &start), "starting the timer");
  launch();
  check(queue_.enqueueMarkerWithWaitList(nullptr, &stop), "stopping the timer");
  finish();
  return static_cast<double>(reached_ns(stop) - reached_ns(start)) * 1e-9;
}

void Device::evict_caches() {
  if (eviction_buffer_() == nullptr) {
    const std::size_t bytes =
        std::min<std::size_t>(harness::eviction_factor * cache_bytes_at_most(*this),
                              device_.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
    eviction_buffer_ = allocate(bytes);
    eviction_ = bind(build(eviction_source, {}), "evict", bytes / evicted_bytes_per_item,
                     cl::NullRange, eviction_buffer_);
  }
  launch(eviction_);
}

bool Device::is_cpu() const {
  return (device_.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
}

std::size_t Device::compute_units() const { return device_.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(); }

std::size_t Device::max_work_group_size() const {
  return device_.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
}

cl::Program Device::build(std::string_view source, const Definitions& definitions,
                          const std::string& options) {
  std::string text;
  for (const auto& [name, value] : definitions) {
    text += fmt::format("#define {} {}\n", name, value);
  }
  text += fmt::format("#line 1\n{}", source);

  cl::Program& program = programs_[options + '\n' + text];
  if (program() == nullptr) {
    const auto phase = phases().enter(harness::Phase::compile);
    const cl::Program fresh(context_, text);
    if (fresh.build({device_}, options.c_str()) != CL_SUCCESS) {
      fail(ErrorKind::internal, "the OpenCL program did not compile: {}",
           fresh.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
    }
    program = fresh;
  }
  return program;
}

void Device::launch(const Kernel& kernel) const {
  check(queue_.enqueueNDRangeKernel(kernel.handle, cl::NullRange, kernel.global, kernel.local),
        "launching a kernel");
}

cl::Buffer Device::allocate(std::size_t bytes) {
  const std::size_t words = std::max<std::size_t>(1, divide_up(bytes, sizeof(cl_uint)));
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(context_, CL_MEM_READ_WRITE, words * sizeof(cl_uint), nullptr, &status);
  check(status, "allocating a buffer");
  check(queue_.enqueueFillBuffer(buffer, ~cl_uint{0}, 0, words * sizeof(cl_uint)),
        "allocating a buffer");
  return buffer;
}

void Device::upload(const cl::Buffer& buffer, std::span<const std::byte> bytes) {
  finish();
  const auto phase = phases().enter(harness::Phase::transfer);
  if (!bytes.empty()) {
    check(queue_.enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes.size(), bytes.data()),
          "copying to the device");
  }
}

void Device::download(const cl::Buffer& buffer, std::span<std::byte> bytes, std::size_t offset) {
  finish();
  const auto phase = phases().enter(harness::Phase::transfer);
  if (!bytes.empty()) {
    check(queue_.enqueueReadBuffer(buffer, CL_TRUE, offset, bytes.size(), bytes.data()),
          "copying from the device");
  }
}

}  // namespace benchd::opencl
