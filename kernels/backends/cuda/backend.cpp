#include "kernels/backends/cuda/backend.h"

#include <bit>

#include "common/error.h"
#include "kernels/backends/cuda/device.h"
#include "kernels/backends/cuda/spec.h"
#include "kernels/sensors/nvml.h"

namespace benchd::cuda {
namespace {

std::string format_cuda_version(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::vector<cudaDeviceProp> properties_by_ordinal() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) {
    fail(ErrorKind::unsupported, "no NVIDIA driver is installed");
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    fail(ErrorKind::unsupported, "the NVIDIA driver supports CUDA {}, but this build needs {}",
         format_cuda_version(driver), format_cuda_version(CUDART_VERSION));
  }
  check(status, "looking for GPUs");
  std::vector<cudaDeviceProp> properties(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    check(cudaGetDeviceProperties(&properties[ordinal], ordinal), "describing a GPU");
  }
  return properties;
}

std::string uuid_of(const cudaDeviceProp& properties) {
  return harness::format_uuid(std::bit_cast<std::array<std::uint8_t, 16>>(properties.uuid));
}

}  // namespace

std::vector<v1::WorkerDevice> Backend::find_devices() const {
  const sensors::Nvml nvml;
  std::vector<v1::WorkerDevice> devices;
  for (const cudaDeviceProp& properties : properties_by_ordinal()) {
    const int ordinal = static_cast<int>(devices.size());
    v1::WorkerDevice& device = devices.emplace_back();
    device.set_kind(v1::DEVICE_KIND_GPU);
    device.set_model(properties.name);
    // Ordinals follow CUDA_VISIBLE_DEVICES and may change with a restart.
    device.set_uuid(uuid_of(properties));
    device.set_locator(device.uuid());
    device.set_pci_address(harness::format_pci_address(properties.pciDomainID, properties.pciBusID,
                                                       properties.pciDeviceID, 0));
    if (const std::string whole = nvml.uuid_at(device.pci_address()); whole != device.uuid()) {
      device.set_parent_uuid(whole);
    }
    *device.mutable_spec() = spec_of(ordinal, properties, nvml.max_clock_hz(device.pci_address()));

    v1::DeviceBackend& backend = *device.mutable_backend();
    backend.set_driver_version(nvml.driver_version());
    backend.set_runtime_version("CUDA " + format_cuda_version(CUDART_VERSION));
    for (const char* precision : {"fp16", "fp32", "fp64", "int32"}) {
      backend.add_precisions(precision);
    }
    // The matrix units have had these since Ampere.
    if (properties.major >= 8) {
      backend.add_precisions("bf16");
      backend.add_precisions("tf32");
    }
  }
  return devices;
}

std::unique_ptr<harness::Device> Backend::open(const v1::WorkerDevice& device) const {
  const std::vector<cudaDeviceProp> properties = properties_by_ordinal();
  const auto found = std::ranges::find(properties, device.locator(), uuid_of);
  if (found == properties.end()) {
    fail(ErrorKind::not_found, "CUDA no longer offers {} ({})", device.model(), device.uuid());
  }
  return std::make_unique<Device>(static_cast<int>(found - properties.begin()));
}

}  // namespace benchd::cuda
