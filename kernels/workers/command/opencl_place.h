#pragma once

#include <cstddef>
#include <string>

#include "benchd/v1/worker.pb.h"

namespace benchd::command {

// As a program counts them that lists all platforms, and then all devices of one.
struct OpenclPlace {
  std::size_t platform = 0;
  std::size_t device = 0;
};

// It asks the drivers, since their order changes when one is installed.
OpenclPlace find_opencl_place(const v1::WorkerDevice& device);

// The library that did the counting. Another, such as CUDA's, puts the platforms in another order.
std::string opencl_loader_path();

}  // namespace benchd::command
