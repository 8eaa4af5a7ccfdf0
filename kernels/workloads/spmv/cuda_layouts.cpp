#include "kernels/workloads/spmv/cuda_layouts.h"

#include "kernels/workloads/spmv/cuda_kernels.h"
#include "kernels/workloads/spmv/layouts.h"

namespace benchd::spmv {
namespace {

// A layout's arrays, which live as long as any copy of this.
class GpuArrays {
 public:
  explicit GpuArrays(cuda::Device& device) : phases_(&device.phases()) {}

  template <typename T>
  const T* upload(std::span<T> values) {
    uploaded_bytes_ += values.size_bytes();
    return static_cast<const T*>(memory_->emplace_back(cuda::copy_of(*phases_, values)).get());
  }

  void* zeros(std::size_t bytes) {
    memory_->emplace_back(*phases_, std::max<std::size_t>(1, bytes)).fill_with_zeros();
    return memory_->back().get();
  }

  TileOperands upload_tiles(const Tiling& tiling, ScalarType type) {
    return {
        .tiles = upload(std::span(tiling.tiles)),
        .tile_count = static_cast<Index>(tiling.tiles.size()),
        .long_rows = upload(std::span(tiling.long_rows)),
        .long_row_count = static_cast<Index>(tiling.long_rows.size()),
        .piece_sums = zeros(tiling.tiles.size() * type.bytes()),
        .pieces_done = static_cast<unsigned*>(zeros(tiling.long_rows.size() * sizeof(unsigned)))};
  }

  [[nodiscard]] std::size_t uploaded_bytes() const { return uploaded_bytes_; }

 private:
  harness::PhaseTimer* phases_;
  std::shared_ptr<std::vector<cuda::Memory>> memory_ =
      std::make_shared<std::vector<cuda::Memory>>();
  std::size_t uploaded_bytes_ = 0;
};

// For the best layout so far and the next, with plenty left for a soak.
bool has_room_for_layouts(const Packed& matrix) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  cuda::check(cudaMemGetInfo(&free_bytes, &total_bytes), "asking for the free memory");
  const Shape& shape = matrix.shape;
  return shape.entries <= most_rearranged_entries &&
         free_bytes > 4 * (matrix_bytes(shape, matrix.type, 1, shape.entries) +
                           (shape.rows + shape.columns) * matrix.type.bytes());
}

}  // namespace

CudaLayout tile_layout(cuda::Device& device, const Packed& matrix) {
  GpuArrays arrays(device);
  const TileOperands tiles = arrays.upload_tiles(make_tiles(matrix.row_start.span()), matrix.type);
  return {{"balanced tiles"}, [arrays, tiles](const Operands& a) { launch_tiles(a, tiles); }};
}

CudaLayout narrow_layout(cuda::Device& device, const Packed& matrix) {
  const Tiling tiling = make_tiles(matrix.row_start.span());
  const NarrowTiles made = make_narrow_tiles(matrix, tiling);
  GpuArrays arrays(device);
  const TileOperands tiles = arrays.upload_tiles(tiling, matrix.type);
  const NarrowOperands narrow{.windows = arrays.upload(std::span(made.windows)),
                              .codes = arrays.upload(std::span(made.codes)),
                              .far_columns = arrays.upload(std::span(made.far_columns)),
                              .starts = arrays.upload(std::span(made.starts)),
                              .values = arrays.upload(made.values.span())};
  return {{"narrow tiles", arrays.uploaded_bytes()},
          [arrays, tiles, narrow](const Operands& a) { launch_narrow_tiles(a, tiles, narrow); }};
}

CudaLayout panel_layout(cuda::Device& device, const Packed& matrix, std::size_t cuts,
                        std::size_t most_slots) {
  const cudaDeviceProp& gpu = device.properties();
  allow_panels(matrix.type, gpu.sharedMemPerBlockOptin);
  const Panels made =
      make_panels(matrix,
                  {.multiprocessors = static_cast<std::size_t>(gpu.multiProcessorCount),
                   .slots = std::min(most_slots, gpu.sharedMemPerBlockOptin / matrix.type.bytes())},
                  cuts);
  GpuArrays arrays(device);
  const PanelOperands panels{.panels = arrays.upload(std::span(made.panels)),
                             .panel_count = static_cast<Index>(made.panels.size()),
                             .most_slots = static_cast<Index>(made.most_slots),
                             .merges = arrays.upload(std::span(made.merges)),
                             .merge_count = static_cast<Index>(made.merges.size()),
                             .codes = arrays.upload(made.codes.span()),
                             .bases = arrays.upload(made.bases.span()),
                             .values = arrays.upload(made.values.span()),
                             .starts = arrays.upload(std::span(made.starts)),
                             .partial_sums = arrays.zeros(made.partial_sums * matrix.type.bytes())};
  return {{"sorted panels", arrays.uploaded_bytes()},
          [arrays, panels](const Operands& a) { launch_panels(a, panels); }};
}

CudaLayout fastest_layout(cuda::Device& device, const Setup& setup, const Operands& a) {
  const Packed& matrix = setup.matrix;
  const Shape& shape = matrix.shape;
  Trial trial(device, setup);
  CudaLayout best;
  const auto enter = [&](CudaLayout layout) {
    if (trial.is_fastest([&] { layout.product(a); })) {
      best = std::move(layout);
    }
  };
  enter({{"a warp a row"}, launch_csr_vector});
  enter(tile_layout(device, matrix));
  if (!has_room_for_layouts(matrix)) {
    return best;
  }
  // Half-empty tiles would cost more than narrow columns save.
  if (make_tiles(matrix.row_start.span()).tiles.size() * tile_size < shape.entries * 4 / 3) {
    enter(narrow_layout(device, matrix));
  }
  enter(panel_layout(device, matrix, 1));
  // So many that there is a partial sum for every hundred entries.
  const std::size_t cuts = std::min<std::size_t>(shape.entries / shape.rows / 100,
                                                 device.properties().multiProcessorCount);
  if (cuts > 2) {
    enter(panel_layout(device, matrix, cuts));
  }
  return best;
}

}  // namespace benchd::spmv
