#include "kernels/workloads/gemm/cpu_kernels.h"
#include "kernels/workloads/gemm/cpu_multiplier.h"

namespace benchd::gemm {

Variants cpu_variants() {
  return {{{.name = "naive", .description = "The triple loop, with its rows shared among threads"},
           on_cpu(bind_cpu_naive)},
          {{.name = "tuned", .description = "Packed and cache-blocked; direct when small"},
           on_cpu(bind_cpu_tuned)}};
}

}  // namespace benchd::gemm
