#include "kernels/backends/opencl/backend.h"

#include <fmt/ranges.h>

#include <boost/algorithm/string/trim.hpp>

#include "common/error.h"
#include "kernels/backends/opencl/device.h"
#include "kernels/backends/opencl/drivers.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/harness/sensors/pcie.h"

namespace benchd::opencl {
namespace {

struct FoundDevice {
  cl::Device handle;
  v1::WorkerDevice description;
};

bool has_extension(const cl::Device& device, const std::string& name) {
  return (device.getInfo<CL_DEVICE_EXTENSIONS>() + ' ').find(name + ' ') != std::string::npos;
}

template <typename Value>
Value query(const cl::Device& device, cl_device_info name) {
  Value value{};
  check(clGetDeviceInfo(device(), name, sizeof(value), &value, nullptr), "describing a device");
  return value;
}

// Without it, HIP's device and this one would be taken for two, and could run at once.
std::string amd_pci_address(const cl::Device& device) {
  struct {
    cl_uint type;
    std::array<cl_uchar, 17> unused;
    cl_uchar bus, device, function;
  } topology{};
  constexpr cl_uint pcie = 1;
  // AMD's driver for CPUs has the extension too, and fails here.
  clGetDeviceInfo(device(), CL_DEVICE_TOPOLOGY_AMD, sizeof(topology), &topology, nullptr);
  if (topology.type != pcie) {
    return "";
  }
  return sensors::find_amd_pci_address(
      "/sys/bus/pci/devices",
      fmt::format("{:02x}:{:02x}.{:x}", topology.bus, topology.device, topology.function));
}

void add_identity(const cl::Device& device, v1::WorkerDevice& description) {
  if (has_extension(device, "cl_khr_device_uuid")) {
    description.set_uuid(harness::format_uuid(
        query<std::array<std::uint8_t, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR)));
  }
  if (has_extension(device, "cl_khr_pci_bus_info")) {
    const auto pci = query<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
    description.set_pci_address(
        harness::format_pci_address(pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function));
  } else if (has_extension(device, "cl_amd_device_attribute_query")) {
    description.set_pci_address(amd_pci_address(device));
  }
}

v1::WorkerDevice describe_device(const cl::Platform& platform, const cl::Device& device) {
  v1::WorkerDevice description;
  const bool is_cpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
  description.set_kind(is_cpu ? v1::DEVICE_KIND_CPU : v1::DEVICE_KIND_GPU);
  description.set_model(boost::trim_copy(device.getInfo<CL_DEVICE_NAME>()));
  description.set_max_allocation_bytes(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
  add_identity(device, description);

  v1::DeviceBackend& backend = *description.mutable_backend();
  backend.set_platform(platform.getInfo<CL_PLATFORM_NAME>());
  backend.set_driver_version(device.getInfo<CL_DRIVER_VERSION>());
  backend.set_runtime_version(boost::trim_copy(platform.getInfo<CL_PLATFORM_VERSION>()));
  if (has_extension(device, "cl_khr_fp16")) {
    backend.add_precisions("fp16");
  }
  backend.add_precisions("fp32");
  if (has_extension(device, "cl_khr_fp64")) {
    backend.add_precisions("fp64");
  }
  backend.add_precisions("int32");

  v1::DeviceSpec& spec = *description.mutable_spec();
  spec.set_compute_units(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
  spec.set_memory_bytes(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  if (const cl_uint megahertz = device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>(); megahertz > 0) {
    spec.set_clock_hz(1e6 * megahertz);
  }
  // Only a CPU's driver gives the last level of cache, and only a GPU's knows about its memory.
  if (is_cpu) {
    spec.set_last_level_cache_bytes(device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>());
  } else {
    spec.set_ecc_enabled(device.getInfo<CL_DEVICE_ERROR_CORRECTION_SUPPORT>() == CL_TRUE);
  }
  return description;
}

// An empty name stands for every platform. The loader's order of platforms is not stable, so a
// device is located by its platform's name and its place there.
std::vector<FoundDevice> enumerate_devices(const std::string& platform_name) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);  // fails when no driver is installed, which leaves it empty
  std::vector<FoundDevice> found;
  for (const cl::Platform& platform : platforms) {
    if (!platform_name.empty() && platform.getInfo<CL_PLATFORM_NAME>() != platform_name) {
      continue;
    }
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU, &devices);
    for (std::size_t index = 0; index < devices.size(); ++index) {
      found.push_back({devices[index], describe_device(platform, devices[index])});
      found.back().description.set_locator(std::to_string(index));
    }
  }
  return found;
}

}  // namespace

std::vector<std::string> Backend::avoid_broken_drivers() const {
  std::vector<std::string> reasons;
  for (const BrokenDriver& driver : find_broken_drivers([] { enumerate_devices(""); })) {
    avoided_ += "/" + driver.file.filename().native();
    reasons.push_back(fmt::format("the driver of {} {} while loading; mend it, or remove that file",
                                  driver.file.native(), driver.fate));
  }
  avoid_drivers(avoided_);
  return reasons;
}

std::vector<v1::WorkerDevice> Backend::find_devices() const {
  std::vector<v1::WorkerDevice> devices;
  for (FoundDevice& found : enumerate_devices("")) {
    *found.description.mutable_locator() += avoided_;
    devices.push_back(std::move(found.description));
  }
  if (const std::vector<std::string> files = driver_files(); devices.empty() && !files.empty()) {
    fail(ErrorKind::unsupported,
         "no device is offered by the drivers of {}; they need their device, their libraries and "
         "a cache folder that they can write",
         fmt::join(files, ", "));
  }
  if (devices.empty()) {
    fail(ErrorKind::unsupported,
         "no OpenCL driver offers a device; install one (PoCL serves any CPU) or list it in "
         "/etc/OpenCL/vendors");
  }
  return devices;
}

std::unique_ptr<harness::Device> Backend::open(const v1::WorkerDevice& device) const {
  avoided_ = avoid_drivers(device.locator());
  for (const FoundDevice& found : enumerate_devices(device.backend().platform())) {
    if (found.description.locator() + avoided_ == device.locator() &&
        found.description.uuid() == device.uuid()) {
      return std::make_unique<Device>(found.handle);
    }
  }
  fail(ErrorKind::not_found, "{} no longer offers {}", device.backend().platform(), device.model());
}

std::vector<v1::Parameter> Backend::parameters() const { return {harness::cpus_parameter()}; }

void Backend::resolve(const v1::WorkerDevice& device, harness::Parameters& params) const {
  harness::resolve_cpus(device, device.backend().platform(), params);
}

}  // namespace benchd::opencl
