#pragma once

#include "benchd/v1/device.pb.h"
#include "kernels/backends/cuda/api.h"

namespace benchd::cuda {

// CUDA gives a card's rated clock, which many boost beyond: `boost_clock_hz` is used if higher.
v1::DeviceSpec spec_of(int ordinal, const cudaDeviceProp& properties, double boost_clock_hz);

}  // namespace benchd::cuda
