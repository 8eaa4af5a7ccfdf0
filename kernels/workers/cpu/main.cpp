#include "kernels/backends/cpu/backend.h"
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

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, cpu::Backend(),
                             {
                                 mixbench::make_workload(mixbench::cpu_variants()),
                                 cache::make_workload(cache::cpu_variants()),
                                 tensor::make_workload(tensor::cpu_variants()),
                                 bem::make_workload(bem::cpu_variants()),
                                 burn::make_workload(burn::cpu_variants()),
                                 memtest::make_workload(memtest::cpu_variants()),
                                 nbody::make_workload(nbody::cpu_variants()),
                                 spmv::make_workload(spmv::cpu_variants()),
                                 spmv::make_bicgstab_workload(spmv::cpu_variants()),
                                 gemm::make_workload(gemm::cpu_variants()),
                             });
}
