#include "kernels/backends/sycl/backend.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "common/error.h"
#include "kernels/backends/sycl/device.h"
#include "kernels/harness/protocol/declarations.h"

namespace benchd::sycl_backend {
namespace {

namespace info = sycl::info::device;

// SYCL 2020 itself has no way to tell that OpenCL sees the same GPU.
void add_identity(const sycl::device& device, v1::WorkerDevice& description) {
  namespace intel = sycl::ext::intel::info::device;
  if (device.has(sycl::aspect::ext_intel_device_info_uuid)) {
    description.set_uuid(harness::format_uuid(device.get_info<intel::uuid>()));
  }
  if (device.has(sycl::aspect::ext_intel_pci_address)) {
    description.set_pci_address(boost::to_lower_copy(device.get_info<intel::pci_address>()));
  }
}

v1::WorkerDevice describe_device(const sycl::device& device) {
  v1::WorkerDevice description;
  description.set_kind(device.is_cpu() ? v1::DEVICE_KIND_CPU : v1::DEVICE_KIND_GPU);
  description.set_model(boost::trim_copy(device.get_info<info::name>()));
  description.set_max_allocation_bytes(device.get_info<info::max_mem_alloc_size>());
  if (device.is_gpu()) {
    add_identity(device, description);
  }

  v1::DeviceBackend& backend = *description.mutable_backend();
  backend.set_driver_version(device.get_info<info::driver_version>());
  backend.set_runtime_version(
      fmt::format("DPC++ {} on {}", __INTEL_LLVM_COMPILER,
                  device.get_platform().get_info<sycl::info::platform::name>()));
  // A CPU's driver offers fp16 even where it has to emulate it.
  if (device.is_gpu() && device.has(sycl::aspect::fp16)) {
    backend.add_precisions("fp16");
  }
  backend.add_precisions("fp32");
  if (device.has(sycl::aspect::fp64)) {
    backend.add_precisions("fp64");
  }
  backend.add_precisions("int32");

  v1::DeviceSpec& spec = *description.mutable_spec();
  spec.set_compute_units(compute_units_of(device));
  spec.set_memory_bytes(device.get_info<info::global_mem_size>());
  spec.set_last_level_cache_bytes(cache_bytes_of(device));
  if (const auto megahertz = device.get_info<info::max_clock_frequency>(); megahertz > 0) {
    spec.set_clock_hz(1e6 * megahertz);
  }
  return description;
}

bool is_usable(const sycl::device& device) {
  return (device.is_cpu() || device.is_gpu()) && device.has(sycl::aspect::queue_profiling) &&
         device.has(sycl::aspect::usm_device_allocations);
}

struct FoundDevice {
  sycl::device handle;
  v1::WorkerDevice description;
};

// A GPU comes once for each of its drivers, the preferred first, which is the one the daemon takes.
std::vector<FoundDevice> enumerate_devices() {
  std::vector<FoundDevice> found;
  for (const sycl::platform& platform : sycl::platform::get_platforms()) {
    const std::string platform_name = platform.get_info<sycl::info::platform::name>();
    for (const sycl::device& device : platform.get_devices()) {
      if (is_usable(device)) {
        v1::WorkerDevice description = describe_device(device);
        const std::string& address =
            description.uuid().empty() ? description.pci_address() : description.uuid();
        // A GPU with neither would be taken for another device, with a lock of its own.
        if (device.is_cpu() || !address.empty()) {
          description.set_locator(platform_name + ":" + address);
          found.push_back({device, std::move(description)});
        }
      }
    }
  }
  return found;
}

}  // namespace

std::vector<v1::WorkerDevice> Backend::find_devices() const {
  std::vector<v1::WorkerDevice> devices;
  for (FoundDevice& found : enumerate_devices()) {
    devices.push_back(std::move(found.description));
  }
  if (devices.empty()) {
    fail(ErrorKind::unsupported,
         "no SYCL driver offers a device; install Intel's for its GPUs (Level Zero) or for CPUs "
         "(OpenCL)");
  }
  return devices;
}

std::unique_ptr<harness::Device> Backend::open(const v1::WorkerDevice& device) const {
  for (const FoundDevice& found : enumerate_devices()) {
    if (found.description.locator() == device.locator()) {
      return std::make_unique<Device>(found.handle);
    }
  }
  fail(ErrorKind::not_found, "SYCL no longer offers {} ({})", device.model(), device.locator());
}

std::vector<v1::Parameter> Backend::parameters() const { return {harness::cpus_parameter()}; }

void Backend::resolve(const v1::WorkerDevice& device, harness::Parameters& params) const {
  harness::resolve_cpus(device, "SYCL", params);
}

}  // namespace benchd::sycl_backend
