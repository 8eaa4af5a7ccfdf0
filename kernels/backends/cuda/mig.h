#pragma once

#include <functional>
#include <vector>

#include "benchd/v1/worker.pb.h"

// Once one GPU is divided by MIG, many drivers show a process one slice and no other GPU, unless it
// asks for those by CUDA_VISIBLE_DEVICES. Both of these must come before the first call to CUDA,
// and leave the choice alone if somebody else has made it.
namespace benchd::cuda {

// What `list` finds here, and what it finds in a process that asks for the whole GPUs.
std::vector<v1::WorkerDevice> with_gpus_beside_mig(
    const std::function<std::vector<v1::WorkerDevice>()>& list);

void ask_for_gpu_beside_mig(const v1::WorkerDevice& device);

}  // namespace benchd::cuda
