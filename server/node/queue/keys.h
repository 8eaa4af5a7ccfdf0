#pragma once

#include "benchd/v1/result.pb.h"
#include "benchd/v1/workload.pb.h"

namespace benchd::server {

// Sets problem_key and series_key from the result's other fields. `workload` gives each
// parameter's role; one that it does not declare counts as part of the problem.
//
// Stored results are compared by these keys for ever, so the encoding must never change.
void set_keys(const v1::Workload& workload, v1::Result& result,
              const std::string& device_uuid = "");

}  // namespace benchd::server
