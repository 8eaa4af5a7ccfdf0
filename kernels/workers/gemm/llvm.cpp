#include <fmt/format.h>

#include "kernels/workers/gemm/llvm_jit.h"
#include "kernels/workers/gemm/serve.h"
#include "kernels/workloads/gemm/cpu_blocking.h"

namespace benchd::gemm {
namespace {

constexpr std::string_view triple_loop =
#include "embedded/kernels/workers/gemm/triple_loop.ll.inc"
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

CompiledFunction compile_triple_loop(cpu::Device& device, const Problem& problem,
                                     const std::vector<std::string>& options) {
  const auto phase = device.phases().enter(harness::Phase::compile);
  const std::string ir = fmt::format(fmt::runtime(triple_loop), fmt::arg("m", problem.shape.m),
                                     fmt::arg("n", problem.shape.n), fmt::arg("k", problem.shape.k),
                                     fmt::arg("real", problem.is_fp64() ? "double" : "float"));
  return compile_with_llvm(ir, "multiply", options);
}

void call(const CompiledFunction& compiled, const Matrices& matrices) {
  using Multiply = void (*)(const void*, const void*, void*);
  reinterpret_cast<Multiply>(compiled.address)(matrices.a, matrices.b, matrices.c);
}

std::map<std::string, std::string> details_of(const CompiledFunction& compiled) {
  return {{"library", "LLVM " + compiled.llvm_version}, {"kernels", compiled.cpu}};
}

Routine whole_product(cpu::Device& device, const Problem& problem, const Matrices& matrices,
                      const std::vector<std::string>& options) {
  const CompiledFunction compiled = compile_triple_loop(device, problem, options);
  return {.launch = [=] { call(compiled, matrices); }, .details = details_of(compiled)};
}

// Threads share the rows, as in the naive variant, so then it is one row that is compiled.
Routine bind_llvm(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  const int threads = useful_threads(problem.shape, device.threads());
  if (threads == 1) {
    return whole_product(device, problem, matrices, {"-polly=false"});
  }
  Problem row = problem;
  row.shape.m = 1;
  const CompiledFunction compiled = compile_triple_loop(device, row, {"-polly=false"});
  return {.launch =
              [=] {
                share_out(threads, problem.shape.m, [&](std::size_t i) {
                  call(compiled,
                       {static_cast<const std::byte*>(matrices.a) + i * row.a_bytes(), matrices.b,
                        static_cast<std::byte*>(matrices.c) + i * row.c_bytes()});
                });
              },
          .details = details_of(compiled)};
}

Routine bind_polly(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  return whole_product(device, problem, matrices, polly_options(device.threads()));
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
        gemm::on_cpu(gemm::bind_llvm)},
       {{.name = "llvm-polly",
         .description = "The same, restructured by LLVM's polyhedral optimiser",
         .unavailable_reason = missing},
        gemm::on_cpu(gemm::bind_polly)}});
}
