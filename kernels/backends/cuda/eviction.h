#pragma once

#include <vector_types.h>

#include <cstddef>

namespace benchd::cuda {

// Reads the words, all of whose bits must be set, through the last-level cache.
void launch_eviction(uint4* words, std::size_t count);

}  // namespace benchd::cuda
