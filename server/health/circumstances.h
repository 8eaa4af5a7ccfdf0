#pragma once

#include <vector>

#include "benchd/v1/compare.pb.h"
#include "benchd/v1/result.pb.h"

namespace benchd::server {

// What differs between two runs that could move their speed: driver, kernel, PCIe link, clocks.
std::vector<v1::EnvironmentChange> changed_circumstances(const v1::Result& before,
                                                         const v1::Result& after);

}  // namespace benchd::server
