#include "kernels/backends/cuda/backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "common/error.h"
#include "kernels/backends/cuda/device.h"
#include "kernels/backends/cuda/eviction.h"
#include "kernels/backends/cuda/matrix_units.h"
#include "kernels/backends/cuda/mig.h"
#include "kernels/harness/sensors/nvml.h"

namespace benchd::cuda {
namespace {

// 0 if the driver does not say.
double clock_hz(cudaDeviceAttr attribute, int ordinal) {
  int kilohertz = 0;
  cudaDeviceGetAttribute(&kilohertz, attribute, ordinal);
  return 1e3 * kilohertz;
}

// Multiply-adds that one multiprocessor completes in a cycle, by precision. An architecture that is
// not listed is measured like any other, and merely has no theoretical rates.
std::map<std::string, int> multiply_adds_per_cycle(const std::string& architecture) {
  const std::map<std::string, std::map<std::string, int>> known{
      {"sm_70", {{"fp16", 128}, {"fp32", 64}, {"fp64", 32}, {"int32", 64}}},
      {"sm_75", {{"fp16", 128}, {"fp32", 64}, {"fp64", 2}, {"int32", 64}}},
      {"sm_80", {{"fp16", 256}, {"fp32", 64}, {"fp64", 32}, {"int32", 64}}},
      {"sm_86", {{"fp16", 128}, {"fp32", 128}, {"fp64", 2}, {"int32", 64}}},
      {"sm_87", {{"fp16", 256}, {"fp32", 128}, {"fp64", 2}, {"int32", 64}}},
      {"sm_89", {{"fp16", 128}, {"fp32", 128}, {"fp64", 2}, {"int32", 64}}},
      {"sm_90", {{"fp16", 256}, {"fp32", 128}, {"fp64", 64}, {"int32", 64}}},
      {"sm_100", {{"fp32", 128}, {"fp64", 64}}},
      {"sm_103", {{"fp32", 128}, {"fp64", 2}}},
      {"sm_110", {{"fp32", 128}, {"fp64", 2}}},
      {"sm_120", {{"fp32", 128}, {"fp64", 2}}},
      {"sm_121", {{"fp32", 128}, {"fp64", 2}}}};
  const auto found = known.find(architecture);
  return found == known.end() ? std::map<std::string, int>{} : found->second;
}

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

int ordinal_of(const v1::WorkerDevice& device) {
  const std::vector<cudaDeviceProp> properties = properties_by_ordinal();
  const auto found = std::ranges::find(properties, device.locator(), uuid_of);
  if (found == properties.end()) {
    fail(ErrorKind::not_found, "CUDA no longer offers {} ({})", device.model(), device.uuid());
  }
  return static_cast<int>(found - properties.begin());
}

bool is_idle(const sensors::Nvml& nvml, const cudaDeviceProp& gpu) {
  const std::string address =
      harness::format_pci_address(gpu.pciDomainID, gpu.pciBusID, gpu.pciDeviceID, 0);
  const auto handle =
      nvml.query<sensors::Nvml::Handle>("nvmlDeviceGetHandleByPciBusId_v2", address.c_str());
  // An empty list has room for them all only if there are none.
  unsigned room = 0;
  return handle && nvml.call("nvmlDeviceGetComputeRunningProcesses_v3", *handle, &room,
                             static_cast<void*>(nullptr));
}

// Its own, unless that would disturb a job, and an idle GPU loads the same code. -1 if CUDA shows
// this process none of its kind.
int ordinal_to_try(const v1::WorkerDevice& device) {
  const sensors::Nvml nvml;
  std::pair best(-1, -1);
  for (int ordinal = 0; const cudaDeviceProp& gpu : properties_by_ordinal()) {
    if (fmt::format("sm_{}{}", gpu.major, gpu.minor) == device.spec().architecture()) {
      const int merit = (is_idle(nvml, gpu) ? 2 : 0) + (uuid_of(gpu) == device.locator() ? 1 : 0);
      best = std::max(best, std::pair(merit, ordinal));
    }
    ++ordinal;
  }
  return best.second;
}

}  // namespace

v1::DeviceSpec spec_of(int ordinal, const cudaDeviceProp& properties, double boost_clock_hz) {
  v1::DeviceSpec spec;
  spec.set_compute_units(properties.multiProcessorCount);
  spec.set_memory_bytes(properties.totalGlobalMem);
  spec.set_memory_bus_bits(properties.memoryBusWidth);
  spec.set_ecc_enabled(properties.ECCEnabled != 0);
  spec.set_last_level_cache_bytes(properties.l2CacheSize);
  (*spec.mutable_cache_bytes())["L2"] = properties.l2CacheSize;
  // The first cache is the shared memory, and the rest of the next 32 KiB.
  const std::size_t shared_bytes = properties.sharedMemPerMultiprocessor;
  spec.mutable_core_cache_bytes()->insert({{"shared", shared_bytes},
                                           {"L1", round_up(shared_bytes + 1, 32 << 10)},
                                           {"L2", spec.last_level_cache_bytes()}});
  spec.set_architecture(fmt::format("sm_{}{}", properties.major, properties.minor));

  if (const double hz = std::max(clock_hz(cudaDevAttrClockRate, ordinal), boost_clock_hz); hz > 0) {
    spec.set_clock_hz(hz);
    for (const auto& [precision, count] : multiply_adds_per_cycle(spec.architecture())) {
      (*spec.mutable_peak_flops_per_s())[precision] = 2 * hz * count * spec.compute_units();
    }
    const int generation = generation_of(spec.architecture());
    for (const MatrixFormatInfo& info : matrix_formats) {
      const int count = matrix_multiply_adds_per_cycle(generation, info.format);
      if (count > 0 && has_matrix_unit(generation, properties.name, info.format)) {
        (*spec.mutable_peak_matrix_flops_per_s())[info.name] =
            2 * hz * count * spec.compute_units();
      }
    }
  }
  if (const double hz = clock_hz(cudaDevAttrMemoryClockRate, ordinal); hz > 0) {
    spec.set_memory_clock_hz(hz);
    // Data moves on both edges of the clock.
    spec.set_peak_bytes_per_s(2 * hz * properties.memoryBusWidth / 8);
  }
  return spec;
}

void Backend::attend_to(const v1::WorkerDevice& device) const { ask_for_gpu_beside_mig(device); }

std::vector<v1::WorkerDevice> Backend::find_devices() const {
  return with_gpus_beside_mig(visible_devices);
}

std::vector<v1::WorkerDevice> Backend::visible_devices() {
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
    if (const std::string serial = nvml.serial_number_at(device.pci_address()); !serial.empty()) {
      device.mutable_spec()->set_serial_number(serial);
    }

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
    for (const MatrixFormat format : {MatrixFormat::fp8, MatrixFormat::int8}) {
      if (has_matrix_unit(10 * properties.major + properties.minor, properties.name, format)) {
        backend.add_precisions(info_of(format).name);
      }
    }
  }
  return devices;
}

// A GPU that is only full, taken or broken stays on offer: its jobs then say so.
std::string Backend::why_unusable(const v1::WorkerDevice& device) const {
  if (cudaSetDevice(ordinal_to_try(device)) != cudaSuccess) {
    return "";
  }
  cudaGetLastError();
  launch_trial();
  const cudaError_t status = cudaGetLastError();
  cudaDeviceReset();
  const std::string& architecture = device.spec().architecture();
  switch (status) {
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorInvalidPtx:
    case cudaErrorJitCompilerNotFound:
    case cudaErrorJitCompilationDisabled:
      return fmt::format(
          "the driver cannot compile this build's PTX ({}); update it to one for CUDA {}, or use "
          "benchd's packages or a build with machine code for {}",
          cudaGetErrorString(status), format_cuda_version(CUDART_VERSION), architecture);
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorInvalidKernelImage:
      return fmt::format(
          "this build has no code for {}; build benchd on this node, and with CUDA 12 for a GPU "
          "older than sm_75",
          architecture);
    default:
      return "";
  }
}

std::unique_ptr<harness::Device> Backend::open(const v1::WorkerDevice& device) const {
  return std::make_unique<Device>(ordinal_of(device));
}

}  // namespace benchd::cuda
