#pragma once

#include <span>

#include "benchd/v1/check.pb.h"
#include "server/health/survey.h"

namespace benchd::server {

// Gathers the verdicts on some series of one device, at least one, into one line.
v1::DeviceVerdict judge_device(std::span<const WatchedSeries* const> series, bool all_series,
                               const storage::ResultStore& results);

}  // namespace benchd::server
