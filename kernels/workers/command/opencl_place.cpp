#include "kernels/workers/command/opencl_place.h"

#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "common/error.h"
#include "kernels/backends/opencl/drivers.h"

namespace benchd::command {
namespace {

std::vector<cl_device_id> devices_of_type(cl_platform_id platform, cl_device_type type) {
  cl_uint count = 0;
  clGetDeviceIDs(platform, type, 0, nullptr, &count);
  std::vector<cl_device_id> devices(count);
  clGetDeviceIDs(platform, type, count, devices.data(), nullptr);
  return devices;
}

}  // namespace

OpenclPlace find_opencl_place(const v1::WorkerDevice& device) {
  opencl::avoid_drivers(device.locator());
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  clGetPlatformIDs(count, platforms.data(), nullptr);
  // The OpenCL worker's locator counts only CPUs and GPUs.
  const std::size_t index = std::stoul(device.locator());
  for (std::size_t place = 0; place < platforms.size(); ++place) {
    std::array<char, 1024> name{};
    clGetPlatformInfo(platforms[place], CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
    const auto counted = devices_of_type(platforms[place], CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU);
    if (name.data() == device.backend().platform() && index < counted.size()) {
      const auto all = devices_of_type(platforms[place], CL_DEVICE_TYPE_ALL);
      return {place,
              static_cast<std::size_t>(std::ranges::find(all, counted[index]) - all.begin())};
    }
  }
  fail(ErrorKind::not_found, "{} no longer offers {}", device.backend().platform(), device.model());
}

std::string opencl_loader_path() {
  Dl_info library{};
  if (::dladdr(::dlsym(RTLD_DEFAULT, "clGetPlatformIDs"), &library) == 0) {
    fail(ErrorKind::internal, "cannot find the OpenCL loader's file");
  }
  return library.dli_fname;
}

}  // namespace benchd::command
