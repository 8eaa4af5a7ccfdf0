#include "kernels/backends/cpu/backend.h"
#include "kernels/harness/worker.h"
#include "kernels/nbody/workload.h"

int main(int argc, char** argv) {
  using namespace benchd;
  return harness::run_worker(argc, argv, cpu::Backend(),
                             {
                                 nbody::make_workload(nbody::cpu_variants()),
                             });
}
