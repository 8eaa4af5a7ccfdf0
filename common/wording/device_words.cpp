#include "common/wording/device_words.h"

#include <fmt/format.h>

#include "common/text/units.h"
#include "common/wording/telemetry.h"
#include "common/wording/values.h"

namespace benchd {
namespace {

std::string megahertz(double hertz) {
  return hertz > 0 ? fmt::format("{:.0f} MHz", hertz / 1e6) : "";
}

std::string describe_memory(const v1::DeviceSpec& spec) {
  const char* ecc = spec.ecc_enabled() ? "ECC on" : "ECC off";
  return list_present(
      {spec.has_memory_bytes() ? format_bytes(static_cast<double>(spec.memory_bytes())) : "",
       spec.has_memory_bus_bits() ? fmt::format("{}-bit bus", spec.memory_bus_bits()) : "",
       megahertz(spec.memory_clock_hz()), spec.has_ecc_enabled() ? ecc : ""});
}

std::string describe_caches(const v1::DeviceSpec& spec) {
  std::vector<std::string> levels;
  for (const auto& [level, bytes] : sorted(spec.cache_bytes())) {
    levels.push_back(level + " " + format_bytes(static_cast<double>(bytes)));
  }
  return list_present(levels);
}

std::string describe_peaks(const google::protobuf::Map<std::string, double>& rates) {
  std::vector<std::string> peaks;
  for (const auto& [precision, rate] : sorted(rates)) {
    peaks.push_back(precision + " " + operation_rate(rate, precision));
  }
  return list_present(peaks);
}

}  // namespace

v1::DeviceWords describe_device(const v1::Device& device) {
  const v1::DeviceSpec& spec = device.spec();
  v1::DeviceWords words;
  const auto add = [&](const std::string& name, const std::string& text) {
    add_fact(*words.mutable_specification(), name, text);
  };
  const char* unit = device.kind() == v1::DEVICE_KIND_CPU ? "core" : "compute unit";
  add("compute", list_present({spec.has_compute_units() ? count_of(spec.compute_units(), unit) : "",
                               megahertz(spec.clock_hz())}));
  add("memory", describe_memory(spec));
  add("caches", describe_caches(spec));
  add("in theory", list_present({describe_peaks(spec.peak_flops_per_s()),
                                 spec.has_peak_bytes_per_s()
                                     ? "memory " + format_rate(spec.peak_bytes_per_s(), "B/s")
                                     : ""}));
  add("matrix units", describe_peaks(spec.peak_matrix_flops_per_s()));
  add("PCI", device.pci_address());
  for (const v1::DeviceBackend& backend : device.backends()) {
    const std::string& driver = backend.driver_version();
    add(backend.name(), list_present({backend.platform(), driver.empty() ? "" : "driver " + driver,
                                      backend.runtime_version()}));
  }
  add("serial", spec.serial_number());
  for (const auto& [name, value] : describe_counters(device.counters())) {
    add_fact(*words.mutable_counters(), name, value);
  }
  return words;
}

}  // namespace benchd
