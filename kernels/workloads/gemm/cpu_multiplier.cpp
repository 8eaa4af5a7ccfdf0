#include "kernels/workloads/gemm/cpu_multiplier.h"

namespace benchd::gemm {
namespace {

class CpuMultiplier final : public Multiplier {
 public:
  CpuMultiplier(cpu::Device& device, const Problem& problem, const CpuBinder& bind)
      : a_(problem.a_bytes()),
        b_(problem.b_bytes()),
        c_(c_offset + problem.c_bytes()),
        routine_(bind(device, problem, {a_.data(), b_.data(), c_.data() + c_offset})) {}

  void write_a(const Writer& write) override { write(a_.span()); }
  void write_b(const Writer& write) override { write(b_.span()); }
  void read_c(const Reader& read) override { read(c_.span().subspan(c_offset)); }
  [[nodiscard]] harness::Region c() const override {
    return {c_.data() + c_offset, c_.size() - c_offset};
  }
  [[nodiscard]] const Routine& routine() const override { return routine_; }

 private:
  // Buffers begin on a page, and x86 holds a load back behind a store to the same place in another.
  static constexpr std::size_t c_offset = 2048;

  cpu::Buffer<std::byte> a_;
  cpu::Buffer<std::byte> b_;
  cpu::Buffer<std::byte> c_;
  Routine routine_;
};

}  // namespace

std::function<Prepare> on_cpu(CpuBinder bind) {
  return [bind = std::move(bind)](harness::Device& device, const Problem& problem) {
    return std::make_unique<CpuMultiplier>(dynamic_cast<cpu::Device&>(device), problem, bind);
  };
}

}  // namespace benchd::gemm
