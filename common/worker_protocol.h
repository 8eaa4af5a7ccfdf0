#pragma once

#include <cstddef>
#include <cstdint>

// The numbers that proto/benchd/v1/worker.proto states in words.
namespace benchd::worker_protocol {

inline constexpr std::uint32_t version = 1;
inline constexpr int event_descriptor = 3;
inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20;
inline constexpr int max_samples = 1000;
inline constexpr int max_trace_points = 1000;

}  // namespace benchd::worker_protocol
