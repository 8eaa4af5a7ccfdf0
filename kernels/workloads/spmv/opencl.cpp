#include <array>
#include <bit>
#include <numeric>

#include "kernels/backends/opencl/device.h"
#include "kernels/workloads/spmv/variant.h"

namespace benchd::spmv {
namespace {

constexpr std::string_view scalar_source =
#include "embedded/kernels/workloads/spmv/opencl_scalar.cl.inc"
    ;
constexpr std::string_view products_source =
#include "embedded/kernels/workloads/spmv/opencl_products.cl.inc"
    ;
constexpr std::string_view solver_source =
#include "embedded/kernels/workloads/spmv/opencl_solver.cl.inc"
    ;

enum class OpenclKernel : std::uint8_t { by_item, csr_vector, tuned };

class OpenclEngine final : public Engine {
 public:
  OpenclEngine(opencl::Device& device, const Setup& setup, OpenclKernel kernel)
      : Engine(setup), device_(device) {
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
      slots_[slot] = device.allocate(setup.bytes(static_cast<Slot>(slot)));
    }
    if (kernel != OpenclKernel::tuned) {
      bind_plain(kernel);
    } else if (setup.matrix.format.block_size > 1) {
      bind_blocks();
    } else {
      bind_tiles();
      try_csr_vector();
    }
    if (setup.task != Task::multiply) {
      bind_solver();
    }
  }

  void multiply(Slot x, Slot y) override { launch_product(x, y); }
  [[nodiscard]] std::optional<Choice> choice() const override { return choice_; }

  void run_pass(Pass pass) override {
    const auto launch = [&](opencl::Kernel& kernel) {
      opencl::check(kernel.handle.setArg(0, static_cast<cl_int>(pass)), "choosing a pass");
      device_.launch(kernel);
    };
    launch(apply_pass_);
    if (has_sums(pass)) {
      launch(conclude_pass_);
    }
  }

 private:
  [[nodiscard]] const cl::Buffer& buffer(Slot slot) const {
    return slots_[static_cast<std::size_t>(slot)];
  }
  [[nodiscard]] void* memory_of(Slot slot) const override { return buffer(slot).get(); }
  void upload(Slot slot, std::span<const std::byte> bytes) override {
    device_.upload(buffer(slot), bytes);
  }
  void download(Slot slot, std::span<std::byte> bytes) override {
    device_.download(buffer(slot), bytes);
  }

  [[nodiscard]] std::size_t fitting_group(std::size_t wanted) const {
    return std::min(wanted, std::bit_floor(device_.max_work_group_size()));
  }

  cl::Program build(std::string_view source, std::size_t group, opencl::Definitions definitions) {
    const ScalarType type = setup().matrix.type;
    definitions.insert({{"GROUP", std::to_string(group)},
                        {"REAL", type.is_fp64 ? "double" : "float"},
                        {"IS_CPU", device_.is_cpu() ? "1" : "0"},
                        {"IS_FP64", type.is_fp64 ? "1" : "0"},
                        {"IS_COMPLEX", type.is_complex ? "1" : "0"}});
    return device_.build(fmt::format("{}{}", scalar_source, source), definitions, "-w");
  }

  cl::Program build_products(std::size_t group, int width = 1) {
    return build(
        products_source, group,
        {{"BLOCK", std::to_string(setup().matrix.format.block_size)},
         {"WIDTH", std::to_string(width)},
         {"BLOCKS_AT_ONCE", std::to_string(blocks_in_flight(width * setup().matrix.type.bytes()))},
         {"TILE", std::to_string(tile_size)}});
  }

  template <typename... Arguments>
  void add_kernel(const cl::Program& program, const std::string& name, std::size_t groups,
                  std::size_t group, const Arguments&... arguments) {
    product_.push_back(opencl::bind(program, name, groups * group, group, buffer(Slot::x),
                                    buffer(Slot::v), setup().matrix.operands().block_rows,
                                    row_start_, column_, values_, arguments...));
  }

  void bind_plain(OpenclKernel kernel) {
    constexpr std::size_t row_items = 32;
    const bool by_item = kernel == OpenclKernel::by_item;
    const std::size_t group = fitting_group(128);
    const std::size_t items = setup().matrix.padded_rows() * (by_item ? 1 : row_items);
    add_kernel(build_products(group), by_item ? "by_item" : "csr_vector", divide_up(items, group),
               group);
  }

  void bind_blocks() {
    const Operands a = setup().matrix.operands();
    const std::size_t block_rows = a.block_rows;
    if (device_.is_cpu()) {
      constexpr std::size_t group = 64;
      const int width = std::gcd(a.block_size, 16);
      add_kernel(build_products(group, width), "cpu_blocks", divide_up(block_rows, group), group);
      return;
    }
    const std::size_t group = fitting_group(256);
    const BlockSplit split(a.type, a.block_size, static_cast<int>(group));
    add_kernel(build_products(group, split.width), "gpu_blocks",
               divide_up<std::size_t>(block_rows, split.block_rows_per_group), group);
  }

  void bind_tiles() {
    const Tiling tiling = make_tiles(setup().matrix.row_start.span());
    tiles_ = device_.copy_of(std::span(tiling.tiles));
    long_rows_ = device_.copy_of(std::span(tiling.long_rows));
    piece_sums_ = device_.allocate(tiling.tiles.size() * setup().matrix.type.bytes());
    const std::size_t group = device_.is_cpu() ? 1 : fitting_group(128);
    const cl::Program program = build_products(group);
    add_kernel(program, device_.is_cpu() ? "cpu_tiles" : "gpu_tiles", tiling.tiles.size(), group,
               tiles_, piece_sums_);
    if (!tiling.long_rows.empty()) {
      add_kernel(program, "join_pieces", tiling.long_rows.size(), group, long_rows_, piece_sums_);
    }
  }

  void launch_product(Slot x, Slot y) {
    for (opencl::Kernel& kernel : product_) {
      opencl::check(kernel.handle.setArg(0, buffer(x)), "choosing x");
      opencl::check(kernel.handle.setArg(1, buffer(y)), "choosing y");
      device_.launch(kernel);
    }
  }

  // On a GPU it beats tiles if the rows are long and even.
  void try_csr_vector() {
    const Shape& shape = setup().matrix.shape;
    if (device_.is_cpu() || shape.entries < 16 * shape.rows) {
      return;
    }
    const auto product = [&] { launch_product(Slot::x, Slot::v); };
    std::vector<opencl::Kernel> tiles = std::exchange(product_, {});
    bind_plain(OpenclKernel::csr_vector);
    Trial trial(device_, setup());
    trial.is_fastest(product);
    product_.swap(tiles);
    if (!trial.is_fastest(product)) {
      product_.swap(tiles);
      choice_ = {"a warp a row"};
    }
  }

  void bind_solver() {
    constexpr std::size_t most_groups = 1024;
    const bool is_preconditioned = setup().task == Task::solve_preconditioned;
    const std::size_t length = setup().length(Slot::r);
    const std::size_t group = device_.is_cpu() ? 1 : fitting_group(256);
    const std::size_t groups =
        std::min(most_groups, divide_up<std::size_t>(length, device_.is_cpu() ? 1024 : group));
    const cl::Program program =
        build(solver_source, group, {{"IS_PRECONDITIONED", is_preconditioned ? "1" : "0"}});
    group_sums_ = device_.allocate(3 * groups * setup().matrix.type.bytes());
    apply_pass_ = opencl::bind(program, "apply_pass", groups * group, group, cl_int{},
                               static_cast<cl_int>(length), group_sums_, buffer(Slot::coefficients),
                               buffer(Slot::x), buffer(Slot::v), buffer(Slot::b), buffer(Slot::r),
                               buffer(Slot::p), buffer(Slot::t), buffer(Slot::diagonal),
                               buffer(is_preconditioned ? Slot::p_hat : Slot::p),
                               buffer(is_preconditioned ? Slot::r_hat : Slot::r));
    conclude_pass_ =
        opencl::bind(program, "conclude_pass", group, group, cl_int{}, static_cast<cl_int>(groups),
                     group_sums_, buffer(Slot::coefficients));
  }

  opencl::Device& device_;
  cl::Buffer row_start_ = device_.copy_of(setup().matrix.row_start.span());
  cl::Buffer column_ = device_.copy_of(setup().matrix.column.span());
  cl::Buffer values_ = device_.copy_of(setup().matrix.values.span());
  std::array<cl::Buffer, slot_count> slots_;
  cl::Buffer tiles_;
  cl::Buffer long_rows_;
  cl::Buffer piece_sums_;
  cl::Buffer group_sums_;
  std::vector<opencl::Kernel> product_;
  std::optional<Choice> choice_;
  opencl::Kernel apply_pass_;
  opencl::Kernel conclude_pass_;
};

Variant opencl_variant(harness::VariantInfo info, Storage storage, OpenclKernel kernel) {
  const auto prepare = [kernel](harness::Device& device, const Setup& setup) {
    return std::make_unique<OpenclEngine>(dynamic_cast<opencl::Device&>(device), setup, kernel);
  };
  const auto order_on = [kernel](harness::Device& device) {
    const bool is_gpu = !dynamic_cast<opencl::Device&>(device).is_cpu();
    return kernel == OpenclKernel::tuned && is_gpu ? Order::row_major : Order::column_major;
  };
  return {std::move(info), prepare, {.storage = storage, .order_on = order_on}};
}

}  // namespace

Variants opencl_variants() {
  return {opencl_variant({.name = "csr-scalar", .description = "CSR, a work-item for each row"},
                         Storage::csr, OpenclKernel::by_item),
          opencl_variant({.name = "csr-vector", .description = "CSR, 32 work-items for each row"},
                         Storage::csr, OpenclKernel::csr_vector),
          opencl_variant(
              {.name = "bcsr",
               .description = "Column-major blocks, a work-item for each row, built for the size"},
              Storage::blocks, OpenclKernel::by_item),
          opencl_variant({.name = "tuned",
                          .description = "Blocks in vectors, or CSR in balanced tiles",
                          .revision = 3},
                         Storage::whichever_is_faster, OpenclKernel::tuned)};
}

}  // namespace benchd::spmv
