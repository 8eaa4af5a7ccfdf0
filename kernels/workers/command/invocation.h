#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "benchd/v1/worker.pb.h"
#include "kernels/harness/base/parameters.h"
#include "kernels/workers/command/library.h"
#include "kernels/workers/command/process.h"
#include "kernels/workers/command/reading.h"

namespace benchd::command {

// A definition, as one request asks for it.
struct Task {
  const v1::WorkerRequest& request;
  Definition definition;
  Program program;
  // That this process may run on.
  std::size_t cpus = 0;
};

// The command for one case, every value in the place that the definition gives it.
Invocation invocation_for(const Task& task, const harness::Parameters& params);

// The names that a Google Benchmark program lists.
std::vector<std::string> list_benchmarks(Invocation invocation);

// `benchmark` is one of those names, or empty for any other program.
RunOutput run_once(Invocation invocation, const std::string& benchmark,
                   const std::function<void()>& heartbeat);

}  // namespace benchd::command
