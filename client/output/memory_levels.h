#pragma once

#include <span>
#include <vector>

#include "benchd/v1/roofline.pb.h"
#include "client/output/console.h"

namespace benchd::client {

void print_levels(std::span<const v1::BandwidthCeiling> levels, Console& console);

// Those that the results of one workload show, for each device and code that swept its memory.
void print_levels_found(const std::vector<const v1::Result*>& results, Console& console);

}  // namespace benchd::client
