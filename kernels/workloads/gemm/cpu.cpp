#include "common/error.h"
#include "kernels/backends/cpu/matrix_units.h"
#include "kernels/workloads/gemm/cpu_amx.h"
#include "kernels/workloads/gemm/cpu_kernels.h"
#include "kernels/workloads/gemm/cpu_multiplier.h"

namespace benchd::gemm {
namespace {

Routine bind_cpu_tuned(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  if (problem.is_narrow() && !cpu::has_amx(MatrixFormat::bf16)) {
    fail(ErrorKind::unsupported, "Linux does not let this process use AMX");
  }
  return fastest_of(
      device,
      problem.is_narrow()
          ? amx_paths(real_amx_unit(), matrices.as<std::uint16_t>(problem.shape), device.threads())
          : cpu_paths(problem, matrices, device.threads()));
}

}  // namespace

Variants cpu_variants() {
  return {{{.name = "naive", .description = "The triple loop, with its rows shared among threads"},
           on_cpu(bind_cpu_naive)},
          {{.name = "tuned",
            .description = "Packed or direct, as a trial finds faster; bf16 on AMX",
            .revision = 2},
           on_cpu(bind_cpu_tuned),
           {.precisions = {"fp32", "fp64", "bf16"}}}};
}

}  // namespace benchd::gemm
