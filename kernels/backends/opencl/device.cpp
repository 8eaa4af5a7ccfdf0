#include "kernels/backends/opencl/device.h"

#include <algorithm>
#include <map>

#include "common/error.h"
#include "kernels/harness/base/numbers.h"
#include "kernels/harness/measure/checker.h"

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

constexpr std::string_view comparison_source =
#include "embedded/kernels/backends/opencl/comparison.cl.inc"
    ;

// The time at which the queue reached a marker, in nanoseconds.
cl_ulong reached_ns(const cl::Event& marker) {
  cl_ulong time_ns = 0;
  check(marker.getProfilingInfo(CL_PROFILING_COMMAND_END, &time_ns), "reading the device's timer");
  return time_ns;
}

// The markers before and after some work in a queue.
class Interval {
 public:
  Interval(const cl::CommandQueue& queue, const harness::Launch& launch) {
    check(queue.enqueueMarkerWithWaitList(nullptr, &start_), "starting the timer");
    launch();
    check(queue.enqueueMarkerWithWaitList(nullptr, &stop_), "stopping the timer");
  }

  // Once the queue has finished.
  [[nodiscard]] double seconds() const {
    return static_cast<double>(reached_ns(stop_) - reached_ns(start_)) * 1e-9;
  }

 private:
  cl::Event start_;
  cl::Event stop_;
};

class OpenclChecker final : public harness::Checker {
 public:
  explicit OpenclChecker(Device& device) : device_(device) {}

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    const auto buffer = std::make_shared<cl::Buffer>(device_.allocate(bytes));
    return {buffer, buffer->get()};
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    check(device_.queue().enqueueCopyBuffer(buffer_of(from), buffer_of(to), 0, 0, bytes),
          "copying an output");
  }
  void poison(const harness::Region& region) override {
    check(device_.queue().enqueueFillBuffer(buffer_of(region.memory), cl_uchar{0xff}, 0,
                                            region.bytes),
          "poisoning an output");
  }
  void write(void* to, std::span<const std::byte> from) override {
    device_.upload(buffer_of(to), from);
  }
  void read(void* from, std::span<std::byte> to) override { device_.download(buffer_of(from), to); }
  [[nodiscard]] bool has_addresses() const override { return false; }

  void launch_timed(const harness::Launch& launch) override {
    intervals_.emplace_back(device_.queue(), launch);
  }
  void compare(const harness::Comparison& comparison) override {
    const auto [known, is_new] = kernels_.try_emplace(comparison.found);
    Kernel& kernel = known->second;
    if (is_new) {
      kernel = bind_comparison(comparison);
    }
    constexpr cl_uint last_argument = 8;
    check(kernel.handle.setArg(last_argument, cl_ulong{comparison.tally_index}),
          "choosing a tally");
    device_.launch(kernel);
    check(device_.queue().flush(), "checking a launch");
  }
  std::vector<double> take_times_s() override {
    device_.finish();
    std::vector<double> times_s(intervals_.size());
    std::ranges::transform(intervals_, times_s.begin(), &Interval::seconds);
    intervals_.clear();
    return times_s;
  }

 private:
  static cl::Buffer buffer_of(const void* memory) {
    return cl::Buffer(static_cast<cl_mem>(const_cast<void*>(memory)), true);
  }

  Kernel bind_comparison(const harness::Comparison& c) {
    const std::size_t pieces = device_.is_cpu() ? 4096 : 1;
    const std::size_t group =
        device_.is_cpu() ? 1 : std::min<std::size_t>(256, device_.max_work_group_size());
    const auto flag = [](bool value) { return value ? "1" : "0"; };
    const cl::Program program = device_.build(comparison_source,
                                              {{"PIECES", std::to_string(pieces)},
                                               {"ELEMENT_BYTES", std::to_string(c.element_bytes)},
                                               {"IS_FP64", flag(c.needs_fp64())},
                                               {"IS_CARRIED", flag(c.before != nullptr)},
                                               {"HAS_TOLERANCE", flag(c.absolute != nullptr)}},
                                              "-w");
    // The kernel leaves alone the one that stands in for a missing buffer.
    const auto if_any = [&](void* memory) {
      return buffer_of(memory != nullptr ? memory : c.expected);
    };
    return opencl::bind(program, "compare", divide_up(c.pieces(), pieces * group) * group, group,
                        buffer_of(c.found), buffer_of(c.expected), if_any(c.before),
                        if_any(c.absolute), buffer_of(c.tallies), cl_ulong{c.bytes},
                        cl_ulong{c.span}, c.relative, cl_ulong{});
  }

  Device& device_;
  // By the output that each checks.
  std::map<void*, Kernel> kernels_;
  std::vector<Interval> intervals_;
};

// OpenCL does not say which level its cache size is for, and NVIDIA's driver gives the first.
// A MiB for each compute unit is a generous estimate of a GPU's last level.
std::size_t cache_bytes_at_most(const Device& device) {
  const std::size_t reported = device.handle().getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>();
  return std::max(reported, device.compute_units() << 20);
}

}  // namespace

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) {
    return;
  }
  // The codes that a sound program can meet; any other is a bug, and its number is enough.
  const std::map<cl_int, std::string_view> causes{
      {CL_DEVICE_NOT_AVAILABLE, "the device is not available"},
      {CL_COMPILER_NOT_AVAILABLE, "the driver has no compiler"},
      {CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device is out of memory"},
      {CL_OUT_OF_RESOURCES, "the device is out of resources, or a kernel faulted"},
      {CL_OUT_OF_HOST_MEMORY, "the host is out of memory"},
      {CL_INVALID_BUFFER_SIZE, "the buffer is larger than the device allows"},
      {CL_INVALID_WORK_GROUP_SIZE, "the work-group is larger than the device allows"}};
  const auto cause = causes.find(status);
  const bool lacks_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                            status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
  fail(lacks_memory ? ErrorKind::over_limit : ErrorKind::internal, "OpenCL error {} while {}{}",
       status, action, cause == causes.end() ? "" : fmt::format(": {}", cause->second));
}

Device::Device(cl::Device device) : device_(std::move(device)) {
  cl_int status = CL_SUCCESS;
  context_ = cl::Context(device_, nullptr, nullptr, nullptr, &status);
  check(status, "opening the device");
  queue_ = cl::CommandQueue(context_, device_, CL_QUEUE_PROFILING_ENABLE, &status);
  check(status, "creating a queue");
}

double Device::time(const harness::Launch& launch) {
  const Interval interval(queue_, launch);
  finish();
  return interval.seconds();
}

std::shared_ptr<harness::Checker> Device::own_checker() {
  return std::make_shared<OpenclChecker>(*this);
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
