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
// The locator that stands for the devices of the back end's own worker.
inline constexpr const char* shared_devices = "*";
// In a worker's environment: the folders of a lab's own workloads, with ':' between them.
inline constexpr const char* workload_dirs_variable = "BENCHD_WORKLOAD_DIRS";
inline constexpr const char* system_workload_dir = "/etc/benchd/workloads.d";

}  // namespace benchd::worker_protocol
