#include "kernels/harness/base/shared_library.h"
#include "kernels/workloads/gemm/opencl_kernels.h"

namespace benchd::gemm {
namespace {

using OpenclBinder = Routine(opencl::Device&, const Problem&, const OpenclMatrices&);

class OpenclMultiplier final : public Multiplier {
 public:
  OpenclMultiplier(opencl::Device& device, const Problem& problem, OpenclBinder* bind)
      : device_(device),
        problem_(problem),
        matrices_{device.allocate(problem.a_bytes()), device.allocate(problem.b_bytes()),
                  device.allocate(problem.c_bytes())},
        routine_(bind(device, problem, matrices_)) {}

  void write_a(const Writer& write) override {
    lend(matrices_.a, problem_.a_bytes(), CL_MAP_WRITE_INVALIDATE_REGION, write);
  }
  void write_b(const Writer& write) override {
    lend(matrices_.b, problem_.b_bytes(), CL_MAP_WRITE_INVALIDATE_REGION, write);
  }
  void read_c(const Reader& read) override {
    lend(matrices_.c, problem_.c_bytes(), CL_MAP_READ, read);
  }
  [[nodiscard]] harness::Region c() const override { return {matrices_.c(), problem_.c_bytes()}; }
  [[nodiscard]] const Routine& routine() const override { return routine_; }

 private:
  // Mapping copies nothing on a CPU.
  void lend(const cl::Buffer& matrix, std::size_t bytes, cl_map_flags flags, const Writer& use) {
    const cl::CommandQueue& queue = device_.queue();
    device_.finish();
    void* host = nullptr;
    {
      const auto phase = device_.phases().enter(harness::Phase::transfer);
      cl_int status = CL_SUCCESS;
      host = queue.enqueueMapBuffer(matrix, CL_TRUE, flags, 0, bytes, nullptr, nullptr, &status);
      opencl::check(status, "mapping a matrix");
    }
    use({static_cast<std::byte*>(host), bytes});
    const auto phase = device_.phases().enter(harness::Phase::transfer);
    opencl::check(queue.enqueueUnmapMemObject(matrix, host), "unmapping a matrix");
    device_.finish("unmapping a matrix");
  }

  opencl::Device& device_;
  Problem problem_;
  OpenclMatrices matrices_;
  Routine routine_;
};

std::function<Prepare> on_opencl(OpenclBinder* bind) {
  return [bind](harness::Device& device, const Problem& problem) {
    return std::make_unique<OpenclMultiplier>(dynamic_cast<opencl::Device&>(device), problem, bind);
  };
}

harness::SharedLibrary::Candidates clblast_files() { return {"libclblast.so.1"}; }

// CLBlast's C interface is declared here, so that building needs none of it.
template <typename Real>
harness::Launch clblast_launch(opencl::Device& device, const std::string& routine,
                               const Shape& shape, const OpenclMatrices& matrices) {
  using std::size_t;
  using TempSize = int(int layout, int transpose_a, int transpose_b, size_t m, size_t n, size_t k,
                       size_t a_offset, size_t a_stride, size_t b_offset, size_t b_stride,
                       size_t c_offset, size_t c_stride, cl_command_queue*, size_t* bytes);
  using Gemm = int(int layout, int transpose_a, int transpose_b, size_t m, size_t n, size_t k,
                   Real alpha, cl_mem a, size_t a_offset, size_t a_stride, cl_mem b,
                   size_t b_offset, size_t b_stride, Real beta, cl_mem c, size_t c_offset,
                   size_t c_stride, cl_command_queue*, cl_event*, cl_mem temp);
  constexpr int row_major = 101;
  constexpr int plain = 111;
  const harness::SharedLibrary library(clblast_files());

  // Left to itself it would allocate room for its padded copies in every call.
  size_t temp_bytes = 0;
  cl_command_queue handle = device.queue()();
  opencl::check(library.get<TempSize>((routine + "GemmTempBufferSize").c_str())(
                    row_major, plain, plain, shape.m, shape.n, shape.k, 0, shape.k, 0, shape.n, 0,
                    shape.n, &handle, &temp_bytes),
                "asking CLBlast for its memory need");
  const cl::Buffer temp = device.allocate(temp_bytes);
  return [=, gemm = library.get<Gemm>((routine + "gemmWithTempBuffer").c_str())]() mutable {
    opencl::check(
        gemm(row_major, plain, plain, shape.m, shape.n, shape.k, 1, matrices.a(), 0, shape.k,
             matrices.b(), 0, shape.n, 0, matrices.c(), 0, shape.n, &handle, nullptr, temp()),
        "multiplying with CLBlast");
  };
}

Routine bind_clblast(opencl::Device& device, const Problem& problem,
                     const OpenclMatrices& matrices) {
  Routine routine{.launch =
                      problem.is_fp64()
                          ? clblast_launch<double>(device, "CLBlastD", problem.shape, matrices)
                          : clblast_launch<float>(device, "CLBlastS", problem.shape, matrices)};
  // It finishes compiling at its first launch, which leaves C full of NaNs as it was.
  const auto phase = device.phases().enter(harness::Phase::compile);
  routine.launch();
  device.finish();
  return routine;
}

}  // namespace

Variants opencl_variants() {
  return {
      {{.name = "naive", .description = "A work-item for each entry of C"},
       on_opencl(bind_opencl_naive)},
      {{.name = "tuned",
        .description = "On a GPU, tiles and a split of K chosen by trial; on a CPU, packed panels",
        .revision = 2},
       on_opencl(bind_opencl_tuned),
       {.scratch_bytes = [](const Problem&) { return opencl_scratch_bytes; }}},
      {{.name = "clblast",
        .description = "CLBlast, with the tuning that it ships",
        .unavailable_reason = harness::SharedLibrary::why_missing(clblast_files())},
       on_opencl(bind_clblast),
       {.scratch_bytes = [](const Problem& problem) { return problem.bytes(); }}}};
}

}  // namespace benchd::gemm
