#pragma once

#include <functional>
#include <vector>

#include "benchd/v1/acceptance.pb.h"

// The verdict on a node's acceptance test. docs/using/accept.md gives the rules.
namespace benchd::server {

// Results of the same problem on any device, the newest first.
using FindPeers = std::function<std::vector<v1::Result>(const v1::Result&)>;

// Adds the checks, the outcome and the summary to one that has all the rest.
void judge_acceptance(v1::NodeAcceptance& acceptance, const FindPeers& find_peers);

}  // namespace benchd::server
