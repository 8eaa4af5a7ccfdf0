#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <stop_token>

#include "benchd/v1/result.pb.h"

// Each removes what is older than `age`, and returns how many it removed.
namespace benchd::storage {

struct Storage;

// Samples, traces and timelines, by when their result started.
std::size_t expire_samples(Storage& storage, std::chrono::seconds age, const std::stop_token& stop);
// Of each series' valid runs of one day with the same tags, environment and regime, all but the
// median; and none of its newest ten, or that saw a fault. `deletion` says who does this.
std::size_t thin_results(Storage& storage, std::chrono::seconds age,
                         const v1::ResultDeletion& deletion, const std::stop_token& stop);
// By when they were last uploaded or used, but none that a queued or running job names.
std::size_t expire_inputs(Storage& storage, std::chrono::seconds age);
// Those that neither a result nor such a job names; also the oldest of them, past `most_bytes`.
std::size_t expire_unused_inputs(Storage& storage, std::chrono::seconds age,
                                 std::uint64_t most_bytes);
// By when they were last saved.
std::size_t expire_artifacts(Storage& storage, std::chrono::seconds age);

}  // namespace benchd::storage
