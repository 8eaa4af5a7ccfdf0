#include "benchd/v1/worker.pb.h"
#include "common/error.h"
#include "kernels/backends/cuda/matrix_units.h"
#include "kernels/workloads/gemm/cuda_cublas.h"
#include "kernels/workloads/gemm/cuda_kernels.h"
#include "kernels/workloads/gemm/cuda_tuned.h"

namespace benchd::gemm {
namespace {

using CudaBinder = Routine(cuda::Device&, const Problem&, const Matrices&);

class CudaMultiplier final : public Multiplier {
 public:
  CudaMultiplier(cuda::Device& device, const Problem& problem, CudaBinder* bind)
      : problem_(problem),
        a_(device.allocate<std::byte>(readable_bytes(problem.a_bytes()))),
        b_(device.allocate<std::byte>(readable_bytes(problem.b_bytes()))),
        c_(device.allocate<std::byte>(problem.c_bytes())),
        routine_(bind(device, problem, {a_.data(), b_.data(), c_.data()})) {}

  void write_a(const Writer& write) override { stage(a_, problem_.a_bytes(), write); }
  void write_b(const Writer& write) override { stage(b_, problem_.b_bytes(), write); }
  void read_c(const Reader& read) override { read(c_.download(c_.size())); }
  [[nodiscard]] harness::Region c() const override { return c_.region(); }
  [[nodiscard]] const Routine& routine() const override { return routine_; }

 private:
  static void stage(const cuda::Buffer<std::byte>& matrix, std::size_t bytes, const Writer& write) {
    std::vector<std::byte> staging(bytes);
    write(staging);
    matrix.upload(staging);
  }

  Problem problem_;
  cuda::Buffer<std::byte> a_;
  cuda::Buffer<std::byte> b_;
  cuda::Buffer<std::byte> c_;
  Routine routine_;
};

std::function<Prepare> on_cuda(CudaBinder* bind) {
  return [bind](harness::Device& device, const Problem& problem) {
    return std::make_unique<CudaMultiplier>(dynamic_cast<cuda::Device&>(device), problem, bind);
  };
}

template <typename Real>
Routine naive_on_cuda(const Operands<Real>& operands) {
  return {.launch = [operands] { launch_naive(operands); }};
}

Routine bind_cuda_naive(cuda::Device& /*device*/, const Problem& problem,
                        const Matrices& matrices) {
  return problem.is_fp64() ? naive_on_cuda(matrices.as<double>(problem.shape))
                           : naive_on_cuda(matrices.as<float>(problem.shape));
}

void require_matrix_units(const Problem& problem, const v1::WorkerDevice& device) {
  const int generation = cuda::generation_of(device.spec().architecture());
  if (problem.is_narrow() &&
      (generation < cuda::first_mma_generation(MatrixFormat::fp16) ||
       !cuda::has_matrix_unit(generation, device.model(), MatrixFormat::fp16))) {
    fail(ErrorKind::unsupported, "tuned has only fp32 and fp64 on {}; try cublas", device.model());
  }
}

}  // namespace

Variants cuda_variants() {
  return {
      {{.name = "naive", .description = "A thread for each entry of C"}, on_cuda(bind_cuda_naive)},
      {{.name = "tuned",
        .description = "Tiles and a split of K chosen by trial; on the matrix units but for fp32",
        .revision = 2},
       on_cuda(bind_cuda_tuned),
       {.precisions = every_precision(),
        .require = require_matrix_units,
        .scratch_bytes = cuda_scratch_bytes}},
      {{.name = "cublas",
        .description = "NVIDIA's cuBLAS, and cuBLASLt in the narrow formats",
        .unavailable_reason = why_cublas_is_missing()},
       on_cuda(bind_cublas),
       {.precisions = every_precision(),
        .require = require_cublas_alignment,
        .scratch_bytes = [](const Problem&) { return cublas_workspace_bytes; }}}};
}

}  // namespace benchd::gemm
