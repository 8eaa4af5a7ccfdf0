#include "kernels/backends/hip/backend.h"
#include "kernels/harness/protocol/worker.h"
#include "kernels/workloads/mixbench/workload.h"
#include "kernels/workloads/nbody/workload.h"

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, hip::Backend(),
                             {
                                 mixbench::make_workload(mixbench::cuda_variants()),
                                 nbody::make_workload(nbody::cuda_variants()),
                             });
}
