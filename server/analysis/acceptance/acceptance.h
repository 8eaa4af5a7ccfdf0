#pragma once

#include <functional>
#include <span>
#include <vector>

#include "benchd/v1/acceptance.pb.h"
#include "benchd/v1/job.pb.h"

// The verdict on a node's acceptance test. docs/using/accept.md gives the rules.
namespace benchd::server {

// Only a load shows these faults, so `check` learns of them from this test.
inline constexpr const char* power_check = "power and cooling";
inline constexpr const char* pcie_check = "PCIe link";
inline constexpr const char* nvlink_check = "NVLink state";

// Results of the same problem on any device, the newest first.
using FindPeers = std::function<std::vector<v1::Result>(const v1::Result&)>;

// Adds the checks, the outcome and the summary to one that has all the rest. `unsuccessful` are
// those of its jobs that have ended otherwise than well.
void judge_acceptance(v1::NodeAcceptance& acceptance, const FindPeers& find_peers,
                      std::span<const v1::Job> unsuccessful = {});

}  // namespace benchd::server
