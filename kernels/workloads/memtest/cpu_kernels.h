#pragma once

#include "kernels/workloads/memtest/problem.h"

namespace benchd::memtest {

// On the calling thread, of words that are aligned for any vector. Threads may share the tally.
void sweep_on_cpu(std::uint64_t* words, const Sweep& sweep, Tally& tally);

}  // namespace benchd::memtest
