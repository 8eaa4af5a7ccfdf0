#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "benchd/v1/result.pb.h"

// A made-up lab, the same every time. Nodes "node000" to "node099" each have a CPU and three or
// four GPUs, and run the suite "nightly" once a night from 2026-01-01: 9,700 series with 2% noise.
// One run in 100 is contended and one in 2,000 fails. Each night has the tag night=N. On night 60
// the driver is updated, and the tag image goes from "old" to "new". From night 85, gpu:1 of
// node042 is 12% slow.
namespace benchd::bench {

inline constexpr int lab_node_count = 100;

std::string lab_node_name(int node);
google::protobuf::Timestamp lab_night(int night);
// What one node measures in one night.
std::vector<v1::Result> lab_results(int node, int night);

// 104, for a million results, unless BENCHD_LAB_NIGHTS says otherwise.
int lab_night_count();
// A state directory that holds them all, at BENCHD_LAB_DIR or else in the build tree. What it lacks
// is stored first, which takes minutes and 2 GB the first time. Copy it before storing anything
// else.
std::filesystem::path lab_state_directory();

}  // namespace benchd::bench
