#include <bit>

#include "kernels/backends/opencl/device.h"
#include "kernels/workloads/cache/variant.h"

namespace benchd::cache {
namespace {

constexpr std::string_view opencl_source =
#include "embedded/kernels/workloads/cache/opencl.cl.inc"
    ;

// Some drivers allow a work-group of 256 items at most, so each of them keeps more in flight.
constexpr std::size_t vectors_in_flight = 8192;
constexpr std::size_t most_loads_abreast = 16;

class OpenclProbe final : public Probe {
 public:
  OpenclProbe(opencl::Device& device, const Contents& contents)
      : device_(device), words_(device.allocate(contents.bytes)) {
    const std::size_t group =
        device.is_cpu() ? 1
                        : std::min<std::size_t>(1024, std::bit_floor(device.max_work_group_size()));
    const std::size_t abreast = std::min(most_loads_abreast, vectors_in_flight / group);
    reading_ = device.is_cpu()
                   ? reading_on_cpu(contents.bytes, contents.cpus)
                   : reading_on_gpu(contents.bytes, device.compute_units(), group * abreast);
    const cl::Program program =
        device.build(opencl_source,
                     {{"GROUP", std::to_string(group)},
                      {"ABREAST", std::to_string(abreast)},
                      {"QUALIFIER", reading_.skips_first_cache ? "volatile" : ""},
                      {"CHASE_STEP", std::to_string(chase_step)},
                      {"SHARED_VECTORS", std::to_string(contents.is_shared ? reading_.buffer : 0)}},
                     "-w");

    const cl::Buffer values = device.copy_of(contents.values);
    // A CPU's driver compiles a kernel anew for each size of work-group.
    device.launch(opencl::bind(
        program, "spread", contents.bytes / sizeof(cl_uint) / contents.stride,
        device.is_cpu() ? cl::NDRange(8) : cl::NullRange, words_, values,
        static_cast<cl_uint>(contents.values.size()), static_cast<cl_uint>(contents.stride)));
    device.finish("filling the buffer");

    outputs_ = contents.is_for_chase() ? 1 : reading_.readers * group;
    checksums_ = device.allocate(outputs_ * sizeof(cl_uint));
    const std::size_t copiers = contents.is_shared ? group : 1;
    kernel_ = contents.is_for_chase()
                  ? opencl::bind(program, "follow_links", copiers, copiers, 0U, 0U, 0U, words_,
                                 checksums_)
                  : opencl::bind(program, "read_windows", outputs_, group, words_, reading_.buffer,
                                 reading_.window, reading_.spacing, reading_.count, checksums_);
  }

  [[nodiscard]] const Reading& reading() const override { return reading_; }
  void read() override { device_.launch(kernel_); }
  void chase(const Chase& chase) override {
    cl_uint index = 0;
    for (const cl_uint argument : {chase.start, chase.loads, chase.checksum}) {
      opencl::check(kernel_.handle.setArg(index++, argument), "aiming the chase");
    }
    device_.launch(kernel_);
  }
  std::vector<std::uint32_t> checksums() override {
    return device_.download<std::uint32_t>(checksums_, outputs_);
  }
  harness::Region output() override { return {checksums_(), outputs_ * sizeof(cl_uint)}; }

 private:
  opencl::Device& device_;
  cl::Buffer words_;
  Reading reading_{};
  std::size_t outputs_ = 0;
  cl::Buffer checksums_;
  opencl::Kernel kernel_;
};

}  // namespace

Variants opencl_variants() {
  return {{{.name = "tuned", .description = "A work-group on each compute unit, in vectors"},
           harness::Construct<OpenclProbe, opencl::Device>()}};
}

}  // namespace benchd::cache
