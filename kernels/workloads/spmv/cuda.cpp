#include <bit>

#include "kernels/backends/cuda/buffer.h"
#include "kernels/workloads/spmv/cuda_kernels.h"
#include "kernels/workloads/spmv/cuda_layouts.h"
#include "kernels/workloads/spmv/cuda_products.h"
#include "kernels/workloads/spmv/variant.h"

namespace benchd::spmv {
namespace {

// Is given the matrix on the device, with the vectors of a plain product. `tuned` has none.
using MakeProduct = std::function<CudaProduct(harness::PhaseTimer&, const Operands&)>;

class CudaEngine final : public Engine {
 public:
  CudaEngine(cuda::Device& device, const Setup& setup, const MakeProduct& make_product)
      : Engine(setup),
        row_start_(cuda::copy_of(device.phases(), setup.matrix.row_start.span())),
        column_(cuda::copy_of(device.phases(), setup.matrix.column.span())),
        values_(cuda::copy_of(device.phases(), setup.matrix.values.span())),
        group_sums_(device.phases(), most_pass_groups * sizeof(Sums<Complex<double>>)),
        pass_operands_{.type = setup.matrix.type,
                       .is_preconditioned = setup.task == Task::solve_preconditioned,
                       .length = setup.length(Slot::r),
                       .group_sums = group_sums_.get()} {
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
      const std::size_t bytes = std::max<std::size_t>(1, setup.bytes(static_cast<Slot>(slot)));
      pass_operands_.slots[slot] = slots_.emplace_back(device.phases(), bytes).get();
    }
    const Operands a = operands(Slot::x, Slot::v);
    if (make_product) {
      product_ = make_product(device.phases(), a);
    } else if (a.block_size > 1) {
      product_ = launch_vector_blocks;
    } else {
      CudaLayout layout = fastest_layout(device, setup, a);
      choice_ = std::move(layout.choice);
      product_ = std::move(layout.product);
    }
  }

  [[nodiscard]] std::optional<Choice> choice() const override { return choice_; }
  void multiply(Slot x, Slot y) override { product_(operands(x, y)); }
  void run_pass(Pass pass) override { launch_pass(pass, pass_operands_); }

 private:
  [[nodiscard]] const cuda::Memory& memory(Slot slot) const {
    return slots_[static_cast<std::size_t>(slot)];
  }
  [[nodiscard]] void* memory_of(Slot slot) const override { return memory(slot).get(); }
  void upload(Slot slot, std::span<const std::byte> bytes) override { memory(slot).upload(bytes); }
  void download(Slot slot, std::span<std::byte> bytes) override { memory(slot).download(bytes); }

  [[nodiscard]] Operands operands(Slot x, Slot y) const {
    Operands a = setup().matrix.operands();
    a.row_start = static_cast<const Index*>(row_start_.get());
    a.column = static_cast<const Index*>(column_.get());
    a.values = values_.get();
    a.x = memory(x).get();
    a.y = memory(y).get();
    return a;
  }

  cuda::Memory row_start_;
  cuda::Memory column_;
  cuda::Memory values_;
  cuda::Memory group_sums_;
  std::vector<cuda::Memory> slots_;
  PassOperands pass_operands_;
  CudaProduct product_;
  std::optional<Choice> choice_;
};

Variant cuda_variant(harness::VariantInfo info, Storage storage, Order order, MakeProduct make,
                     std::function<void(int)> require = {}) {
  return {.info = std::move(info),
          .prepare =
              [make = std::move(make)](harness::Device& device, const Setup& setup) {
                return std::make_unique<CudaEngine>(dynamic_cast<cuda::Device&>(device), setup,
                                                    make);
              },
          .traits = {.storage = storage, .order = order, .require = std::move(require)}};
}

MakeProduct ready_made(CudaProduct product) {
  return [product = std::move(product)](auto&&... /*unused*/) { return product; };
}

void require_sizing(Sizing sizing, int block_size) {
  if (sizing == Sizing::power_of_two && !std::has_single_bit(static_cast<unsigned>(block_size))) {
    fail(ErrorKind::unsupported, "block size {} is not a power of two", block_size);
  }
  if (sizing == Sizing::fixed && std::ranges::count(fixed_block_sizes, block_size) == 0) {
    fail(ErrorKind::unsupported, "block size {} is not compiled in; jit takes any size",
         block_size);
  }
}

// Appends the kernel with each way of knowing the block size that it has.
void add_study_kernel(Variants& variants, BlockKernel kernel, Order order, const std::string& name,
                      const std::string& description) {
  const auto add = [&](Sizing sizing, const char* suffix, const char* remark) {
    const auto launch = [=](const Operands& a) { launch_study_kernel(kernel, sizing, a); };
    variants.push_back(cuda_variant({.name = name + suffix, .description = description + remark},
                                    Storage::blocks, order, ready_made(launch),
                                    std::bind_front(require_sizing, sizing)));
  };
  add(Sizing::run_time, "", "");
  if (kernel == BlockKernel::by_column) {
    add(Sizing::fast_division, "-fastdiv", "; dividing by a multiplication");
    add(Sizing::power_of_two, "-pow2", "; dividing by a shift");
  }
  add(Sizing::fixed, "-fixed", "; size fixed at compile time");
}

Variant cusparse_bsr_variant(std::string name, Order order) {
  const auto require = [](int block_size) {
    if (block_size == 1) {
      fail(ErrorKind::unsupported, "cuSPARSE has no blocks of size 1; use cusparse-csr");
    }
  };
  return cuda_variant(
      {.name = std::move(name),
       .description = fmt::format("cuSPARSE's bsrmv on {}-major blocks",
                                  order == Order::row_major ? "row" : "column"),
       .unavailable_reason = why_cusparse_is_missing()},
      Storage::blocks, order, [order](auto&&... /*unused*/) { return make_cusparse_bsr(order); },
      require);
}

}  // namespace

Variants cuda_variants() {
  constexpr Order by_rows = Order::row_major;
  constexpr Order by_columns = Order::column_major;
  Variants variants{
      cuda_variant({.name = "csr-scalar", .description = "CSR, a thread for each row"},
                   Storage::csr, by_rows, ready_made(launch_csr_scalar)),
      cuda_variant({.name = "csr-vector", .description = "CSR, a warp for each row"}, Storage::csr,
                   by_rows, ready_made(launch_csr_vector)),
      cuda_variant({.name = "cusparse-csr",
                    .description = "cuSPARSE's SpMV on CSR, preprocessed",
                    .unavailable_reason = why_cusparse_is_missing()},
                   Storage::csr, by_rows, make_cusparse_csr)};
  add_study_kernel(variants, BlockKernel::column_thread, by_columns, "bcsr-column-thread",
                   "Column-major blocks, a thread for each row");
  add_study_kernel(variants, BlockKernel::shared_x, by_columns, "bcsr-column-shared",
                   "Column-major blocks, a thread for each row, x in shared memory");
  add_study_kernel(variants, BlockKernel::by_column, by_columns, "bcsr-by-column",
                   "Column-major blocks, a warp for each block row");
  variants.push_back(
      cuda_variant({.name = "jit",
                    .description = "bcsr-by-column, compiled for the block size by NVRTC",
                    .unavailable_reason = why_nvrtc_is_missing()},
                   Storage::blocks, by_columns, make_jit_product));
  variants.push_back(cusparse_bsr_variant("cusparse-bsr-column", by_columns));
  variants.push_back(cusparse_bsr_variant("cusparse-bsr", by_rows));
  add_study_kernel(variants, BlockKernel::row_thread, by_rows, "bcsr-row-thread",
                   "Row-major blocks, a thread for each row");
  add_study_kernel(variants, BlockKernel::row_warp, by_rows, "bcsr-row-warp",
                   "Row-major blocks, a warp for each row");
  variants.push_back(
      cuda_variant({.name = "tuned",
                    .description = "Blocks in 16-byte strips, or CSR in tiles or panels",
                    .revision = 2},
                   Storage::whichever_is_faster, by_rows, {}));
  variants.back().traits.rearranges = true;
  for (Variant& variant : variants) {
    variant.traits.sums_in_any_order = variant.info.name.starts_with("cusparse");
  }
  return variants;
}

}  // namespace benchd::spmv
