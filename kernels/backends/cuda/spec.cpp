#include "kernels/backends/cuda/spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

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
      {"sm_89", {{"fp16", 128}, {"fp32", 128}, {"fp64", 2}, {"int32", 64}}},
      {"sm_90", {{"fp16", 256}, {"fp32", 128}, {"fp64", 64}, {"int32", 64}}},
      {"sm_100", {{"fp32", 128}, {"fp64", 64}}},
      {"sm_120", {{"fp32", 128}, {"fp64", 2}}}};
  const auto found = known.find(architecture);
  return found == known.end() ? std::map<std::string, int>{} : found->second;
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
  spec.set_architecture(fmt::format("sm_{}{}", properties.major, properties.minor));

  if (const double hz = std::max(clock_hz(cudaDevAttrClockRate, ordinal), boost_clock_hz); hz > 0) {
    spec.set_clock_hz(hz);
    for (const auto& [precision, count] : multiply_adds_per_cycle(spec.architecture())) {
      (*spec.mutable_peak_flops_per_s())[precision] = 2 * hz * count * spec.compute_units();
    }
  }
  if (const double hz = clock_hz(cudaDevAttrMemoryClockRate, ordinal); hz > 0) {
    spec.set_memory_clock_hz(hz);
    // Data moves on both edges of the clock.
    spec.set_peak_bytes_per_s(2 * hz * properties.memoryBusWidth / 8);
  }
  return spec;
}

}  // namespace benchd::cuda
