#pragma once

#include <CL/opencl.hpp>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/harness/measure/device.h"

namespace benchd::opencl {

// Throws, naming what failed, unless the status is CL_SUCCESS.
void check(cl_int status, std::string_view action);

// Macros for a program's source, by name.
using Definitions = std::map<std::string, std::string>;

// A kernel with its arguments set and its range fixed, so that a launch is one call.
struct Kernel {
  cl::Kernel handle;
  cl::NDRange global;
  cl::NDRange local;
};

// One device with one in-order queue.
class Device final : public harness::Device {
 public:
  explicit Device(cl::Device device);

  double time(const harness::Launch& launch) override;
  void evict_caches() override;
  std::shared_ptr<harness::Checker> own_checker() override;

  [[nodiscard]] const cl::Device& handle() const { return device_; }
  [[nodiscard]] const cl::CommandQueue& queue() const { return queue_; }
  // CPU devices need explicit vector types where GPUs need many work-items.
  [[nodiscard]] bool is_cpu() const;
  [[nodiscard]] std::size_t compute_units() const;
  [[nodiscard]] std::size_t max_work_group_size() const;

  // A program with the same source and options is compiled once.
  cl::Program build(std::string_view source, const Definitions& definitions,
                    const std::string& options = "");
  void launch(const Kernel& kernel) const;
  // Waits for the queue. An error names `action`.
  void finish(std::string_view action = "running kernels") const { check(queue_.finish(), action); }

  // Every bit is set, which is a NaN in every floating-point type.
  cl::Buffer allocate(std::size_t bytes);
  // Both wait for the work before them, which does not count as transfer time.
  void upload(const cl::Buffer& buffer, std::span<const std::byte> bytes);
  void download(const cl::Buffer& buffer, std::span<std::byte> bytes, std::size_t offset = 0);

  template <typename T>
  void upload(const cl::Buffer& buffer, const std::vector<T>& values) {
    upload(buffer, std::as_bytes(std::span(values)));
  }
  template <typename T>
  cl::Buffer copy_of(std::span<T> values) {
    cl::Buffer copy = allocate(values.size_bytes());
    upload(copy, std::as_bytes(values));
    return copy;
  }
  template <typename T>
  std::vector<T> download(const cl::Buffer& buffer, std::size_t count) {
    std::vector<T> values(count);
    download(buffer, std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::map<std::string, cl::Program> programs_;
  cl::Buffer eviction_buffer_;
  Kernel eviction_;
};

// The kernel does not keep its buffers alive.
template <typename... Arguments>
Kernel bind(const cl::Program& program, const std::string& name, const cl::NDRange& global,
            const cl::NDRange& local, const Arguments&... arguments) {
  cl_int status = CL_SUCCESS;
  Kernel kernel{.handle = {program, name.c_str(), &status}, .global = global, .local = local};
  check(status, "creating kernel " + name);
  cl_uint index = 0;
  (check(kernel.handle.setArg(index++, arguments), "setting an argument of " + name), ...);
  return kernel;
}

}  // namespace benchd::opencl
