#include "kernels/workloads/gemm/cuda_cublas.h"
#include "kernels/workloads/gemm/cuda_kernels.h"
#include "kernels/workloads/gemm/cuda_tuned.h"

namespace benchd::gemm {
namespace {

using CudaBinder = Routine(cuda::Device&, const Problem&, const Matrices&);

class CudaMultiplier final : public Multiplier {
 public:
  CudaMultiplier(cuda::Device& device, const Problem& problem, CudaBinder* bind)
      : a_(device.allocate<std::byte>(problem.a_bytes())),
        b_(device.allocate<std::byte>(problem.b_bytes())),
        c_(device.allocate<std::byte>(problem.c_bytes())),
        routine_(bind(device, problem, {a_.data(), b_.data(), c_.data()})) {}

  void write_a(const Writer& write) override { stage(a_, write); }
  void write_b(const Writer& write) override { stage(b_, write); }
  void read_c(const Reader& read) override { read(c_.download(c_.size())); }
  [[nodiscard]] harness::Region c() const override { return c_.region(); }
  [[nodiscard]] const Routine& routine() const override { return routine_; }

 private:
  static void stage(const cuda::Buffer<std::byte>& matrix, const Writer& write) {
    std::vector<std::byte> staging(matrix.size());
    write(staging);
    matrix.upload(staging);
  }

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
  return {.launch = [operands] { CudaKernels<Real>::launch_naive(operands); }};
}

Routine bind_cuda_naive(cuda::Device& /*device*/, const Problem& problem,
                        const Matrices& matrices) {
  return problem.is_fp64() ? naive_on_cuda(matrices.as<double>(problem.shape))
                           : naive_on_cuda(matrices.as<float>(problem.shape));
}

}  // namespace

Variants cuda_variants() {
  return {
      {{.name = "naive", .description = "A thread for each entry of C"}, on_cuda(bind_cuda_naive)},
      {{.name = "tuned",
        .description = "Tiles and a split of K chosen by trial; fp64 on the matrix units of sm_90",
        .revision = 2},
       on_cuda(bind_cuda_tuned),
       {.scratch_bytes = partial_sums_bytes}},
      {{.name = "cublas",
        .description = "NVIDIA's cuBLAS; also in tf32, fp16 and bf16",
        .unavailable_reason = why_cublas_is_missing()},
       on_cuda(bind_cublas),
       {.has_low_precisions = true}}};
}

}  // namespace benchd::gemm
