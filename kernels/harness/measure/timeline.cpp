#include "kernels/harness/measure/timeline.h"

#include <algorithm>

#include "benchd/v1/worker.pb.h"
#include "common/model/worker_protocol.h"

namespace benchd::harness {

v1::TimelinePoint Moment::to_point(std::optional<double> work_per_launch) const {
  v1::TimelinePoint point;
  point.set_time_s(time_s);
  if (work_per_launch && launch_s > 0) {
    point.set_rate(*work_per_launch / launch_s);
  }
  if (gauges.temperature_c) {
    point.set_temperature_c(*gauges.temperature_c);
  }
  if (gauges.power_w) {
    point.set_power_w(*gauges.power_w);
  }
  if (gauges.clock_hz) {
    point.set_clock_hz(*gauges.clock_hz);
  }
  return point;
}

void emit_findings(const EventSink& emit, const v1::Validation& validation) {
  v1::WorkerEvent event;
  *event.mutable_validation_so_far() = validation;
  emit(event);
}

void emit_moment(const EventSink& emit, const Moment& moment, std::optional<double> work_per_launch,
                 const v1::Validation& validation, const char* stage, double fraction) {
  v1::WorkerEvent event;
  *event.mutable_timeline_point() =
      moment.to_point(validation.launches().wrong() == 0 ? work_per_launch : std::nullopt);
  emit(event);
  emit_findings(emit, validation);
  event.mutable_progress()->set_stage(stage);
  event.mutable_progress()->set_fraction(fraction);
  emit(event);
}

void Timeline::add(const Moment& moment) {
  constexpr double parts = worker_protocol::max_samples;
  Part& part = parts_[static_cast<int>(std::min(parts - 1, parts * moment.time_s / duration_s_))];
  part.time_s = moment.time_s;
  part.temperature_c = std::max(part.temperature_c, moment.gauges.temperature_c);
  part.launch_s.add(moment.launch_s);
  part.power_w.add(moment.gauges.power_w);
  part.clock_hz.add(moment.gauges.clock_hz);
}

std::vector<Moment> Timeline::moments() const {
  std::vector<Moment> merged;
  merged.reserve(parts_.size());
  for (const auto& [index, part] : parts_) {
    merged.push_back({.time_s = part.time_s,
                      .launch_s = part.launch_s.value().value_or(0),
                      .gauges = {.clock_hz = part.clock_hz.value(),
                                 .temperature_c = part.temperature_c,
                                 .power_w = part.power_w.value()}});
  }
  return merged;
}

}  // namespace benchd::harness
