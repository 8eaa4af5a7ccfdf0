#pragma once

#include <string>
#include <vector>

#include "benchd/v1/result.pb.h"

// How a device's sensors read to people. Each text is empty where nothing was measured.
namespace benchd {

// "1.98 GHz, memory 2.62 GHz, 61 °C, 420 W of 700 W"
std::string describe_sensors(const v1::Telemetry& telemetry);
// "1.26 kJ in 3.00 s, 121 GFLOP/J"
std::string describe_energy(const v1::Result& result);
// Why it ran slower than it could, and what went wrong in its memory; a sentence each.
std::vector<std::string> describe_disturbances(const v1::Result& result);

// "3 of 1000 launches wrong, ...", then a line for each wrong value.
std::vector<std::string> describe_launches(const v1::Validation& validation);

// "12.0 s: 51.0 TFLOP/s, 61 °C, 420 W, 1.98 GHz"
std::string describe_moment(const v1::TimelinePoint& point, const std::string& rate_unit);
// A line for each quantity, with its course drawn small.
std::vector<std::string> describe_timeline(const v1::Result& result);

// Names and values, of those that could be read.
std::vector<std::pair<std::string, std::string>> describe_counters(
    const v1::HealthCounters& counters);

}  // namespace benchd
