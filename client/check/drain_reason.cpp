#include "client/check/drain_reason.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/words.h"

namespace benchd::client {
namespace {

// Any user's suite file can set a minimum, and one run is enough to fall under it.
bool is_confirmed_finding(const v1::SeriesVerdict& series) {
  return series.needs_attention() && series.reason().find("suite's minimum") == std::string::npos;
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
