#include "server/node/queue/soak_so_far.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/model/worker_protocol.h"
#include "server/node/queue/results.h"

namespace benchd::server {

void SoakSoFar::Stretch::merge(const Stretch& next) {
  const v1::TimelinePoint& later = next.point;
  count += next.count;
  const double weight = static_cast<double>(next.count) / static_cast<double>(count);
  const auto mean = [&](bool has_earlier, double earlier, double value) {
    return has_earlier ? ((1 - weight) * earlier) + (weight * value) : value;
  };
  point.set_time_s(later.time_s());
  if (later.has_rate()) {
    point.set_rate(mean(point.has_rate(), point.rate(), later.rate()));
  }
  if (later.has_power_w()) {
    point.set_power_w(mean(point.has_power_w(), point.power_w(), later.power_w()));
  }
  if (later.has_clock_hz()) {
    point.set_clock_hz(mean(point.has_clock_hz(), point.clock_hz(), later.clock_hz()));
  }
  if (later.has_temperature_c()) {
    point.set_temperature_c(std::max(point.temperature_c(), later.temperature_c()));
  }
}

void SoakSoFar::add(const v1::TimelinePoint& point) {
  if (!stretches_.empty() && stretches_.back().count < points_per_stretch_) {
    stretches_.back().merge({point});
    return;
  }
  if (std::ssize(stretches_) == worker_protocol::max_samples) {
    static_assert(worker_protocol::max_samples % 2 == 0);
    for (std::size_t i = 0; i < stretches_.size(); i += 2) {
      stretches_[i].merge(stretches_[i + 1]);
      stretches_[i / 2] = stretches_[i];
    }
    stretches_.resize(stretches_.size() / 2);
    points_per_stretch_ *= 2;
  }
  stretches_.push_back({point});
}

void SoakSoFar::complete(v1::Result& result) const {
  if (!has_begun() || result.status() == v1::RESULT_STATUS_OK) {
    return;
  }
  result.set_regime(v1::REGIME_SUSTAINED);
  if (validation_ && !result.has_validation()) {
    v1::Result reported;
    *reported.mutable_validation() = *validation_;
    *result.mutable_validation() = accept_result(reported).validation();
  }
  if (const v1::LaunchChecks& launches = result.validation().launches();
      launches.wrong() > 0 && result.status() == v1::RESULT_STATUS_FAILED) {
    result.set_status(v1::RESULT_STATUS_INVALID);
    result.clear_failure_cause();
    result.set_error(fmt::format("{} of {} launches were wrong before the soak was cut short: {}",
                                 launches.wrong(), launches.checked(), result.error()));
  }
  if (result.has_timeline()) {
    return;
  }
  for (const Stretch& stretch : stretches_) {
    v1::TimelinePoint& point = *result.mutable_timeline()->add_points();
    point = stretch.point;
    if (result.status() == v1::RESULT_STATUS_INVALID) {
      point.clear_rate();
    }
  }
}

}  // namespace benchd::server
