#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "benchd/v1/device.pb.h"
#include "kernels/harness/sensors/nvml.h"

namespace benchd::sensors {

// All but the Xids. Errors in memory are those since the driver was loaded or the GPU reset.
void read_nvml_counters(const Nvml& nvml, Nvml::Handle gpu, v1::HealthCounters& counters);

// One GPU's Xids, less those that an application causes. The kernel's log has them since the boot,
// but few may read it; NVML reports them only to a process that is listening.
class XidCount {
 public:
  XidCount(const Nvml& nvml, Nvml::Handle gpu, const std::string& pci_address,
           std::filesystem::path kernel_log);
  XidCount(const XidCount&) = delete;
  XidCount& operator=(const XidCount&) = delete;
  ~XidCount();

  void watch_events();
  void read(v1::HealthCounters& counters);

 private:
  const Nvml& nvml_;
  Nvml::Handle gpu_;
  std::string log_prefix_;
  std::filesystem::path kernel_log_;
  void* events_ = nullptr;
  bool is_listening_ = false;
  std::map<unsigned, unsigned> heard_;
};

}  // namespace benchd::sensors
