#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "kernels/backends/opencl/device.h"
#include "kernels/harness/base/numbers.h"
#include "kernels/workloads/mixbench/reference.h"
#include "kernels/workloads/mixbench/variant.h"

namespace benchd::mixbench {
namespace {

constexpr std::string_view opencl_source =
#include "embedded/kernels/workloads/mixbench/opencl.cl.inc"
    ;

// How the tiles are dealt out; opencl.cl explains the names.
struct Shape {
  std::size_t vector_bytes;
  std::size_t group;
  std::size_t sharers;
  std::size_t tiles;
  std::size_t rounds;
  std::size_t unroll;
};

Shape choose_shape(const opencl::Device& device, Precision precision) {
  if (!device.is_cpu()) {
    return {.vector_bytes = 16,
            .group = std::min<std::size_t>(256, std::bit_floor(device.max_work_group_size())),
            .sharers = row_bytes / 16,
            .tiles = 2,
            .rounds = 4,
            .unroll = 16};
  }
  const std::size_t native_bytes =
      sizeof(float) * device.handle().getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>();
  constexpr std::size_t most_lanes = 16;
  const std::size_t widest_bytes = std::min<std::size_t>(64, most_lanes * element_bytes(precision));
  // Twelve chains fit in sixteen registers.
  return {.vector_bytes = std::clamp<std::size_t>(native_bytes, 16, widest_bytes),
          .group = 1,
          .sharers = 1,
          .tiles = 3,
          .rounds = 128,
          .unroll = 1};
}

cl::Program build_program(opencl::Device& device, Precision precision, const Shape& shape) {
  const std::map<Precision, std::string> scalars{{Precision::fp16, "half"},
                                                 {Precision::fp32, "float"},
                                                 {Precision::fp64, "double"},
                                                 {Precision::int32, "uint"}};
  const std::string& scalar = scalars.at(precision);
  const std::size_t word_lanes = shape.vector_bytes / sizeof(cl_uint);
  return device.build(
      opencl_source,
      {{"SCALAR", scalar},
       {"VECTOR", fmt::format("{}{}", scalar, shape.vector_bytes / element_bytes(precision))},
       {"WORDS", fmt::format("uint{}", word_lanes)},
       {"WORD_LANES", std::to_string(word_lanes)},
       {"IS_INTEGER", precision == Precision::int32 ? "1" : "0"},
       {"GROUP", std::to_string(shape.group)},
       {"SHARERS", std::to_string(shape.sharers)},
       {"TILES", std::to_string(shape.tiles)},
       {"ROUNDS", std::to_string(shape.rounds)},
       {"UNROLL", std::to_string(shape.unroll)}},
      "-w");
}

class OpenclMixer final : public Mixer {
 public:
  OpenclMixer(opencl::Device& device, const Contents& contents)
      : device_(device),
        addend_bits_(contents.precision == Precision::int32
                         ? integer_addend
                         : std::bit_cast<cl_uint>(static_cast<float>(real_addend))),
        shape_(choose_shape(device, contents.precision)),
        program_(build_program(device, contents.precision, shape_)),
        buffer_(device.allocate(contents.bytes)) {
    device.upload(buffer_, std::as_bytes(contents.pattern));
    for (std::size_t done = contents.pattern.size_bytes(); done < contents.bytes; done *= 2) {
      opencl::check(device.queue().enqueueCopyBuffer(buffer_, buffer_, 0, done,
                                                     std::min(done, contents.bytes - done)),
                    "filling the buffer");
    }
    device.finish("filling the buffer");
  }

  void aim(const Traversal& traversal) override {
    const cl_uint visits = traversal.tiles * traversal.passes;
    const std::size_t visits_per_group =
        shape_.group / shape_.sharers * shape_.tiles * shape_.rounds;
    groups_ = divide_up<std::size_t>(visits, visits_per_group);
    partials_ = device_.allocate(groups_ * sizeof(cl_uint));
    kernel_ = opencl::bind(program_, "mix_tiles", groups_ * shape_.group, shape_.group, buffer_,
                           traversal.tiles, visits, traversal.iterations, integer_multiplier,
                           addend_bits_, partials_);
  }

  void launch() override { device_.launch(kernel_); }

  std::vector<std::uint32_t> partial_checksums() override {
    return device_.download<std::uint32_t>(partials_, groups_);
  }
  harness::Region partials() override { return {partials_(), groups_ * sizeof(cl_uint)}; }

 private:
  opencl::Device& device_;
  cl_uint addend_bits_;
  Shape shape_;
  cl::Program program_;
  cl::Buffer buffer_;
  std::size_t groups_ = 0;
  cl::Buffer partials_;
  opencl::Kernel kernel_;
};

}  // namespace

Variants opencl_variants() {
  return {{{.name = "tuned", .description = "Several tiles a work-item, in vectors"},
           harness::Construct<OpenclMixer, opencl::Device>()}};
}

}  // namespace benchd::mixbench
