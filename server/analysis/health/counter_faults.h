#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "benchd/v1/device.pb.h"

namespace benchd::server {

struct CounterFault {
  enum class Topic : std::uint8_t { driver, memory_errors, row_remapping, xids };

  Topic topic;
  std::string finding;
  std::string remedy;
};

// What one reading shows to be wrong, the gravest first.
std::vector<CounterFault> counter_faults(const v1::Device& device,
                                         const v1::HealthCounters& counters);

}  // namespace benchd::server
