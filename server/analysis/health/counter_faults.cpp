#include "server/analysis/health/counter_faults.h"

#include <fmt/core.h>

#include <array>

namespace benchd::server {
namespace {

struct KnownXid {
  std::uint32_t number;
  const char* meaning;
  const char* remedy;
};

constexpr const char* reset_or_replace = "reset the GPU, and replace it if that recurs";
constexpr const char* reseat_or_replace =
    "reseat the card and its power cables, and replace it if that recurs";

// The others report an event that the GPU has dealt with.
constexpr auto grave_xids = std::to_array<KnownXid>({
    {79, "it fell off the bus", reseat_or_replace},
    {48, "a double-bit error in memory", reset_or_replace},
    {95, "an uncontained error in memory", reset_or_replace},
    {64, "a row could not be remapped", "replace the GPU"},
    {140, "an unrecovered error in memory", reset_or_replace},
    {74, "an NVLink error", "reset the GPU; if that recurs, have its links or bridge examined"},
    {32, "corrupt commands over PCIe", reseat_or_replace},
    {119, "its firmware did not answer", "reset the GPU, and update the driver"},
    {120, "its firmware failed", "reset the GPU, and update the driver"},
    {143, "it could not be initialised", reset_or_replace},
});

}  // namespace

std::vector<CounterFault> counter_faults(const v1::Device& device,
                                         const v1::HealthCounters& counters) {
  using enum CounterFault::Topic;
  std::vector<CounterFault> faults;
  if (counters.lost()) {
    faults.push_back({driver, "the driver has lost it", reseat_or_replace});
  }
  if (counters.row_remapping_failed()) {
    faults.push_back({row_remapping, "a bad row of its memory could not be remapped",
                      "it has run out of spare rows: replace the GPU"});
  }
  for (const auto& [count, place] : {std::pair(counters.uncorrected_sram_errors(), "SRAM"),
                                     std::pair(counters.uncorrected_dram_errors(), "DRAM")}) {
    if (count > 0) {
      faults.push_back(
          {memory_errors,
           fmt::format("{} uncorrected error{} in {}", count, count == 1 ? "" : "s", place),
           device.kind() == v1::DEVICE_KIND_CPU
               ? "replace the module that the kernel's log or the BMC names, and reboot"
               : reset_or_replace});
    }
  }
  for (const KnownXid& xid : grave_xids) {
    if (counters.xids().contains(xid.number)) {
      faults.push_back({xids, fmt::format("Xid {} ({})", xid.number, xid.meaning), xid.remedy});
    }
  }
  if (counters.row_remapping_pending()) {
    faults.push_back({row_remapping, "a bad row of its memory waits to be remapped",
                      "reset the GPU, which takes that row out of use"});
  }
  if (!counters.recovery_action().empty()) {
    faults.push_back({driver, fmt::format("its driver asks for {:.80}", counters.recovery_action()),
                      "do so, and look for Xids in the kernel's log"});
  }
  return faults;
}

}  // namespace benchd::server
