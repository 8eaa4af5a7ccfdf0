#include "kernels/backends/opencl/device.h"
#include "kernels/workloads/transfer/variant.h"

namespace benchd::transfer {
namespace {

constexpr std::string_view increment_source =
    "kernel void increment(global uint* counter) { ++*counter; }";

class OpenclLink final : public Link {
 public:
  OpenclLink(opencl::Device& device, std::size_t bytes)
      : device_(device),
        bytes_(bytes),
        buffer_(device.allocate(bytes)),
        increment_(opencl::bind(device.build(increment_source, {}), "increment", 1, 1, buffer_)) {}

  ~OpenclLink() override {
    if (mapped_ != nullptr) {
      device_.queue().enqueueUnmapMemObject(pinned_, mapped_);
      device_.queue().finish();
    }
  }

  // OpenCL has no word for it, but this is the memory that drivers lock.
  std::span<std::byte> pin() override {
    cl_int status = CL_SUCCESS;
    pinned_ = cl::Buffer(device_.queue().getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_ALLOC_HOST_PTR, bytes_,
                         nullptr, &status);
    opencl::check(status, "pinning host memory");
    mapped_ = device_.queue().enqueueMapBuffer(pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                               bytes_, nullptr, nullptr, &status);
    opencl::check(status, "pinning host memory");
    return {static_cast<std::byte*>(mapped_), bytes_};
  }

  void upload(std::span<const std::byte> from) override {
    finish(device_.queue().enqueueWriteBuffer(buffer_, CL_FALSE, 0, from.size(), from.data()));
  }

  void download(std::span<std::byte> to) override {
    finish(device_.queue().enqueueReadBuffer(buffer_, CL_FALSE, 0, to.size(), to.data()));
  }

  void increment() override {
    device_.launch(increment_);
    device_.finish("running a kernel");
  }

  harness::Region buffer() override { return {buffer_(), bytes_}; }

 private:
  void finish(cl_int enqueued) const {
    opencl::check(enqueued, "copying between host and device");
    device_.finish("copying between host and device");
  }

  opencl::Device& device_;
  std::size_t bytes_;
  cl::Buffer buffer_;
  opencl::Kernel increment_;
  cl::Buffer pinned_;
  void* mapped_ = nullptr;
};

}  // namespace

Variants opencl_variants() {
  return {{{.name = "runtime", .description = "The driver's own copies and launches"},
           harness::Construct<OpenclLink, opencl::Device>()}};
}

}  // namespace benchd::transfer
