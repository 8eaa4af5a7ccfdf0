#pragma once

#include <span>
#include <vector>

#include "benchd/v1/check.pb.h"
#include "benchd/v1/compare.pb.h"
#include "benchd/v1/result.pb.h"
#include "server/analysis/health/survey.h"

namespace benchd::server {

// What differs between two runs that could move their speed: driver, kernel, PCIe link, clocks.
std::vector<v1::EnvironmentChange> changed_circumstances(const v1::Result& before,
                                                         const v1::Result& after);

// Gathers the verdicts on some series of one device, at least one, into one line.
v1::DeviceVerdict judge_device(std::span<const WatchedSeries* const> series, bool all_series,
                               const storage::ResultStore& results);

}  // namespace benchd::server
