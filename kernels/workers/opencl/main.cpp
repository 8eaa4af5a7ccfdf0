#include "kernels/backends/opencl/backend.h"
#include "kernels/harness/protocol/worker.h"
#include "kernels/workloads/bem/workload.h"
#include "kernels/workloads/burn/workload.h"
#include "kernels/workloads/cache/workload.h"
#include "kernels/workloads/gemm/workload.h"
#include "kernels/workloads/memtest/workload.h"
#include "kernels/workloads/mixbench/workload.h"
#include "kernels/workloads/nbody/workload.h"
#include "kernels/workloads/spmv/workload.h"
#include "kernels/workloads/transfer/workload.h"

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, opencl::Backend(),
                             {
                                 mixbench::make_workload(mixbench::opencl_variants()),
                                 transfer::make_workload(transfer::opencl_variants()),
                                 cache::make_workload(cache::opencl_variants()),
                                 bem::make_opencl_workload(bem::opencl_variants()),
                                 burn::make_workload(burn::opencl_variants()),
                                 memtest::make_workload(memtest::opencl_variants()),
                                 nbody::make_workload(nbody::opencl_variants()),
                                 spmv::make_workload(spmv::opencl_variants()),
                                 spmv::make_bicgstab_workload(spmv::opencl_variants()),
                                 gemm::make_workload(gemm::opencl_variants()),
                             });
}
