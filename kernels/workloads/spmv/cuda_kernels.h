#pragma once

#include <array>

#include "kernels/workloads/spmv/operands.h"
#include "kernels/workloads/spmv/recurrence.h"

// Launchers for the GPU's kernels, on the default stream.
namespace benchd::spmv {

// cuda_study.cuh describes them. Only by_column takes fast_division and power_of_two.
enum class BlockKernel : std::uint8_t { row_thread, row_warp, column_thread, shared_x, by_column };
enum class Sizing : std::uint8_t { run_time, fast_division, power_of_two, fixed };

// Each of them is another copy of every kernel to compile.
inline constexpr std::array<int, 9> fixed_block_sizes{1, 2, 3, 4, 5, 6, 8, 16, 32};
inline constexpr int study_warps_per_group = 4;

void launch_csr_scalar(const Operands& a);
void launch_csr_vector(const Operands& a);
void launch_study_kernel(BlockKernel kernel, Sizing sizing, const Operands& a);

// For row-major blocks.
void launch_vector_blocks(const Operands& a);

// For CSR.
void launch_tiles(const Operands& a, const TileOperands& tiling);
void launch_narrow_tiles(const Operands& a, const TileOperands& tiling,
                         const NarrowOperands& narrow);
// Before the first launch.
void allow_panels(ScalarType type, std::size_t shared_bytes);
void launch_panels(const Operands& a, const PanelOperands& all);

inline constexpr unsigned most_pass_groups = 1024;

struct PassOperands {
  ScalarType type;
  bool is_preconditioned;
  std::size_t length;
  std::array<void*, slot_count> slots;
  // Room for the Sums of most_pass_groups.
  void* group_sums;
};

void launch_pass(Pass pass, const PassOperands& operands);

}  // namespace benchd::spmv
