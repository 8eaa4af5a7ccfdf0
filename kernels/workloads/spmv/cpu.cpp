#include <algorithm>
#include <array>

#include "kernels/workloads/spmv/cpu_kernels.h"
#include "kernels/workloads/spmv/variant.h"

namespace benchd::spmv {
namespace {

// Sums are taken over fixed stretches, so that they are the same for any number of threads.
template <Pass pass, typename T>
void run_pass_on_threads(const Recurrence<T> vectors, std::size_t length) {
  constexpr std::size_t stretch = 1024;
  constexpr std::size_t lanes = 4;
  const Coefficients<T> coefficients = *vectors.coefficients;
  std::vector<Sums<T>> stretch_sums(divide_up(length, stretch));
#pragma omp parallel for schedule(static) \
    firstprivate(vectors, coefficients) if (length > 8 * stretch)
  for (std::size_t k = 0; k < stretch_sums.size(); ++k) {
    const std::size_t end = std::min(length, (k + 1) * stretch);
    std::array<Sums<T>, lanes> sums{};
    std::size_t i = k * stretch;
    for (; i + lanes <= end; i += lanes) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        sums[lane] += vectors.template apply<pass>(coefficients, i + lane);
      }
    }
    for (; i < end; ++i) {
      sums[0] += vectors.template apply<pass>(coefficients, i);
    }
    for (const Sums<T>& lane : sums) {
      stretch_sums[k] += lane;
    }
  }
  Sums<T> total{};
  for (const Sums<T>& sums : stretch_sums) {
    total += sums;
  }
  vectors.template conclude<pass>(total);
}

class CpuEngine final : public Engine {
 public:
  using Product = std::function<void(const Operands&)>;

  CpuEngine(const Setup& setup, Product product) : Engine(setup), product_(std::move(product)) {
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
      slots_[slot] = cpu::Buffer<std::byte>(setup.bytes(static_cast<Slot>(slot)));
    }
  }

  void multiply(Slot x, Slot y) override {
    Operands operands = setup().matrix.operands();
    operands.x = address(x);
    operands.y = address(y);
    product_(operands);
  }

  void run_pass(Pass pass) override {
    with_scalar(setup().matrix.type, [&]<typename T>(T /*zero*/) {
      const auto vectors = make_recurrence<T>(setup().task == Task::solve_preconditioned,
                                              [&](Slot slot) -> void* { return address(slot); });
      with_pass(pass, [&]<Pass known>(PassConstant<known> /*pass*/) {
        run_pass_on_threads<known>(vectors, setup().length(Slot::r));
      });
    });
  }

 private:
  [[nodiscard]] std::byte* address(Slot slot) const {
    return slots_[static_cast<std::size_t>(slot)].data();
  }
  [[nodiscard]] void* memory_of(Slot slot) const override { return address(slot); }
  void upload(Slot slot, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, address(slot));
  }
  void download(Slot slot, std::span<std::byte> bytes) override {
    std::copy_n(address(slot), bytes.size(), bytes.begin());
  }

  Product product_;
  std::array<cpu::Buffer<std::byte>, slot_count> slots_;
};

Variant cpu_variant(harness::VariantInfo info, Storage storage, void (*product)(const Operands&)) {
  return {.info = std::move(info),
          .prepare =
              [product](harness::Device& /*device*/, const Setup& setup) {
                return std::make_unique<CpuEngine>(setup, product);
              },
          .traits = {.storage = storage, .order = Order::column_major}};
}

std::unique_ptr<Engine> prepare_tuned_cpu(harness::Device& /*device*/, const Setup& setup) {
  if (setup.matrix.format.block_size > 1) {
    return std::make_unique<CpuEngine>(setup, vector_block_product);
  }
  Tiling tiling = make_tiles(setup.matrix.row_start.span());
  std::vector<std::byte> piece_sums(tiling.tiles.size() * setup.matrix.type.bytes());
  return std::make_unique<CpuEngine>(
      setup,
      [tiling = std::move(tiling), piece_sums = std::move(piece_sums)](const Operands& a) mutable {
        tiled_product(a, {.tiles = tiling.tiles.data(),
                          .tile_count = static_cast<Index>(tiling.tiles.size()),
                          .long_rows = tiling.long_rows.data(),
                          .long_row_count = static_cast<Index>(tiling.long_rows.size()),
                          .piece_sums = piece_sums.data()});
      });
}

}  // namespace

Variants cpu_variants() {
  return {
      cpu_variant({.name = "csr-serial", .description = "CSR on one thread: the baseline"},
                  Storage::csr, serial_csr_product),
      cpu_variant({.name = "csr", .description = "CSR, with as many rows for each thread"},
                  Storage::csr, csr_product),
      cpu_variant({.name = "eigen", .description = "Eigen's row-major product, with OpenMP"},
                  Storage::csr, eigen_product),
      cpu_variant({.name = "bcsr", .description = "Column-major blocks in plain loops"},
                  Storage::blocks, bcsr_product),
      {.info = {.name = "tuned", .description = "Blocks in vectors, or CSR in balanced tiles"},
       .prepare = prepare_tuned_cpu,
       .traits = {.storage = Storage::whichever_is_faster, .order = Order::column_major}},
  };
}

}  // namespace benchd::spmv
