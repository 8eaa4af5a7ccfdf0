#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "benchd/v1/service.pb.h"

// How an inconclusive series is confirmed.
namespace benchd {

// Ten runs in all, after which no change is left a suspect.
inline constexpr std::array confirming_rounds{3U, 3U, 4U};

// Not so an acceptance test's soaks, which may take hours.
bool is_worth_repeating(const v1::Result& result);

// What gives further runs of this result's series, under the conditions of its `original` job.
v1::SubmitJobsRequest repetition_of(const v1::Result& result, const v1::JobSpec& original,
                                    std::uint32_t runs, const std::string& local_node_id);

}  // namespace benchd
