#include "kernels/backends/cuda/nvml.h"

#include <array>

namespace benchd::cuda {
namespace {

// The longest text that NVML returns for a version or a UUID.
constexpr unsigned text_capacity = 96;

}  // namespace

template <typename... Arguments>
bool Nvml::call(const char* function, Arguments... arguments) const {
  auto* symbol = library_ ? library_->find<int(Arguments...)>(function) : nullptr;
  return symbol != nullptr && symbol(arguments...) == 0;
}

Nvml::Nvml() {
  const harness::SharedLibrary::Candidates files{"libnvidia-ml.so.1"};
  if (harness::SharedLibrary::why_missing(files).empty()) {
    library_.emplace(files);
  }
  call("nvmlInit_v2");
}

Nvml::~Nvml() { call("nvmlShutdown"); }

std::string Nvml::driver_version() const {
  std::array<char, text_capacity> version{};
  call("nvmlSystemGetDriverVersion", version.data(), text_capacity);
  return version.data();
}

std::string Nvml::uuid_at(const std::string& pci_address) const {
  void* device = nullptr;
  std::array<char, text_capacity> uuid{};
  if (!call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &device) ||
      !call("nvmlDeviceGetUUID", device, uuid.data(), text_capacity)) {
    return "";
  }
  return std::string(uuid.data()).substr(std::string_view("GPU-").size());
}

double Nvml::max_clock_hz(const std::string& pci_address) const {
  constexpr int multiprocessor_clock = 1;
  void* device = nullptr;
  unsigned megahertz = 0;
  if (call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &device)) {
    call("nvmlDeviceGetMaxClockInfo", device, multiprocessor_clock, &megahertz);
  }
  return 1e6 * megahertz;
}

}  // namespace benchd::cuda
