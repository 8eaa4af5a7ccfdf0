#include "kernels/backends/opencl/backend.h"
#include "kernels/harness/worker.h"
#include "kernels/nbody/workload.h"

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, opencl::Backend(),
                             {
                                 nbody::make_workload(nbody::opencl_variants()),
                             });
}
