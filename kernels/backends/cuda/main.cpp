#include "kernels/backends/cuda/backend.h"
#include "kernels/harness/worker.h"
#include "kernels/nbody/workload.h"

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, cuda::Backend(),
                             {
                                 nbody::make_workload(nbody::cuda_variants()),
                             });
}
