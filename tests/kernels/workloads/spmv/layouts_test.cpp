// Reads the GPU's layouts back on the host.

#include "kernels/workloads/spmv/layouts.h"

#include <gtest/gtest.h>

#include "kernels/workloads/spmv/validation.h"
#include "tests/kernels/workloads/spmv/awkward.h"

namespace benchd::spmv {
namespace {

constexpr ScalarType real_fp64{.is_fp64 = true, .is_complex = false};

Vector panel_sums(const Panels& all, const Panel& panel, const Vector& x, const Vector& values) {
  Vector slots(panel.slots);
  std::vector<Index> last_round(panel.slots, -1);
  for (Index i = 0; i < panel.rounds * panel_threads; ++i) {
    const Index lane = panel.first_round * panel_threads + i;
    const double factor = x.at(all.bases[lane / 32] + (all.codes[lane] >> slot_bits));
    if (const std::uint32_t slot = all.codes[lane] & no_slot; slot != no_slot) {
      EXPECT_NE(std::exchange(last_round.at(slot), i / panel_threads), i / panel_threads);
      slots[slot] += values[lane] * factor;
    }
  }
  Vector sums(panel.rows);
  for (Index row = 0; row < panel.rows; ++row) {
    const Index start = panel.first_start + row;
    for (std::size_t slot = all.starts[start]; slot < all.starts.at(start + 1); ++slot) {
      sums[row] += slots.at(slot);
    }
  }
  return sums;
}

Vector product_of(const Panels& all, const Shape& shape) {
  const Vector x = standard_vector(shape);
  const Vector values = widen(all.values.span(), real_fp64);
  Vector y(shape.rows, NAN);
  Vector partial(all.partial_sums);
  for (const Panel& panel : all.panels) {
    std::ranges::copy(panel_sums(all, panel, x, values), panel.first_partial < 0
                                                             ? &y.at(panel.first_row)
                                                             : &partial.at(panel.first_partial));
  }
  for (const Merge& merge : all.merges) {
    for (Index row = 0; row < merge.rows; ++row) {
      double& sum = y.at(merge.first_row + row) = 0;
      for (Index part = 0; part < merge.parts; ++part) {
        sum += partial.at(merge.first_partial + part * merge.stride + row);
      }
    }
  }
  return y;
}

TEST(Layouts, PanelsHoldTheMatrixAndNoRoundUsesASlotTwice) {
  for (const auto& [name, matrix] : awkward_matrices(false)) {
    SCOPED_TRACE(name);
    const ReferenceProduct reference = reference_product(*matrix, standard_vector(matrix->shape()));
    for (const std::size_t cuts : {1, 3}) {
      const Panels all =
          make_panels(pack(*matrix, real_fp64, {}), {.multiprocessors = 7, .slots = 4096}, cuts);
      EXPECT_LE(all.most_slots, 4096);
      EXPECT_LE(product_error(*matrix, reference, product_of(all, matrix->shape()), real_fp64), 1);
    }
  }
}

TEST(Layouts, NarrowTilesKeepEveryColumnAndListOnlyTheFarOnes) {
  const auto matrix = random_rows(50'000, 900'000, false, 10, [](std::size_t) { return 5UL; });
  const Packed packed = pack(*matrix, real_fp64, {});
  const Tiling tiling = make_tiles(packed.row_start.span());
  const NarrowTiles made = make_narrow_tiles(packed, tiling);
  EXPECT_LT(made.far_columns.size(), packed.column.size() / 10);
  for (std::size_t t = 0; t < tiling.tiles.size(); ++t) {
    const Tile& tile = tiling.tiles[t];
    const Window& window = made.windows[t];
    for (Index k = 0; k < tile.end_entry - tile.first_entry; ++k) {
      const Index code = made.codes[t * tile_size + k % tile_threads * 4 + k / tile_threads];
      ASSERT_EQ(code < tile_size ? made.far_columns.at(window.first_far + code)
                                 : window.base + code - tile_size,
                packed.column[tile.first_entry + k]);
    }
    ASSERT_EQ(made.starts.at(tile.end_row + t), tile.end_entry - tile.first_entry);
  }
}

}  // namespace
}  // namespace benchd::spmv
