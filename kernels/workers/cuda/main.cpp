#include "kernels/backends/cuda/backend.h"
#include "kernels/harness/protocol/worker.h"
#include "kernels/workloads/bem/workload.h"
#include "kernels/workloads/burn/workload.h"
#include "kernels/workloads/cache/workload.h"
#include "kernels/workloads/gemm/workload.h"
#include "kernels/workloads/memtest/workload.h"
#include "kernels/workloads/mixbench/workload.h"
#include "kernels/workloads/nbody/workload.h"
#include "kernels/workloads/spmv/workload.h"
#include "kernels/workloads/tensor/workload.h"
#include "kernels/workloads/transfer/workload.h"

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, cuda::Backend(),
                             {
                                 mixbench::make_workload(mixbench::cuda_variants()),
                                 transfer::make_workload(transfer::cuda_variants()),
                                 cache::make_workload(cache::cuda_variants()),
                                 tensor::make_workload(tensor::cuda_variants()),
                                 bem::make_workload(bem::cuda_variants()),
                                 burn::make_workload(burn::cuda_variants()),
                                 memtest::make_workload(memtest::cuda_variants()),
                                 nbody::make_workload(nbody::cuda_variants()),
                                 spmv::make_workload(spmv::cuda_variants()),
                                 spmv::make_bicgstab_workload(spmv::cuda_variants()),
                                 gemm::make_workload(gemm::cuda_variants()),
                             });
}
