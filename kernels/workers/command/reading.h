#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "benchd/v1/result.pb.h"
#include "kernels/workers/command/definition.h"

namespace benchd::command {

// What one run of a command left.
struct RunOutput {
  // Standard output, then standard error.
  std::string printed;
  std::string google_benchmark_json;
  double wall_s = 0;
};

struct Reading {
  std::vector<v1::Check> checks;
  // Why a check failed. There is then nothing below.
  std::string wrong;
  std::map<std::string, double> metrics;
  std::map<std::string, double> counters;
  // The amounts of [work], before any parameter multiplies them.
  std::map<std::string, double> amounts;
  // Of each of Google Benchmark's repetitions; otherwise just one.
  std::vector<double> headlines;
  // The headline if that is a time; else Google Benchmark's real times; else the wall time.
  std::vector<double> samples_s;
  std::uint32_t batch_size = 1;
};

// Throws Error if the output lacks a metric, or leaves its value in doubt.
Reading read_output(const Definition& definition, const RunOutput& output);

}  // namespace benchd::command
