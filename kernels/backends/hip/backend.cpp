#include "kernels/backends/hip/backend.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>

#include "common/error.h"
#include "kernels/backends/cuda/device.h"

namespace benchd::hip {
namespace {

using cuda::check;

std::string hip_version(hipError_t (*ask)(int*)) {
  int version = 0;
  check(ask(&version), "reading its version");
  return fmt::format("HIP {}.{}.{}", version / 10'000'000, version / 100'000 % 100,
                     version % 100'000);
}

// Without its features, as in "gfx90a:sramecc+:xnack-".
std::string architecture_of(const hipDeviceProp_t& properties) {
  const std::string name = properties.gcnArchName;
  return name.substr(0, name.find(':'));
}

// AMD's runtimes disagree on what the memory clock means, so there are no theoretical rates.
v1::DeviceSpec spec_of(const hipDeviceProp_t& properties) {
  v1::DeviceSpec spec;
  spec.set_compute_units(properties.multiProcessorCount);
  spec.set_memory_bytes(properties.totalGlobalMem);
  spec.set_architecture(architecture_of(properties));
  if (properties.clockRate > 0) {
    spec.set_clock_hz(1e3 * properties.clockRate);
  }
  if (properties.l2CacheSize > 0) {
    (*spec.mutable_cache_bytes())["L2"] = properties.l2CacheSize;
  }
  return spec;
}

// It has no UUID, which might differ from OpenCL's: the PCI address alone ties the two together.
v1::WorkerDevice describe_gpu(int ordinal) {
  hipDeviceProp_t properties{};
  check(hipGetDeviceProperties(&properties, ordinal), "describing a GPU");
  std::array<char, 32> address{};
  check(hipDeviceGetPCIBusId(address.data(), address.size(), ordinal), "describing a GPU");

  v1::WorkerDevice device;
  device.set_kind(v1::DEVICE_KIND_GPU);
  *device.mutable_spec() = spec_of(properties);
  // The name is empty for a card that libdrm does not list.
  device.set_model(properties.name[0] != '\0' ? properties.name : device.spec().architecture());
  device.set_pci_address(boost::to_lower_copy(std::string(address.data())));
  device.set_locator(device.pci_address());
  v1::DeviceBackend& backend = *device.mutable_backend();
  backend.set_driver_version(hip_version(hipDriverGetVersion));
  backend.set_runtime_version(hip_version(hipRuntimeGetVersion));
  for (const char* precision : {"fp16", "fp32", "fp64", "int32"}) {
    backend.add_precisions(precision);
  }
  return device;
}

std::vector<v1::WorkerDevice> gpus_by_ordinal() {
  int count = 0;
  if (const hipError_t status = hipGetDeviceCount(&count); status != hipErrorNoDevice) {
    check(status, "looking for GPUs");
  }
  if (count == 0) {
    fail(ErrorKind::unsupported, "no AMD GPU was found, or /dev/kfd cannot be opened");
  }
  std::vector<v1::WorkerDevice> gpus(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    gpus[ordinal] = describe_gpu(ordinal);
  }
  return gpus;
}

// HIP has nothing like PTX, from which a driver could make code for another GPU.
bool lacks_kernels(const v1::WorkerDevice& gpu) {
  constexpr std::string_view compiled = " " BENCHD_HIP_ARCHITECTURES " ";
  return compiled.find(" " + gpu.spec().architecture() + " ") == std::string_view::npos;
}

// HIP does not report this last level of cache.
std::size_t infinity_cache_bytes_at_most(const v1::WorkerDevice& gpu) {
  const std::size_t mebibytes = std::min(256U, 4 * gpu.spec().compute_units());
  return mebibytes << 20;
}

}  // namespace

std::vector<v1::WorkerDevice> Backend::find_devices() const {
  std::vector<v1::WorkerDevice> gpus = gpus_by_ordinal();
  if (std::ranges::all_of(gpus, lacks_kernels)) {
    fail(ErrorKind::unsupported, "this build is for {}; add {} to BENCHD_HIP_ARCHITECTURES",
         BENCHD_HIP_ARCHITECTURES, gpus.front().spec().architecture());
  }
  std::erase_if(gpus, lacks_kernels);
  return gpus;
}

std::unique_ptr<harness::Device> Backend::open(const v1::WorkerDevice& device) const {
  const std::vector<v1::WorkerDevice> gpus = gpus_by_ordinal();
  const auto found = std::ranges::find(gpus, device.locator(), &v1::WorkerDevice::locator);
  if (found == gpus.end()) {
    fail(ErrorKind::not_found, "HIP no longer offers {} at {}", device.model(), device.locator());
  }
  return std::make_unique<cuda::Device>(static_cast<int>(found - gpus.begin()),
                                        infinity_cache_bytes_at_most(*found));
}

}  // namespace benchd::hip
