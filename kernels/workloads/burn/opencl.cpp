#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "benchd/v1/worker.pb.h"
#include "kernels/backends/opencl/device.h"
#include "kernels/harness/measure/checker.h"
#include "kernels/workloads/burn/reference.h"
#include "kernels/workloads/burn/variant.h"

namespace benchd::burn {
namespace {

constexpr std::string_view burn_source =
#ifdef BURN_OPENCL_TAP
    BURN_OPENCL_TAP
#endif
#include "embedded/kernels/workloads/burn/opencl.cl.inc"
    ;

class OpenclBurner final : public Burner {
 public:
  OpenclBurner(opencl::Device& device, const v1::WorkerDevice& description)
      : device_(device),
        checker_(device.own_checker()),
        group_(device.is_cpu()
                   ? 1
                   : std::bit_floor(std::min<std::size_t>(128, device.max_work_group_size()))),
        groups_(device.compute_units() * (device.is_cpu() ? 1 : 4)),
        marks_(device.allocate(most_launches * groups_ * sizeof(Mark))),
        link_(device.queue().getInfo<CL_QUEUE_CONTEXT>(), device.handle()),
        echoed_(device.allocate(echo_bytes)) {
    for (cl::Buffer& buffer : operands_) {
      buffer = device.allocate(operand_bytes);
    }
    const auto add_unit = [&](Unit unit, const char* number, const char* kind) {
      const UnitInfo& info = describe_unit(unit);
      if (std::ranges::count(description.backend().precisions(), info.precision) > 0) {
        units_.push_back(unit);
        programs_[unit] = device.build(burn_source,
                                       {{"NUMBER", number},
                                        {kind, "1"},
                                        {"PASSES", std::to_string(info.passes)},
                                        {"GROUP", std::to_string(group_)}},
                                       "-w");
      }
    };
    add_unit(Unit::int32, "uint", "IS_INT32");
    add_unit(Unit::special, "float", "IS_SPECIAL");
    add_unit(Unit::fp64, "double", "IS_FP64");
    add_unit(Unit::fp16, "half", "IS_FP16");
    add_unit(Unit::fp32, "float", "IS_FP32");
    device.finish();
  }

  [[nodiscard]] std::vector<Unit> units() const override { return units_; }
  [[nodiscard]] std::size_t cores() const override { return 0; }

  void start(std::span<const Trial> trials) override {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      device_.upload(
          operands_.at(i),
          with_b_side_by_side(trials[i].operands, describe_unit(trials[i].unit).element_bytes));
    }
    checker_->poison({marks_(), most_launches * groups_ * sizeof(Mark)});
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const Trial& trial = trials[i];
      checker_->launch_timed([&] {
        for (std::size_t launch = 0; launch < trial.launches; ++launch) {
          device_.launch(opencl::bind(programs_.at(trial.unit), "burn", groups_ * group_, group_,
                                      operands_.at(i), trial.repetitions, 0U, marks_,
                                      static_cast<cl_uint>(launches_++ * groups_)));
        }
      });
      ends_.push_back(launches_ * groups_);
    }
    opencl::check(device_.queue().flush(), "launching a kernel");
  }

  std::span<const std::byte> echo(std::span<const std::byte> data) override {
    received_.resize(echo_bytes);
    opencl::check(link_.enqueueWriteBuffer(echoed_, CL_TRUE, 0, echo_bytes, data.data()),
                  "copying to the device");
    opencl::check(link_.enqueueReadBuffer(echoed_, CL_TRUE, 0, echo_bytes, received_.data()),
                  "copying from the device");
    return received_;
  }

  std::vector<Outcome> finish() override {
    const std::vector<double> times_s = checker_->take_times_s();
    const auto marks = device_.download<Mark>(marks_, std::exchange(launches_, 0) * groups_);
    std::vector<Outcome> outcomes;
    std::size_t begin = 0;
    for (const std::size_t end : std::exchange(ends_, {})) {
      outcomes.push_back({{marks.data() + begin, marks.data() + end}, times_s.at(outcomes.size())});
      begin = end;
    }
    return outcomes;
  }

 private:
  opencl::Device& device_;
  // It times launches without waiting for them.
  std::shared_ptr<harness::Checker> checker_;
  std::size_t group_;
  std::size_t groups_;
  std::vector<Unit> units_;
  std::map<Unit, cl::Program> programs_;
  std::array<cl::Buffer, most_trials> operands_;
  cl::Buffer marks_;
  cl::CommandQueue link_;
  cl::Buffer echoed_;
  std::vector<std::byte> received_;
  // Those that have been started, and where each trial's marks end.
  std::size_t launches_ = 0;
  std::vector<std::size_t> ends_;
};

}  // namespace

Variants opencl_variants() {
  return {{{.name = "tuned", .description = "The vector units; it cannot tell which core is wrong"},
           harness::Construct<OpenclBurner, opencl::Device>()}};
}

}  // namespace benchd::burn
