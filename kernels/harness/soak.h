#pragma once

#include "kernels/harness/watched_case.h"

namespace benchd::harness {

// Runs a case in rounds until its `duration` has passed or a round goes wrong. Each round is the
// whole case, from poisoned outputs to validation, so a workload needs to know nothing of this.
v1::Result soak(const WatchedCase& watched);

}  // namespace benchd::harness
