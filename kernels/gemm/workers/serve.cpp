#include "kernels/gemm/workers/serve.h"

#include "kernels/backends/cpu/backend.h"
#include "kernels/gemm/workload.h"
#include "kernels/harness/worker.h"

namespace benchd::gemm {

int serve_on_cpu(int argc, char** argv, Variants variants) {
  for (Variant& variant : variants) {
    variant.traits.picks_instruction_set = true;
  }
  return harness::run_worker(argc, argv, cpu::Backend(), {make_workload(std::move(variants))});
}

}  // namespace benchd::gemm
