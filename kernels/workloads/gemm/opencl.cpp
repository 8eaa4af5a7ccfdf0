#include <algorithm>

#include "kernels/backends/opencl/device.h"
#include "kernels/harness/base/shared_library.h"
#include "kernels/workloads/gemm/variant.h"

namespace benchd::gemm {
namespace {

constexpr std::string_view opencl_source =
#include "embedded/kernels/workloads/gemm/opencl.cl.inc"
    ;

struct OpenclMatrices {
  cl::Buffer a;
  cl::Buffer b;
  cl::Buffer c;
};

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

// Drivers and CLBlast finish compiling at the first launch, which must not pass for a sample. This
// one is of the matrices as allocated, and leaves C full of NaNs as it was.
void compile_by_launching(opencl::Device& device, const harness::Launch& launch) {
  const auto phase = device.phases().enter(harness::Phase::compile);
  launch();
  device.finish();
}

struct KernelChoice {
  opencl::Definitions definitions;
  std::size_t groups;
  std::size_t group_size;
};

Routine bind_kernel(opencl::Device& device, const Problem& problem, const OpenclMatrices& matrices,
                    KernelChoice choice) {
  choice.definitions["Real"] = problem.is_fp64() ? "double" : "float";
  const cl::Program program = device.build(opencl_source, choice.definitions);
  const auto with_shape = [&](const Shape& shape) {
    return opencl::bind(program, "multiply", choice.groups * choice.group_size, choice.group_size,
                        static_cast<cl_int>(shape.m), static_cast<cl_int>(shape.n),
                        static_cast<cl_int>(shape.k), matrices.a, matrices.b, matrices.c);
  };
  // The same range with one term in each sum takes next to no time.
  compile_by_launching(device,
                       [&] { device.launch(with_shape({problem.shape.m, problem.shape.n, 1})); });
  return {.launch = [&device, kernel = with_shape(problem.shape)] { device.launch(kernel); }};
}

Routine bind_opencl_naive(opencl::Device& device, const Problem& problem,
                          const OpenclMatrices& matrices) {
  const std::size_t group_size = std::min<std::size_t>(256, device.max_work_group_size());
  return bind_kernel(device, problem, matrices,
                     {.definitions = {{"NAIVE", "1"}},
                      .groups = divide_up(problem.shape.m * problem.shape.n, group_size),
                      .group_size = group_size});
}

KernelChoice kernel_for_cpu(const opencl::Device& device, const Problem& problem) {
  const std::size_t float_lanes = std::clamp<std::size_t>(
      device.handle().getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(), 4, 16);
  const std::size_t lanes = problem.is_fp64() ? float_lanes / 2 : float_lanes;
  // A band's rows of A stay in the second-level cache from one panel to the next.
  constexpr std::size_t band = 240;
  return {.definitions = {{"CPU_TUNED", "1"},
                          {"LANES", std::to_string(lanes)},
                          // AVX-512 has 32 registers for the sums, the narrower sets 16.
                          {"ROWS", float_lanes == 16 ? "8" : "6"},
                          {"BAND", std::to_string(band)},
                          {"DEPTH", "256"}},
          .groups = divide_up(problem.shape.m, band) * divide_up(problem.shape.n, 2 * lanes),
          .group_size = 1};
}

KernelChoice kernel_for_gpu(const opencl::Device& device, const Problem& problem) {
  const auto tiles = [&](std::size_t rows, std::size_t columns) {
    return divide_up(problem.shape.m, 16 * rows) * divide_up(problem.shape.n, 16 * columns);
  };
  // In fp64 the large tile would need more than the 32 KiB of local memory that every GPU has.
  const bool is_large = !problem.is_fp64() && tiles(8, 8) >= device.compute_units();
  // NVIDIA's GPUs have the registers for twice as many sums.
  constexpr cl_uint nvidia = 0x10de;
  const bool is_tall = is_large && device.handle().getInfo<CL_DEVICE_VENDOR_ID>() == nvidia;
  const std::size_t columns = is_large ? 8 : 4;
  const std::size_t rows = is_tall ? 2 * columns : columns;
  return {.definitions = {{"GPU_TUNED", "1"},
                          {"ROWS", std::to_string(rows)},
                          {"COLUMNS", std::to_string(columns)}},
          .groups = tiles(rows, columns),
          .group_size = 256};
}

Routine bind_opencl_tuned(opencl::Device& device, const Problem& problem,
                          const OpenclMatrices& matrices) {
  return bind_kernel(
      device, problem, matrices,
      device.is_cpu() ? kernel_for_cpu(device, problem) : kernel_for_gpu(device, problem));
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
  compile_by_launching(device, routine.launch);
  return routine;
}

}  // namespace

Variants opencl_variants() {
  return {{{.name = "naive", .description = "A work-item for each entry of C"},
           on_opencl(bind_opencl_naive)},
          {{.name = "tuned",
            .description = "Tiles in local memory on a GPU; packed vector panels on a CPU"},
           on_opencl(bind_opencl_tuned)},
          {{.name = "clblast",
            .description = "CLBlast, with the tuning that it ships",
            .unavailable_reason = harness::SharedLibrary::why_missing(clblast_files())},
           on_opencl(bind_clblast),
           {.copies_matrices = true}}};
}

}  // namespace benchd::gemm
