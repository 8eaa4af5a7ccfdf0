#include <fmt/format.h>

#include "kernels/gemm/workers/llvm_jit.h"
#include "kernels/gemm/workers/serve.h"

namespace benchd::gemm {
namespace {

constexpr std::string_view triple_loop =
#include "embedded/kernels/gemm/workers/triple_loop.ll.inc"
    ;

std::vector<std::string> polly_options(int threads) {
  const bool is_parallel = threads > 1;
  return {"-polly=true", fmt::format("-polly-parallel={}", is_parallel),
          // Its packed kernel gives wrong products in parallel, as the threads share one buffer.
          fmt::format("-polly-pattern-matching-based-opts={}", !is_parallel),
          // Without that kernel, these tiles are what lets the loops use vectors.
          fmt::format("-polly-register-tiling={}", is_parallel), "-polly-tile-sizes=64,64,64",
          "-polly-register-tile-sizes=4,16,1"};
}

Routine compile_triple_loop(cpu::Device& device, const Problem& problem, const Matrices& matrices,
                            const std::vector<std::string>& options) {
  const auto phase = device.phases().enter(harness::Phase::compile);
  const std::string ir = fmt::format(fmt::runtime(triple_loop), fmt::arg("m", problem.shape.m),
                                     fmt::arg("n", problem.shape.n), fmt::arg("k", problem.shape.k),
                                     fmt::arg("real", problem.is_fp64() ? "double" : "float"));
  const CompiledFunction compiled = compile_with_llvm(ir, "multiply", options);
  const auto multiply =
      reinterpret_cast<void (*)(const void*, const void*, void*)>(compiled.address);
  return {.launch = [multiply, matrices,
                     code = compiled.owner] { multiply(matrices.a, matrices.b, matrices.c); },
          .details = {{"library", "LLVM " + compiled.llvm_version}, {"kernels", compiled.cpu}}};
}

Routine bind_llvm(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  return compile_triple_loop(device, problem, matrices, {"-polly=false"});
}

Routine bind_polly(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  return compile_triple_loop(device, problem, matrices, polly_options(device.threads()));
}

}  // namespace
}  // namespace benchd::gemm

int main(int argc, char** argv) {
  using namespace benchd;
  const std::string missing = gemm::why_llvm_is_missing();
  return gemm::serve_on_cpu(
      argc, argv,
      {{{.name = "llvm",
         .description = "The triple loop with its sizes fixed, compiled by LLVM for this CPU",
         .unavailable_reason = missing},
        gemm::on_cpu(gemm::bind_llvm),
        {.is_single_threaded = true}},
       {{.name = "llvm-polly",
         .description = "The same, restructured by LLVM's polyhedral optimiser",
         .unavailable_reason = missing},
        gemm::on_cpu(gemm::bind_polly)}});
}
