#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/backends/cpu/device.h"
#include "kernels/backends/cpu/matrix_units.h"
#include "kernels/workloads/burn/cpu_kernels.h"
#include "kernels/workloads/burn/reference.h"
#include "kernels/workloads/burn/variant.h"

namespace benchd::burn {
namespace {

Mark launch_on_core(const Trial& trial, Bench& bench) {
  auto* multiply = multiply_on_cpu;
#ifdef __x86_64__
  std::optional<cpu::AmxTiles> tiles;
  if (trial.unit >= Unit::matrix_fp64) {
    tiles.emplace();
  }
  if (tiles || trial.unit == Unit::bf16) {
    multiply = multiply_on_x86;
  }
#endif
  const std::span sums(bench.sums, (trial.unit == Unit::fp64 ? 2 : 1) * a_rows * b_rows);
  Mark mark{.core = static_cast<std::uint32_t>(sched_getcpu())};
  for (std::uint32_t repetition = 0; repetition < trial.repetitions; ++repetition) {
    multiply(trial.unit, bench);
    BURN_TAP(trial.unit, omp_get_thread_num(), repetition, sums[0]);
    mark.fingerprint += fingerprint_on_cpu(sums);
  }
  return mark;
}

class CpuBurner final : public Burner {
 public:
  CpuBurner(cpu::Device& device, const v1::WorkerDevice& /*description*/)
      : device_(device), benches_(device.threads()) {}

  [[nodiscard]] std::vector<Unit> units() const override {
    std::vector units{Unit::int32, Unit::special, Unit::fp64};
    if (cpu::has_dot_products(MatrixFormat::bf16)) {
      units.push_back(Unit::bf16);
    }
    for (const MatrixFormat format : {MatrixFormat::int8, MatrixFormat::bf16}) {
      if (cpu::has_amx(format)) {
        units.push_back(matrix_unit(format));
      }
    }
    units.push_back(Unit::fp32);
    return units;
  }

  [[nodiscard]] std::size_t cores() const override { return device_.host().physical_cores; }

  // The threads do not wait for each other between launches.
  void start(std::span<const Trial> trials) override {
    for (const Trial& trial : trials) {
      const std::vector<std::byte> operands =
          with_b_side_by_side(trial.operands, trial.unit == Unit::fp64 ? 8 : 4);
      Outcome& outcome = outcomes_.emplace_back();
      outcome.marks.resize(trial.launches * benches_.size(), {~std::uint64_t{0}, unknown_core});
      outcome.seconds = device_.time([&] {
#pragma omp parallel
        {
          const std::size_t thread = omp_get_thread_num();
          std::copy_n(operands.begin(), sizeof(Bench::a), benches_[thread].a);
          std::copy_n(&operands[sizeof(Bench::a)], sizeof(Bench::b), benches_[thread].b);
          for (std::size_t launch = 0; launch < trial.launches; ++launch) {
            outcome.marks[launch * benches_.size() + thread] =
                launch_on_core(trial, benches_[thread]);
          }
        }
      });
    }
  }

  std::vector<Outcome> finish() override { return std::exchange(outcomes_, {}); }

 private:
  cpu::Device& device_;
  cpu::Buffer<Bench> benches_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

Variants cpu_variants() {
  return {{{.name = "tuned", .description = "Explicit vectors, and AMX where there is any"},
           harness::Construct<CpuBurner, cpu::Device>()}};
}

}  // namespace benchd::burn
