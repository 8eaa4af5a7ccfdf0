#include "kernels/backends/sycl/backend.h"
#include "kernels/harness/worker.h"
#include "kernels/mixbench/workload.h"
#include "kernels/nbody/workload.h"

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, sycl_backend::Backend(),
                             {
                                 mixbench::make_workload(mixbench::sycl_variants()),
                                 nbody::make_workload(nbody::sycl_variants()),
                             });
}
