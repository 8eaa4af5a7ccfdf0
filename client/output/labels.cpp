#include "client/output/labels.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>

#include "common/model/memory_levels.h"
#include "common/text/units.h"

namespace benchd::client {

std::string local_time(const google::protobuf::Timestamp& time) {
  const std::time_t seconds = time.seconds();
  std::tm fields{};
  if (seconds == 0 || ::localtime_r(&seconds, &fields) == nullptr) {
    return "";
  }
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %R", &fields)};
}

std::string word_for(v1::JobState state) { return last_word(v1::JobState_Name(state)); }

std::string word_for(v1::ResultStatus status) { return last_word(v1::ResultStatus_Name(status)); }

std::string word_for(v1::DeviceState state) { return last_word(v1::DeviceState_Name(state)); }

std::string word_for(v1::Bound bound) { return last_word(v1::Bound_Name(bound)); }

bool is_drained(const v1::Device& device) {
  return device.state() != v1::DEVICE_STATE_UNAVAILABLE && !device.unavailable_reason().empty();
}

bool has_ended(const v1::Job& job) {
  return job.state() != v1::JOB_STATE_QUEUED && job.state() != v1::JOB_STATE_RUNNING;
}

Span state_label(const v1::Job& job) {
  const std::string word = word_for(job.state());
  switch (job.state()) {
    case v1::JOB_STATE_RUNNING:
      return {word, Style::accent};
    case v1::JOB_STATE_SUCCEEDED:
      return {word, Style::good};
    case v1::JOB_STATE_FAILED:
      return {word, Style::bad};
    case v1::JOB_STATE_CANCELLED:
    case v1::JOB_STATE_INTERRUPTED:
      return {word, Style::caution};
    default:
      return {word};
  }
}

std::string queue_place(const v1::Job& job) {
  if (job.state() != v1::JOB_STATE_QUEUED || !job.has_jobs_ahead()) {
    return "";
  }
  return job.jobs_ahead() == 0 ? "next in line" : count_of(job.jobs_ahead(), "job") + " ahead";
}

std::string job_duration(const v1::Job& job) {
  if (!job.has_started_at() || !job.has_finished_at()) {
    return "";
  }
  const auto microseconds = google::protobuf::util::TimeUtil::DurationToMicroseconds(
      job.finished_at() - job.started_at());
  return format_seconds(static_cast<double>(microseconds) / 1e6);
}

std::string median_time(const v1::Result& result) {
  return result.has_timing() ? format_seconds(result.timing().median_s()) : "";
}

std::string headline_unit(const v1::Workload& workload) {
  return workload.metrics().empty() ? "rate" : workload.metrics(0).unit();
}

std::string headline_figure(const v1::Result& result, const v1::Workload& workload) {
  std::string rate = headline_rate(result, workload);
  const std::string unit = headline_unit(workload);
  // Without its unit, "24 ms" would read as minutes; and mostly it is the time beside it.
  if (unit == "s") {
    return rate == median_time(result) ? "" : rate;
  }
  if (result.headline().unit() == "s" && rate == median_time(result)) {
    return "";
  }
  if (rate.ends_with(unit)) {
    rate.erase(rate.find_last_not_of(' ', rate.size() - unit.size() - 1) + 1);
  }
  return rate;
}

std::string metric_value(const std::string& name, double value, const v1::Workload& workload) {
  for (const v1::Metric& metric : workload.metrics()) {
    if (metric.name() == name) {
      return figure_label(value, metric.unit());
    }
  }
  const bool is_time = name.ends_with("_s") && !name.ends_with("_per_s");
  return is_time ? fmt::format("{} {}", format_seconds(value), name) : format_rate(value, name);
}

std::string headline_rate(const v1::Result& result, const v1::Workload& workload) {
  if (const v1::Headline& own = result.headline();
      workload.metrics().empty() && result.has_headline()) {
    return figure_label(own.value(), own.unit());
  }
  const auto metrics = sorted(result.metrics());
  const auto headline =
      workload.metrics().empty() ? metrics.begin() : metrics.find(workload.metrics(0).name());
  if (headline != metrics.end()) {
    return metric_value(headline->first, headline->second, workload);
  }
  const v1::Headline& other = result.headline();
  return result.has_headline() ? format_rate(other.value(), other.unit()) : "";
}

Span speedup_label(std::optional<double> ratio) {
  if (!ratio) {
    return {};
  }
  const int decimals = static_cast<int>(*ratio < 99.95) + static_cast<int>(*ratio < 9.995) +
                       static_cast<int>(*ratio < 0.0995);
  return {fmt::format("{:.{}f}x", *ratio, decimals), *ratio > 1 ? Style::accent : Style::plain};
}

std::string share_label(double share, v1::Bound bound, v1::MemoryLevel level) {
  return fmt::format("{:.{}f}% {}", 100 * share, share < 0.0995 ? 1 : 0,
                     bound == v1::BOUND_MEMORY ? level_name(level) : word_for(bound));
}

std::string roofline_label(const v1::Result& result) {
  const v1::RooflinePlacement& placement = result.roofline();
  return result.has_roofline()
             ? share_label(placement.share(), placement.bound(), placement.level())
             : "";
}

Span validation_label(const v1::Result& result) {
  if (result.status() != v1::RESULT_STATUS_OK) {
    return {word_for(result.status()), Style::bad};
  }
  return result.validation().checks().empty() ? Span{"unchecked", Style::caution}
                                              : Span{"valid", Style::good};
}

Span flags_label(const v1::Result& result) {
  return {fmt::format("{}", fmt::join(result.flags(), ",")), Style::caution};
}

// Percentages read best for small changes, factors for large ones.
std::string change_label(double ratio) {
  return ratio > 0.5 && ratio < 2 ? fmt::format("{:+.1f}%", 100 * (ratio - 1))
                                  : speedup_label(ratio).text;
}

}  // namespace benchd::client
