#include "client/check/drain_reason.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/words.h"

namespace benchd::client {
namespace {

// One run under a suite's minimum makes an outlier, but confirms nothing.
bool is_confirmed_finding(const v1::SeriesVerdict& series) {
  constexpr std::uint32_t confirming_runs = 3;
  return series.needs_attention() && series.run_count() >= confirming_runs;
}

bool warrants_draining(const v1::DeviceVerdict& device) {
  return device.needs_attention() && (device.verdict() != v1::VERDICT_OUTLIER ||
                                      std::ranges::any_of(device.series(), is_confirmed_finding));
}

}  // namespace

std::string drain_reason(const v1::CheckHealthResponse& response) {
  const auto gravest = std::ranges::find_if(response.devices(), warrants_draining);
  if (gravest == response.devices().end()) {
    return "";
  }
  const auto others = std::ranges::count_if(response.devices(), warrants_draining) - 1;
  return fmt::format("{} {}: {}{}", gravest->device().name(),
                     last_word(v1::Verdict_Name(gravest->verdict())), gravest->reason(),
                     others == 0 ? "" : fmt::format("; and {} more", others));
}

}  // namespace benchd::client
