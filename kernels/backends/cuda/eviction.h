#pragma once

#include <vector_types.h>

#include <cstddef>

namespace benchd::cuda {

// Reads the words, all of whose bits must be set, through the last-level cache.
void launch_eviction(uint4* words, std::size_t count);

// The same kernel on no words, which shows whether the GPU can load this build's code.
void launch_trial();

}  // namespace benchd::cuda
