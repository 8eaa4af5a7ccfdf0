#pragma once

#include <optional>
#include <string>

#include "kernels/harness/shared_library.h"

namespace benchd::cuda {

// NVIDIA's management library, loaded at run time because some toolkits have neither its header
// nor a stub. Where it is missing or a query fails, the answer is empty.
class Nvml {
 public:
  Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  [[nodiscard]] std::string driver_version() const;
  // Of the whole GPU at that address, which a MIG slice's differs from.
  [[nodiscard]] std::string uuid_at(const std::string& pci_address) const;
  // The highest that its multiprocessors boost to; 0 if unknown.
  [[nodiscard]] double max_clock_hz(const std::string& pci_address) const;

 private:
  template <typename... Arguments>
  bool call(const char* function, Arguments... arguments) const;

  std::optional<harness::SharedLibrary> library_;
};

}  // namespace benchd::cuda
