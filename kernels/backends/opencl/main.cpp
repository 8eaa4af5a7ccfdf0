#include "kernels/backends/opencl/backend.h"
#include "kernels/bem/workload.h"
#include "kernels/gemm/workload.h"
#include "kernels/harness/worker.h"
#include "kernels/mixbench/workload.h"
#include "kernels/nbody/workload.h"
#include "kernels/spmv/workload.h"
#include "kernels/transfer/workload.h"

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, opencl::Backend(),
                             {
                                 mixbench::make_workload(mixbench::opencl_variants()),
                                 transfer::make_workload(transfer::opencl_variants()),
                                 bem::make_opencl_workload(bem::opencl_variants()),
                                 nbody::make_workload(nbody::opencl_variants()),
                                 spmv::make_workload(spmv::opencl_variants()),
                                 spmv::make_bicgstab_workload(spmv::opencl_variants()),
                                 gemm::make_workload(gemm::opencl_variants()),
                             });
}
