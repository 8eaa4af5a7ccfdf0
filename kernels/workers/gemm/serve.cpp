#include "kernels/workers/gemm/serve.h"

#include "kernels/backends/cpu/backend.h"
#include "kernels/harness/protocol/worker.h"
#include "kernels/workloads/gemm/workload.h"

namespace benchd::gemm {

int serve_on_cpu(int argc, char** argv, Variants variants) {
  for (Variant& variant : variants) {
    variant.traits.picks_instruction_set = true;
  }
  return harness::run_worker(argc, argv, cpu::Backend(), {make_workload(std::move(variants))});
}

}  // namespace benchd::gemm
