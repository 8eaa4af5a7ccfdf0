#include "kernels/harness/watched_case.h"

#include "kernels/harness/soak.h"
#include "kernels/harness/stages.h"

namespace benchd::harness {

v1::Result run_watched(const WatchedCase& watched) {
  if (watched.params.has("duration")) {
    return soak(watched);
  }
  v1::Result result = watched.attempt(watched.params, [&](const v1::WorkerEvent& event) {
    if (event.progress().stage() == stage::validating) {
      watched.circumstances.close_window();
    }
    watched.emit(event);
    if (event.progress().stage() == stage::warming_up) {
      watched.circumstances.open_window(watched.params);
    }
  });
  watched.circumstances.report(headline_rate(watched.workload, result), result);
  return result;
}

std::optional<double> headline_rate(const v1::Workload& workload, const v1::Result& result) {
  if (workload.metrics().empty() || !workload.metrics(0).unit().ends_with("/s")) {
    return std::nullopt;
  }
  const auto found = result.metrics().find(workload.metrics(0).name());
  return found == result.metrics().end() ? std::nullopt : std::optional(found->second);
}

}  // namespace benchd::harness
