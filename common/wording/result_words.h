#pragma once

#include <map>
#include <string>

#include "benchd/v1/result.pb.h"
#include "common/wording/values.h"

// What a result says, in words and with units. docs/measurement.md gives the rules of trust.
namespace benchd {

// Only whether to trust it, and its flags.
v1::ResultWords judge_result(const v1::Result& result);
// For these two the workload is empty if it is unknown. The headline comes first.
FactList describe_metrics(const v1::Result& result, const v1::Workload& workload);
// Its `metrics` go on with what was computed.
v1::ResultWords describe_result(const v1::Result& result, const v1::Workload& workload);

// By the flag: its name, what happened, and any advice.
std::map<std::string, v1::Fact> describe_flags();

}  // namespace benchd
