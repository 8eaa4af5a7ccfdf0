#include "client/check/drain_reason.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/words.h"

namespace benchd::client {

std::string drain_reason(const v1::CheckHealthResponse& response) {
  constexpr auto warrants_draining = &v1::DeviceVerdict::needs_attention;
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
