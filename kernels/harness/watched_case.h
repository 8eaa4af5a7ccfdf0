#pragma once

#include <functional>
#include <optional>

#include "benchd/v1/worker.pb.h"
#include "kernels/harness/circumstances.h"

namespace benchd::harness {

// One case, as its circumstances are recorded around it.
struct WatchedCase {
  const v1::Workload& workload;
  Parameters params;
  // Prepares, measures and validates it once. It does not throw: a failure is a result.
  std::function<v1::Result(const Parameters&, const EventSink&)> attempt;
  Circumstances& circumstances;
  EventSink emit;
};

// Once; or, with `--duration`, as a soak.
v1::Result run_watched(const WatchedCase& watched);

// The result's headline, if it has one and that is work over time.
std::optional<double> headline_rate(const v1::Workload& workload, const v1::Result& result);

}  // namespace benchd::harness
