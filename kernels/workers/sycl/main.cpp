#include "kernels/backends/sycl/backend.h"
#include "kernels/harness/protocol/worker.h"
#include "kernels/workloads/mixbench/workload.h"
#include "kernels/workloads/nbody/workload.h"

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, sycl_backend::Backend(),
                             {
                                 mixbench::make_workload(mixbench::sycl_variants()),
                                 nbody::make_workload(nbody::sycl_variants()),
                             });
}
