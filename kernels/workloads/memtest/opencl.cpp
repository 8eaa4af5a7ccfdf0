#include <bit>

#include "kernels/backends/opencl/device.h"
#include "kernels/workloads/memtest/variant.h"

namespace benchd::memtest {
namespace {

constexpr std::string_view sweep_source =
#include "embedded/kernels/workloads/memtest/opencl.cl.inc"
    ;

class OpenclTester final : public Tester {
 public:
  OpenclTester(opencl::Device& device, const v1::WorkerDevice& /*description*/)
      : device_(device),
        lanes_(device.is_cpu() ? 4 : 2),
        pieces_(device.is_cpu() ? page_bytes / sizeof(cl_ulong4) : 2),
        group_(device.is_cpu()
                   ? 1
                   : std::bit_floor(std::min<std::size_t>(256, device.max_work_group_size()))),
        program_(device.build(sweep_source,
                              {{"LANES", std::to_string(lanes_)},
                               {"LANE_NUMBERS", lanes_ == 4 ? "0, 1, 2, 3" : "0, 1"},
                               {"PIECES", std::to_string(pieces_)},
                               {"STRIDE", std::to_string(group_)},
                               {"LISTED_WORDS", std::to_string(listed_words)}},
                              "-w")),
        tally_(device.allocate(sizeof(Tally))) {
    device.upload(tally_, std::vector<Tally>(1));
  }

  [[nodiscard]] bool is_in_host_memory() const override {
    cl_bool is_unified = CL_FALSE;
    device_.handle().getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &is_unified);
    return device_.is_cpu() || is_unified == CL_TRUE;
  }

  harness::Region allocate(std::size_t bytes) override {
    const cl::Buffer block = device_.allocate(bytes);
    // A driver may look for the memory only when it is used.
    device_.finish("allocating a buffer");
    return {blocks_.emplace_back(block)(), bytes};
  }

  void launch(const harness::Region& block, const Sweep& sweep) override {
    const Pattern& pattern = sweep.pattern;
    device_.launch(opencl::bind(program_, "sweep", sweep.words / lanes_ / pieces_, group_,
                                cl::Buffer(static_cast<cl_mem>(block.memory), true), tally_,
                                static_cast<cl_int>(sweep.action),
                                static_cast<cl_int>(pattern.shape), sweep.descends ? 1 : 0,
                                pattern.first, pattern.step, pattern.mask, sweep.first_index));
  }

  Tally take_tally() override {
    const Tally tally = device_.download<Tally>(tally_, 1).front();
    device_.upload(tally_, std::vector<Tally>(1));
    return tally;
  }

 private:
  opencl::Device& device_;
  std::size_t lanes_;
  std::size_t pieces_;
  std::size_t group_;
  cl::Program program_;
  cl::Buffer tally_;
  std::vector<cl::Buffer> blocks_;
};

}  // namespace

Variants opencl_variants() {
  return {{{.name = "tuned", .description = "Explicit vectors, shaped for the device"},
           harness::Construct<OpenclTester, opencl::Device>()}};
}

}  // namespace benchd::memtest
