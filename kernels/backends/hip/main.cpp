#include "kernels/backends/hip/backend.h"
#include "kernels/harness/worker.h"
#include "kernels/mixbench/workload.h"
#include "kernels/nbody/workload.h"

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, hip::Backend(),
                             {
                                 mixbench::make_workload(mixbench::cuda_variants()),
                                 nbody::make_workload(nbody::cuda_variants()),
                             });
}
