#pragma once

#include <vector>

#include "server/node/planning/planner.h"

namespace benchd::server {

// The specs that a request's jobs get: its one spec, or each entry of its suite with what that
// spec sets. Throws Error if the suite is malformed.
std::vector<v1::JobSpec> submitted_specs(const v1::SubmitJobsRequest& request);

// A job for each entry and device, device by device. Throws Error if an entry is wrong, or if
// nothing at all can run.
Plan plan_suite(const PlanningContext& context, const v1::SubmitJobsRequest& request);

// Whether a stored reply is the one to a request with these specs.
bool answers(const v1::SubmitJobsResponse& reply, const std::vector<v1::JobSpec>& specs);

// Gives a result its job's suite and entry, and the minimum for its model of device.
void place_in_suite(const v1::Job& job, v1::Result& result);

}  // namespace benchd::server
