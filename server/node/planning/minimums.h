#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/node/planning/planner.h"

// An entry of a suite that has a minimum must not pass by being left out.
namespace benchd::server {

// The one that holds for this model of device, if any.
std::optional<double> minimum_for(const v1::JobSpec& spec, const std::string& model);

// Where the entry had to run but has no job. `chosen` are the devices that the submission allows,
// and `plan` is what planning the entry gave.
std::vector<Absence> find_absences(const PlanningContext& context, const v1::JobSpec& entry,
                                   const v1::JobSpec& flags,
                                   const std::vector<const NodeDevice*>& chosen, const Plan& plan);

// The entries that no node of a hub's submission took. A later run on any device makes up for one.
std::vector<Absence> find_absences_in_fleet(const std::vector<v1::JobSpec>& specs,
                                            const v1::JobSpec& flags,
                                            const v1::SubmitJobsResponse& reply,
                                            const std::string& hub_id);

// Adds to the reply of all nodes the entries that none runs, and the keys that match no device.
void tell_unmet_minimums(const std::vector<v1::JobSpec>& specs, v1::SubmitJobsResponse& reply);

}  // namespace benchd::server
