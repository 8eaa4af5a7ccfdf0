#include "kernels/harness/sensors/nvml.h"

#include <string_view>
#include <utility>

#include "kernels/harness/base/shared_library.h"

namespace benchd::sensors {
namespace {

Nvml::Lookup installed_nvml() {
  const harness::SharedLibrary::Candidates files{"libnvidia-ml.so.1"};
  if (!harness::SharedLibrary::why_missing(files).empty()) {
    return [](const char*) { return nullptr; };
  }
  return [library = harness::SharedLibrary(files)](const char* name) {
    return library.find<void>(name);
  };
}

}  // namespace

Nvml::Nvml() : Nvml(installed_nvml()) {}

Nvml::Nvml(Lookup lookup) : lookup_(std::move(lookup)) { call("nvmlInit_v2"); }

Nvml::~Nvml() { call("nvmlShutdown"); }

std::string Nvml::driver_version() const { return text("nvmlSystemGetDriverVersion"); }

std::string Nvml::uuid_at(const std::string& pci_address) const {
  const auto device = query<Handle>("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str());
  const std::string uuid = device ? text("nvmlDeviceGetUUID", *device) : "";
  return uuid.empty() ? "" : uuid.substr(std::string_view("GPU-").size());
}

double Nvml::max_clock_hz(const std::string& pci_address) const {
  constexpr int multiprocessor_clock = 1;
  const auto device = query<Handle>("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str());
  if (!device) {
    return 0;
  }
  return 1e6 *
         query<unsigned>("nvmlDeviceGetMaxClockInfo", *device, multiprocessor_clock).value_or(0);
}

}  // namespace benchd::sensors
