#pragma once

#include "kernels/workloads/memtest/problem.h"

namespace benchd::memtest {

void launch_sweep(void* words, const Sweep& sweep, Tally* tally);

}  // namespace benchd::memtest
