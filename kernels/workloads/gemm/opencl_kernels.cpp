#include "kernels/workloads/gemm/opencl_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace benchd::gemm {
namespace {

constexpr std::string_view opencl_source =
#include "embedded/kernels/workloads/gemm/opencl.cl.inc"
    ;

struct KernelChoice {
  opencl::Definitions definitions;
  std::size_t groups;
  std::size_t group_size;
  // Each stretch of k has groups of its own, and a C of its own among the partial sums.
  std::size_t parts = 1;
};

harness::Launch bind_kernel(opencl::Device& device, const Problem& problem,
                            const OpenclMatrices& matrices, KernelChoice choice) {
  constexpr std::size_t adding_group = 256;
  constexpr std::size_t most_adding_items = 1 << 16;
  choice.definitions["Real"] = problem.is_fp64() ? "double" : "float";
  const cl::Program program = device.build(opencl_source, choice.definitions);
  const std::size_t parts = choice.parts;
  const cl::Buffer sums = parts > 1 ? device.allocate(parts * problem.c_bytes()) : matrices.c;
  const auto with_depth = [&](std::size_t k) {
    return opencl::bind(program, "multiply", {choice.groups * choice.group_size, parts},
                        {choice.group_size, 1}, static_cast<cl_int>(problem.shape.m),
                        static_cast<cl_int>(problem.shape.n), static_cast<cl_int>(k), matrices.a,
                        matrices.b, sums);
  };
  // Drivers finish compiling at the first launch, which must not pass for a sample. The same range
  // with one term in each sum takes next to no time, and leaves C full of NaNs as it was.
  const auto phase = device.phases().enter(harness::Phase::compile);
  device.launch(with_depth(std::min(problem.shape.k, parts)));
  device.finish();
  std::vector<opencl::Kernel> kernels{with_depth(problem.shape.k)};
  if (parts > 1) {
    const std::size_t entries = problem.shape.m * problem.shape.n;
    const std::size_t group = std::min(adding_group, device.max_work_group_size());
    std::size_t sharing = 1;
    while (sharing < 32 && 4 * sharing < parts && sharing * entries < most_adding_items) {
      sharing *= 2;
    }
    kernels.push_back(opencl::bind(program, "add_parts",
                                   {round_up(entries, group / sharing), sharing},
                                   {group / sharing, sharing}, static_cast<cl_int>(entries),
                                   static_cast<cl_int>(parts), sums, matrices.c));
  }
  return [&device, kernels, sums] {
    for (const opencl::Kernel& kernel : kernels) {
      device.launch(kernel);
    }
  };
}

KernelChoice kernel_for_cpu(const opencl::Device& device, const Problem& problem) {
  const std::size_t float_lanes = std::clamp<std::size_t>(
      device.handle().getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(), 4, 16);
  const std::size_t lanes = problem.is_fp64() ? float_lanes / 2 : float_lanes;
  // A band's rows of A stay in the second-level cache from one panel to the next.
  constexpr std::size_t band = 240;
  return {.definitions = {{"CPU_TUNED", "1"},
                          {"LANES", std::to_string(lanes)},
                          // AVX-512 has 32 registers for the sums, the narrower sets 16.
                          {"ROWS", float_lanes == 16 ? "8" : "6"},
                          {"BAND", std::to_string(band)},
                          {"DEPTH", "256"}},
          .groups = divide_up(problem.shape.m, band) * divide_up(problem.shape.n, 2 * lanes),
          .group_size = 1};
}

std::size_t count_tiles(const OpenclTile& tile, const Shape& shape) {
  return divide_up(shape.m, tile.height()) * divide_up(shape.n, tile.width());
}

// The multiply-adds of the busiest compute unit, where loading an entry counts as sixteen.
std::size_t estimated_work(const OpenclTile& tile, const Shape& shape, std::size_t parts,
                           std::size_t units) {
  constexpr std::size_t overhead_steps = 32;
  constexpr std::size_t launch = 500'000;
  const std::size_t step = tile.height() * tile.width() + 16 * (tile.height() + tile.width());
  // A unit needs about 256 work-items to be busy.
  const std::size_t groups =
      std::max(divide_up(count_tiles(tile, shape) * parts, units), 256 / (tile.down * tile.across));
  return groups * (divide_up(shape.k, parts) + overhead_steps) * step +
         (parts > 1 ? launch + 100 * parts * shape.m * shape.n / units : 0);
}

// Compiling takes far longer than a trial, so only the two most promising tiles take part.
std::vector<Path> paths_for_gpu(opencl::Device& device, const Problem& problem,
                                const OpenclMatrices& matrices) {
  const Shape& shape = problem.shape;
  const std::size_t units = device.compute_units();
  const std::vector<OpenclTile> tiles = opencl_tiles(device, problem);
  std::set<std::array<std::size_t, 3>> ranked;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    for (const std::size_t waves : {0, 1, 2, 4, 8, 16}) {
      const std::size_t most_parts =
          std::min(shape.k / tiles[i].depth, opencl_scratch_bytes / problem.c_bytes());
      const std::size_t parts = std::max<std::size_t>(
          1, std::min(waves * units / count_tiles(tiles[i], shape), most_parts));
      ranked.insert({estimated_work(tiles[i], shape, parts, units), i, parts});
    }
  }
  std::vector<Path> paths;
  std::set<std::size_t> compiled;
  for (const auto& [work, i, parts] : ranked) {
    if (work <= 2 * ranked.begin()->front() && (compiled.contains(i) || compiled.size() < 2)) {
      compiled.insert(i);
      paths.push_back(opencl_tile_path(device, problem, matrices, tiles[i], parts));
    }
  }
  return paths;
}

}  // namespace

std::vector<OpenclTile> opencl_tiles(const opencl::Device& device, const Problem& problem) {
  std::vector<OpenclTile> tiles{
      {16, 16, 4, 4, 16}, {8, 8, 4, 4, 16}, {4, 16, 4, 4, 16}, {16, 4, 4, 4, 16}};
  // In fp64 the large tile would need more than the 32 KiB of local memory that every GPU has.
  if (problem.is_fp64()) {
    tiles.front().depth = 8;
    tiles.push_back({16, 16, 8, 4, 8});
    return tiles;
  }
  tiles.insert(tiles.end(), {{8, 8, 8, 8, 8}, {16, 16, 8, 8, 8}});
  // NVIDIA's GPUs have the registers for twice as many sums.
  constexpr cl_uint nvidia = 0x10de;
  if (device.handle().getInfo<CL_DEVICE_VENDOR_ID>() == nvidia) {
    tiles.push_back({16, 16, 16, 8, 8});
  }
  return tiles;
}

Path opencl_tile_path(opencl::Device& device, const Problem& problem,
                      const OpenclMatrices& matrices, const OpenclTile& tile, std::size_t parts) {
  parts = std::min(parts, problem.shape.k);
  const KernelChoice choice{.definitions = {{"GPU_TUNED", "1"},
                                            {"DOWN", std::to_string(tile.down)},
                                            {"ACROSS", std::to_string(tile.across)},
                                            {"ROWS", std::to_string(tile.rows)},
                                            {"COLUMNS", std::to_string(tile.columns)},
                                            {"DEPTH", std::to_string(tile.depth)}},
                            .groups = count_tiles(tile, problem.shape),
                            .group_size = tile.down * tile.across,
                            .parts = parts};
  return {fmt::format("{}x{}x{}{}", tile.height(), tile.width(), tile.depth,
                      parts > 1 ? fmt::format(", split {} ways", parts) : ""),
          [=, &device] { return bind_kernel(device, problem, matrices, choice); }};
}

Routine bind_opencl_naive(opencl::Device& device, const Problem& problem,
                          const OpenclMatrices& matrices) {
  const std::size_t group_size = std::min<std::size_t>(256, device.max_work_group_size());
  return {.launch = bind_kernel(device, problem, matrices,
                                {.definitions = {{"NAIVE", "1"}},
                                 .groups = divide_up(problem.shape.m * problem.shape.n, group_size),
                                 .group_size = group_size})};
}

Routine bind_opencl_tuned(opencl::Device& device, const Problem& problem,
                          const OpenclMatrices& matrices) {
  if (device.is_cpu()) {
    return {.launch = bind_kernel(device, problem, matrices, kernel_for_cpu(device, problem))};
  }
  return fastest_of(device, paths_for_gpu(device, problem, matrices));
}

}  // namespace benchd::gemm
