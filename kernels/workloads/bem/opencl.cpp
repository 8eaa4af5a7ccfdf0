#include <algorithm>

#include "kernels/backends/opencl/device.h"
#include "kernels/harness/base/numbers.h"
#include "kernels/workloads/bem/variant.h"

namespace benchd::bem {
namespace {

constexpr std::string_view opencl_source =
#include "embedded/kernels/workloads/bem/opencl_prelude.cl.inc"
#include "embedded/kernels/workloads/bem/portable/layout.h.inc"
    "\n"
#include "embedded/kernels/workloads/bem/portable/green.h.inc"
    "\n"
#include "embedded/kernels/workloads/bem/portable/integrals.h.inc"
#include "embedded/kernels/workloads/bem/portable/matrix.h.inc"
#include "embedded/kernels/workloads/bem/portable/potential.h.inc"
#include "embedded/kernels/workloads/bem/portable/singular.h.inc"
    "\n"
#include "embedded/kernels/workloads/bem/opencl_kernels.cl.inc"
    ;

// NVIDIA's driver takes PTX, which has the atomics and estimates that OpenCL C lacks.
cl_uint ptx_level(const cl::Device& device) {
  if (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_device_attribute_query") ==
          std::string::npos ||
      device.getInfo<CL_DEVICE_VERSION>().find("CUDA") == std::string::npos) {
    return 0;
  }
  return 10 * device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
         device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>();
}

cl::Program build_program(opencl::Device& device, const Setup& setup) {
  const auto flag = [](bool value) { return value ? "1" : "0"; };
  return device.build(opencl_source,
                      {{"REAL", setup.is_fp64 ? "double" : "float"},
                       {"IS_FP64", flag(setup.is_fp64)},
                       {"WIDTH", std::to_string(setup.vector_width)},
                       {"IS_GPU", flag(!device.is_cpu())},
                       {"PTX_LEVEL", std::to_string(ptx_level(device.handle()))},
                       {"OSCILLATES", flag(setup.op.oscillates)},
                       {"USES_GRADIENT", flag(setup.op.uses_gradient)},
                       {"USES_RWG", flag(setup.op.uses_rwg)}},
                      "-w -cl-mad-enable -cl-denorms-are-zero");
}

// Drivers deal out runs of work-items, and the first chunks are the longest.
std::vector<int> alternate_ends(const std::vector<int>& chunks) {
  std::vector<int> mixed(chunks.size());
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    mixed[i] = chunks[i % 2 == 0 ? i / 2 : chunks.size() - 1 - i / 2];
  }
  return mixed;
}

class OpenclComputation final : public Computation {
 public:
  OpenclComputation(opencl::Device& device, const Setup& setup, std::size_t output_bytes)
      : device_(device),
        setup_(setup),
        output_bytes_(output_bytes),
        output_(device.allocate(output_bytes)) {
    const cl_ulong count = output_bytes / sizeof(cl_uint4);
    const cl_uint per_item = is_cpu_ ? 1 << 16 : 1;
    const std::size_t group = is_cpu_ ? 1 : 256;
    kernels_.push_back(opencl::bind(program_, "clear", divide_up(count, per_item * group) * group,
                                    group, output_, count, per_item));
  }

  void add_kernels(const PackedMatrix& packed) {
    const MatrixArguments& a = packed.sizes;
    const std::array buffers{upload(packed.tests),      upload(packed.trials),
                             upload(packed.unknowns),   upload(packed.pairs),
                             upload(packed.pair_index), upload(packed.rule)};
    const auto add = [&](const char* name, cl::NDRange global, cl::NDRange local,
                         const auto&... more) {
      add_kernel(name, global, local, packed.wavenumber, buffers[0], buffers[1], buffers[2],
                 buffers[3], buffers[4], buffers[5], output_, a.side, a.triangle_count,
                 a.chunk_length, a.pair_count, more...);
    };
    const std::size_t side = a.side;
    for (const std::vector<int>& chunks : packed.rounds) {
      add("regular", {1, chunks.size()}, {1, 1}, upload(alternate_ends(chunks)));
    }
    if (!is_cpu_) {
      add("regular",
          {items_for(divide_up<std::size_t>(a.triangle_count, setup_.vector_width)),
           divide_up<std::size_t>(a.triangle_count, a.chunk_length)},
          {group_, 1});
    }
    if (setup_.op.is_symmetric() && is_cpu_) {
      add("mirror", side / side_multiple, 1);
    } else if (setup_.op.is_symmetric()) {
      add("mirror", {side, side}, {gpu_mirror_columns, gpu_mirror_rows});
    }
    if (a.pair_count > 0) {
      const std::size_t shares = is_cpu_ ? 1 : gpu_rule_shares;
      add("singular", {items_for(a.pair_count / setup_.vector_width), shares}, {group_, 1});
    }
  }

  void add_kernels(const PackedPotential& packed) {
    const PotentialArguments& a = packed.sizes;
    const std::size_t slices =
        is_cpu_ ? 1 : std::min<int>(a.source_count / slice_length, gpu_most_slices);
    add_kernel("potential", {items_for(packed.items), slices}, {group_, 1}, packed.wavenumber,
               upload(packed.sources), upload(packed.densities), upload(packed.points), output_,
               a.source_count, a.point_count);
  }

  // A driver may put off compiling a kernel until its first launch, which must not be a timed one.
  void finish_compiling() {
    device_.finish("filling a buffer");
    const auto phase = device_.phases().enter(harness::Phase::compile);
    for (const opencl::Kernel& kernel : kernels_) {
      device_.launch({kernel.handle, kernel.local, kernel.local});
    }
    device_.finish();
  }

  void launch() override {
    for (const opencl::Kernel& kernel : kernels_) {
      device_.launch(kernel);
    }
  }

  void download(std::size_t offset, std::span<std::byte> bytes) override {
    device_.download(output_, bytes, offset);
  }
  [[nodiscard]] harness::Region region() const override { return {output_.get(), output_bytes_}; }

 private:
  template <typename T>
  cl::Buffer upload(const std::vector<T>& values) {
    return inputs_.emplace_back(device_.copy_of(std::span(values)));
  }

  template <typename... Arguments>
  void add_kernel(const char* name, cl::NDRange global, cl::NDRange local, double k,
                  const Arguments&... arguments) {
    kernels_.push_back(setup_.is_fp64 ? opencl::bind(program_, name, global, local, k, arguments...)
                                      : opencl::bind(program_, name, global, local,
                                                     static_cast<float>(k), arguments...));
  }

  [[nodiscard]] std::size_t items_for(std::size_t count) const { return round_up(count, group_); }

  opencl::Device& device_;
  Setup setup_;
  bool is_cpu_ = device_.is_cpu();
  std::size_t group_ = is_cpu_ ? 1 : gpu_group;
  cl::Program program_ = build_program(device_, setup_);
  std::size_t output_bytes_;
  cl::Buffer output_;
  std::vector<cl::Buffer> inputs_;
  std::vector<opencl::Kernel> kernels_;
};

class OpenclEngine final : public Engine {
 public:
  OpenclEngine(opencl::Device& device, const Setup& setup) : device_(device), setup_(setup) {}

  [[nodiscard]] Tiling tiling() const override {
    return {setup_.vector_width, device_.is_cpu() ? static_cast<int>(device_.compute_units()) : 0};
  }
  std::unique_ptr<Computation> load(PackedMatrix packed) override { return prepare(packed); }
  std::unique_ptr<Computation> load(PackedPotential packed) override { return prepare(packed); }

 private:
  template <typename Packed>
  std::unique_ptr<Computation> prepare(const Packed& packed) {
    auto computation = std::make_unique<OpenclComputation>(device_, setup_, packed.output_bytes);
    computation->add_kernels(packed);
    computation->finish_compiling();
    return computation;
  }

  opencl::Device& device_;
  Setup setup_;
};

}  // namespace

Variants opencl_variants() { return tuned_variant<OpenclEngine, opencl::Device>(); }

}  // namespace benchd::bem
