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

std::string Nvml::serial_number_at(const std::string& pci_address) const {
  const auto device = query<Handle>("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str());
  return device ? text("nvmlDeviceGetSerial", *device) : "";
}

std::vector<std::string> Nvml::gpus_beside_mig() const {
  std::vector<std::string> uuids;
  bool is_any_divided = false;
  const unsigned count = query<unsigned>("nvmlDeviceGetCount_v2").value_or(0);
  for (unsigned index = 0; index < count; ++index) {
    const auto gpu = query<Handle>("nvmlDeviceGetHandleByIndex_v2", index);
    if (!gpu) {
      continue;
    }
    unsigned mode = 0;
    unsigned next_mode = 0;
    if (call("nvmlDeviceGetMigMode", *gpu, &mode, &next_mode) && mode != 0) {
      is_any_divided = true;
    } else if (std::string uuid = text("nvmlDeviceGetUUID", *gpu); !uuid.empty()) {
      uuids.push_back(std::move(uuid));
    }
  }
  return is_any_divided ? uuids : std::vector<std::string>{};
}

std::optional<std::uint64_t> Nvml::field(Handle gpu, unsigned id, unsigned scope) const {
  nvml::Field answer{.id = id, .scope = scope};
  if (!call("nvmlDeviceGetFieldValues", gpu, 1, &answer) || answer.status != 0) {
    return std::nullopt;
  }
  const bool is_wide = answer.type >= 2 && answer.type <= 4;
  return is_wide ? answer.value : static_cast<std::uint32_t>(answer.value);
}

}  // namespace benchd::sensors
