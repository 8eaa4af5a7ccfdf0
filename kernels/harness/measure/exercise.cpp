#include "kernels/harness/measure/exercise.h"

#include <algorithm>

#include "benchd/v1/worker.pb.h"

namespace benchd::harness {

void Exercise::run(double duration_s, const std::function<sensors::Gauges()>& gauges,
                   const EventSink& emit, Timeline& timeline, v1::Validation& validation) const {
  const double moment_interval_s = std::clamp(duration_s / 50, 0.1, 1.0);
  const double start_s = steady_seconds();
  double next_moment_s = moment_interval_s;
  Turn recent;
  for (double done = 0; done < 1;) {
    const Turn turn = take_turn(gauges(), validation);
    const double now_s = steady_seconds() - start_s;
    done =
        now_s < duration_s ? std::min(turn.fraction_done, now_s / duration_s) : turn.fraction_done;
    v1::LaunchChecks& launches = *validation.mutable_launches();
    const bool is_first_wrong = launches.wrong() == 0 && turn.wrong_launches > 0;
    if (is_first_wrong) {
      launches.set_first_wrong_s(now_s);
    }
    launches.set_checked(launches.checked() + turn.launches);
    launches.set_wrong(launches.wrong() + turn.wrong_launches);
    recent.work += turn.work;
    recent.seconds += turn.seconds;

    const bool is_due = recent.work > 0 && (now_s >= next_moment_s || done >= 1);
    if (is_due) {
      const Moment moment{.time_s = now_s,
                          .launch_s = recent.seconds * work_per_launch / recent.work,
                          .gauges = gauges()};
      timeline.add(moment);
      emit_moment(emit, moment, work_per_launch, validation, "testing", done);
      next_moment_s = now_s + moment_interval_s;
      recent = {};
    } else if (is_first_wrong) {
      emit_findings(emit, validation);
    }
  }
}

void note_wrong_value(const v1::WrongValue& value, int most, v1::Validation& validation) {
  for (v1::WrongValue& known : *validation.mutable_wrong_values()) {
    if (known.output() == value.output() && known.index() == value.index() &&
        known.has_core() == value.has_core() && known.core() == value.core()) {
      known.set_count(known.count() + 1);
      return;
    }
  }
  if (validation.wrong_values_size() < most) {
    (*validation.add_wrong_values() = value).set_count(1);
  }
}

}  // namespace benchd::harness
