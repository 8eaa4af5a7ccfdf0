#include "kernels/workloads/spmv/problem.h"

#include <gmock/gmock.h>

#include <numeric>

#include "kernels/workloads/spmv/bridge.h"
#include "kernels/workloads/spmv/generators.h"
#include "kernels/workloads/spmv/writers.h"
#include "tests/kernels/workloads/spmv/helpers.h"

namespace benchd::spmv {
namespace {

Vector times_ones(const Matrix& matrix) {
  return reference_product(matrix, Vector(matrix.shape().columns, 1)).y;
}

// Figures for the generator of github.com/senior-zero/block_matrix_format_performance.
TEST(Banded, MatchesTheStudy) {
  const auto matrix = make_banded(50000, 6, 4);
  const Vector y = times_ones(*matrix);
  EXPECT_EQ(matrix->shape().entries, 4'800'000);
  EXPECT_NEAR(std::accumulate(y.begin(), y.end(), 0.0), 2400624.01152, 1e-5);
  EXPECT_NEAR(norm2(y), 6197.981838044, 1e-8);
}

TEST(Poisson, RowsSumToTheNumberOfFacesTheyTouch) {
  const auto matrix = make_poisson(3);
  const Vector y = times_ones(*matrix);
  EXPECT_EQ(matrix->shape().entries, 7 * 27 - 6 * 9);
  EXPECT_THAT((Vector{y[0], y[1], y[4], y[13], y[26]}), testing::ElementsAre(3, 2, 1, 0, 3));
}

TEST(Bridge, HasTheStudysSizeAndLoads) {
  const Truss bridge = make_bridge(1280);
  EXPECT_EQ(bridge.nodes.size(), 1298);
  EXPECT_EQ(bridge.bars.size(), 2592);
  const auto matrix = stiffness_matrix(bridge);
  EXPECT_EQ(matrix->shape().entries, 25928);
  EXPECT_EQ(bridge_shape(1280).entries, 25928);
  EXPECT_EQ(bridge_shape(128000).rows, 168896);
  EXPECT_EQ(std::ranges::count(load_vector(bridge), -2e6), 236);
}

TEST(Bridge, SupportsHaveTheRowsOfTheIdentity) {
  const Truss bridge = make_bridge(100);
  const Vector y = times_ones(*stiffness_matrix(bridge));
  EXPECT_EQ(std::ranges::count(y, 1.0), 12);
  // Moving the whole bridge strains only the bars at its supports.
  EXPECT_NEAR(y[201], 0, 1e-4);
}

TEST(Bridge, IsSavedAsLinesWithItsDisplacement) {
  const Truss truss{.nodes = {{0, 0}, {1, 2}}, .bars = {{{0, 1}, 1}}};
  std::string text;
  write_vtk(truss, {0, 0, 0.5, -1}, 1, [&](std::string_view piece) { text += piece; });
  EXPECT_THAT(text, testing::EndsWith("POINTS 2 double\n0 0 0\n1.5 1 0\nCELLS 1 3\n2 0 1\n"
                                      "CELL_TYPES 1\n3\nPOINT_DATA 2\n"
                                      "VECTORS displacement double\n0 0 0\n0.5 -1 0\n"));
}

TEST(Formats, BlocksAreChosenOnlyWhereTheyMoveFewerBytes) {
  const std::shared_ptr<CsrMatrix> bridge = stiffness_matrix(make_bridge(100));
  EXPECT_EQ(best_block_size(*bridge, real_fp32), 2);
  EXPECT_EQ(Problem(bridge).worthwhile_block_size(real_fp32, 2), 2);
  EXPECT_EQ(Problem(bridge).worthwhile_block_size(real_fp32, 8), 1);
}

TEST(Formats, AFewLongRowsOfBlocksAreLeftToKernelsThatSplitThemOnAGpu) {
  constexpr std::size_t gpu_threads = 65536;
  EXPECT_EQ(Problem(make_banded(100, 99, 4)).worthwhile_block_size(real_fp32, 4), 4);
  EXPECT_EQ(Problem(make_banded(100, 99, 4)).worthwhile_block_size(real_fp32, 4, gpu_threads), 1);
  EXPECT_EQ(Problem(make_banded(100, 6, 4)).worthwhile_block_size(real_fp32, 4, gpu_threads), 4);
}

TEST(Formats, TilesCoverEveryRowAndSplitLongOnes) {
  const std::vector<Index> row_start{0, 0, 1000, 1030, 1030 + 2 * tile_size + 1, 4000};
  const Tiling tiling = make_tiles(row_start);
  std::vector<Index> ends;
  for (const Tile& tile : tiling.tiles) {
    ends.insert(ends.end(), {tile.end_row, tile.end_entry});
  }
  EXPECT_THAT(ends, testing::ElementsAre(2, 1000, 3, 1030, 0, 2054, 0, 3078, 0, 3079, 5, 4000));
  ASSERT_EQ(tiling.long_rows.size(), 1);
  EXPECT_EQ(tiling.long_rows[0].first_tile, 2);
  EXPECT_EQ(tiling.long_rows[0].end_tile, 5);
}

}  // namespace
}  // namespace benchd::spmv
