#pragma once

#include <map>
#include <optional>
#include <vector>

#include "benchd/v1/result.pb.h"
#include "kernels/harness/measure/case_run.h"
#include "kernels/harness/sensors/monitor.h"

namespace benchd::harness {

// The state of a soak at one time.
struct Moment {
  double time_s = 0;
  // Of one launch, since the moment before.
  double launch_s = 0;
  sensors::Gauges gauges;

  // `work_per_launch` is in the headline's unit.
  [[nodiscard]] v1::TimelinePoint to_point(std::optional<double> work_per_launch) const;
};

// These let the daemon keep what was found, should the case be cut short.
void emit_findings(const EventSink& emit, const v1::Validation& validation);
void emit_moment(const EventSink& emit, const Moment& moment, std::optional<double> work_per_launch,
                 const v1::Validation& validation, const char* stage, double fraction);

// Keeps any number of moments in bounded memory, by merging those within each of 1,000 equal
// parts of the duration.
class Timeline {
 public:
  explicit Timeline(double duration_s) : duration_s_(duration_s) {}

  void add(const Moment& moment);
  // Means, but the last time and the highest temperature.
  [[nodiscard]] std::vector<Moment> moments() const;

 private:
  struct Part {
    double time_s = 0;
    std::optional<double> temperature_c;
    sensors::Mean launch_s;
    sensors::Mean power_w;
    sensors::Mean clock_hz;
  };

  double duration_s_;
  std::map<int, Part> parts_;
};

}  // namespace benchd::harness
