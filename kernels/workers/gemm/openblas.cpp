#include <sched.h>

#include <cstdlib>

#include "kernels/backends/cpu/instruction_set.h"
#include "kernels/workers/gemm/cblas.h"
#include "kernels/workers/gemm/serve.h"

namespace benchd::gemm {
namespace {

harness::SharedLibrary::Candidates openblas_files() { return {"libopenblas.so.0"}; }

harness::SharedLibrary load_openblas() {
  // OpenBLAS goes by the CPU's model number, and uses SSE3 on a model newer than itself. All its
  // AVX-512 targets share SkylakeX's sgemm and dgemm, and its AVX2 targets Haswell's. An inherited
  // setting is overruled, since the result names the instruction set.
  const std::string instruction_set = cpu::selected_instruction_set();
  if (instruction_set == "avx512" || instruction_set == "avx2") {
    setenv("OPENBLAS_CORETYPE", instruction_set == "avx512" ? "SkylakeX" : "Haswell", 1);
  }
  return harness::SharedLibrary(openblas_files());
}

bool has_own_threads(const harness::SharedLibrary& library) {
  constexpr int pthreads_build = 1;
  return library.get<int()>("openblas_get_parallel")() == pthreads_build;
}

// Threads that OpenBLAS starts would inherit this one's single CPU, so each is given its own.
void start_openblas_threads(const harness::SharedLibrary& library, const cpu::Device& device) {
  library.get<void(int)>("openblas_set_num_threads")(device.threads());
  if (const int started = library.get<int()>("openblas_get_num_threads")();
      started != device.threads()) {
    fail(ErrorKind::unsupported, "this build of OpenBLAS runs {} threads, not {}; see --threads",
         started, device.threads());
  }
  // Its OpenMP build uses the threads that are already pinned.
  if (!has_own_threads(library)) {
    return;
  }
  const auto pin = library.get<int(int, std::size_t, cpu_set_t*)>("openblas_setaffinity");
  // It counts the calling thread last.
  for (int helper = 0; helper + 1 < device.threads(); ++helper) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(device.host().logical_cpus[helper + 1], &only);
    if (pin(helper, sizeof(only), &only) != 0) {
      fail(ErrorKind::internal, "OpenBLAS could not pin its thread {}", helper);
    }
  }
}

Routine bind_openblas(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  const harness::SharedLibrary library = load_openblas();
  start_openblas_threads(library, device);
  return {.launch = cblas::bind(library, problem, matrices),
          .details = {{"library", library.get<const char*()>("openblas_get_config")()},
                      {"kernels", library.get<const char*()>("openblas_get_corename")()}},
          .checked_by = has_own_threads(library) ? harness::CheckedBy::calling_thread
                                                 : harness::CheckedBy::device};
}

}  // namespace
}  // namespace benchd::gemm

int main(int argc, char** argv) {
  using namespace benchd;
  return gemm::serve_on_cpu(
      argc, argv,
      {{{.name = "openblas",
         .description = "OpenBLAS, through CBLAS",
         .unavailable_reason = harness::SharedLibrary::why_missing(gemm::openblas_files())},
        gemm::on_cpu(gemm::bind_openblas)}});
}
