#include <algorithm>
#include <cstring>

#include "kernels/backends/cpu/device.h"
#include "kernels/backends/cpu/share_out.h"
#include "kernels/harness/base/numbers.h"
#include "kernels/workloads/bem/cpu_kernels.h"
#include "kernels/workloads/bem/variant.h"

namespace benchd::bem {
namespace {

// Vector loads that straddle cache lines cost double.
cpu::Buffer<std::byte> aligned_copy(const Bytes& bytes) {
  cpu::Buffer<std::byte> buffer(bytes.size());
  std::ranges::copy(bytes, buffer.data());
  return buffer;
}

using cpu::share_out;

class CpuComputation : public Computation {
 public:
  CpuComputation(CpuKernels chosen, std::size_t bytes) : kernels(chosen), output(bytes) {}

  void download(std::size_t offset, std::span<std::byte> bytes) override {
    std::memcpy(bytes.data(), output.data() + offset, bytes.size());
  }
  [[nodiscard]] harness::Region region() const override { return {output.data(), output.size()}; }

 protected:
  void clear() const {
    constexpr std::size_t piece = std::size_t{4} << 20;
    share_out(static_cast<int>(divide_up(output.size(), piece)), [&](std::size_t i) {
      std::memset(output.data() + i * piece, 0, std::min(piece, output.size() - i * piece));
    });
  }

  CpuKernels kernels;
  cpu::Buffer<std::byte> output;
};

class CpuMatrix final : public CpuComputation {
 public:
  CpuMatrix(CpuKernels chosen, PackedMatrix packed, bool is_symmetric)
      : CpuComputation(chosen, packed.output_bytes),
        packed_(std::move(packed)),
        trials_(aligned_copy(std::exchange(packed_.trials, {}))),
        is_symmetric_(is_symmetric) {}

  void launch() override {
    MatrixArguments a = packed_.sizes;
    a.tests = packed_.tests.data();
    a.trials = trials_.data();
    a.unknowns = packed_.unknowns.data();
    a.pairs = packed_.pairs.data();
    a.pair_index = packed_.pair_index.data();
    a.rule = packed_.rule.data();
    a.matrix = output.data();
    const double k = packed_.wavenumber;

    clear();
    for (const std::vector<int>& chunks : packed_.rounds) {
      share_out(static_cast<int>(chunks.size()), [&](int i) { kernels.regular(a, k, chunks[i]); });
    }
    if (is_symmetric_) {
      share_out(a.side / side_multiple, [&](int band) { kernels.mirror(a, band); });
    }
    // Neighbouring vectors add to the same entries, so a thread takes a run of them.
    constexpr int run = 16;
    const int vectors = a.pair_count / kernels.lane_count;
    share_out(divide_up(vectors, run), [&](int i) {
      for (int vector = i * run; vector < std::min(vectors, (i + 1) * run); ++vector) {
        kernels.singular(a, k, vector);
      }
    });
  }

 private:
  PackedMatrix packed_;
  cpu::Buffer<std::byte> trials_;
  bool is_symmetric_;
};

class CpuPotential final : public CpuComputation {
 public:
  CpuPotential(CpuKernels chosen, PackedPotential packed)
      : CpuComputation(chosen, packed.output_bytes), packed_(std::move(packed)) {}

  void launch() override {
    PotentialArguments a = packed_.sizes;
    a.sources = packed_.sources.data();
    a.densities = packed_.densities.data();
    a.points = packed_.points.data();
    a.field = output.data();
    clear();
    share_out(packed_.items, [&](int item) { kernels.potential(a, packed_.wavenumber, item); });
  }

 private:
  PackedPotential packed_;
};

class CpuEngine final : public Engine {
 public:
  CpuEngine(const cpu::Device& device, const Setup& setup)
      : kernels_(cpu_kernels(setup.op, setup.is_fp64)), op_(setup.op), threads_(device.threads()) {}

  [[nodiscard]] Tiling tiling() const override { return {kernels_.lane_count, threads_}; }
  std::unique_ptr<Computation> load(PackedMatrix packed) override {
    return std::make_unique<CpuMatrix>(kernels_, std::move(packed), op_.is_symmetric());
  }
  std::unique_ptr<Computation> load(PackedPotential packed) override {
    return std::make_unique<CpuPotential>(kernels_, std::move(packed));
  }

 private:
  CpuKernels kernels_;
  Operator op_;
  int threads_;
};

}  // namespace

Variants cpu_variants() { return tuned_variant<CpuEngine, cpu::Device>(); }

}  // namespace benchd::bem
