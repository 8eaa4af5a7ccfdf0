#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <stop_token>

// Each removes what is older than `age`, and returns how many it removed. Results themselves stay.
namespace benchd::storage {

struct Storage;

// Samples, traces and timelines, by when their result started.
std::size_t expire_samples(Storage& storage, std::chrono::seconds age, const std::stop_token& stop);
// By when they were last uploaded or used, but none that a queued or running job names.
std::size_t expire_inputs(Storage& storage, std::chrono::seconds age);
// Those that neither a result nor such a job names; also the oldest of them, past `most_bytes`.
std::size_t expire_unused_inputs(Storage& storage, std::chrono::seconds age,
                                 std::uint64_t most_bytes);
// By when they were last saved.
std::size_t expire_artifacts(Storage& storage, std::chrono::seconds age);

}  // namespace benchd::storage
