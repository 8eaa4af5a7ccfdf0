#include "kernels/backends/cuda/mig.h"

#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "common/os/process.h"
#include "kernels/harness/sensors/nvml.h"

namespace benchd::cuda {
namespace {

constexpr const char* visible_variable = "CUDA_VISIBLE_DEVICES";

std::vector<std::string> gpus_to_ask_for() {
  return std::getenv(visible_variable) == nullptr ? sensors::Nvml().gpus_beside_mig()
                                                  : std::vector<std::string>{};
}

v1::WorkerDescription list_in_child(const std::vector<std::string>& uuids,
                                    const std::function<std::vector<v1::WorkerDevice>()>& list) {
  const FileDescriptor answer = make_memory_file();
  v1::WorkerDescription found;
  const pid_t child = ::fork();
  if (child == 0) {
    ::setenv(visible_variable, fmt::to_string(fmt::join(uuids, ",")).c_str(), 1);
    try {
      std::ranges::for_each(list(), [&](const auto& device) { *found.add_devices() = device; });
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
    }
    ::_exit(found.SerializeToFileDescriptor(answer.get()) ? 0 : 1);
  }
  if (child < 0 || ::waitpid(child, nullptr, 0) < 0 || ::lseek(answer.get(), 0, SEEK_SET) < 0 ||
      !found.ParseFromFileDescriptor(answer.get())) {
    fail_system_call("list", "the GPUs that MIG hides");
  }
  return found;
}

}  // namespace

std::vector<v1::WorkerDevice> with_gpus_beside_mig(
    const std::function<std::vector<v1::WorkerDevice>()>& list) {
  const std::vector<std::string> uuids = gpus_to_ask_for();
  if (uuids.empty()) {
    return list();
  }
  const v1::WorkerDescription whole = list_in_child(uuids, list);
  std::vector<v1::WorkerDevice> devices(whole.devices().begin(), whole.devices().end());
  try {
    for (v1::WorkerDevice& device : list()) {
      if (std::ranges::count(devices, device.uuid(), &v1::WorkerDevice::uuid) == 0) {
        devices.push_back(std::move(device));
      }
    }
  } catch (const Error&) {
    // CUDA finds nothing while the divided GPU has no slice.
    if (devices.empty()) {
      throw;
    }
  }
  return devices;
}

void ask_for_gpu_beside_mig(const v1::WorkerDevice& device) {
  if (!gpus_to_ask_for().empty()) {
    const std::string uuid = (device.parent_uuid().empty() ? "GPU-" : "MIG-") + device.uuid();
    ::setenv(visible_variable, uuid.c_str(), 1);
  }
}

}  // namespace benchd::cuda
