#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "benchd/v1/result.pb.h"
#include "kernels/harness/measure/case_run.h"
#include "kernels/harness/measure/timeline.h"

namespace benchd::harness {

// A test of the device, whose launches vary and are checked by the workload itself. It takes turns
// of a few seconds at most, until its duration is over.
struct Exercise {
  struct Turn {
    std::uint64_t launches = 0;
    std::uint64_t wrong_launches = 0;
    // In the headline's unit, and the time that this took by the device's clock.
    double work = 0;
    double seconds = 0;
    // Of all that must be done, however short the duration.
    double fraction_done = 1;
  };

  // It adds the wrong values that it finds.
  std::function<Turn(const sensors::Gauges& now, v1::Validation& validation)> take_turn;
  // What those amount to, for people.
  std::function<std::string(const v1::Validation& validation)> explain;
  // Times are scaled to this much work.
  double work_per_launch = 1;

  // 0 for no more than must be done.
  void run(double duration_s, const std::function<sensors::Gauges()>& gauges, const EventSink& emit,
           Timeline& timeline, v1::Validation& validation) const;
};

// Counts it under a listed value of the same place, or lists it while there are fewer than `most`.
void note_wrong_value(const v1::WrongValue& value, int most, v1::Validation& validation);

}  // namespace benchd::harness
