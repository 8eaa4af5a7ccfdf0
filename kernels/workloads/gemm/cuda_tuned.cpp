#include "kernels/workloads/gemm/cuda_tuned.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "common/error.h"

namespace benchd::gemm {
namespace {

// Beyond so many multiply-adds the model's choice is good, and a trial would take long.
constexpr double needs_no_trial = 0x1p40;

struct Candidate {
  CudaPath path;
  double estimate_s;
};

std::size_t tile_count(const CudaKernel& kernel, const Shape& shape) {
  return divide_up(shape.m, kernel.rows) * divide_up(shape.n, kernel.columns);
}

std::size_t sum_bytes(const Problem& problem) { return problem.is_fp64() ? 8 : 4; }

std::size_t resident_blocks(const CudaKernel& kernel, const cudaDeviceProp& gpu) {
  int resident = 0;
  cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel.function,
                                                            kernel.threads, kernel.shared_bytes),
              "describing a kernel");
  return std::size_t{1} * resident * gpu.multiProcessorCount;
}

// The matrix units cut a sum of floats off where they should round it, so its error grows with each
// instruction. Over this much of k it is about that of rounding the entries to 11 bits.
std::size_t most_depth(const Problem& problem) {
  const bool is_cut_off = problem.is_narrow() && !problem.has_b_by_columns();
  return is_cut_off ? (std::size_t{1} << 19) / element_bytes(problem.precision) : problem.shape.k;
}

std::size_t partial_sums_bytes(const Problem& problem) {
  constexpr std::size_t widest_tile = 256;
  const auto [m, n, k] = problem.shape;
  const std::size_t parts = divide_up(k, most_depth(problem));
  return std::max(
      std::size_t{64} << 20,
      parts > 1 ? parts * (m + widest_tile) * (n + widest_tile) * sum_bytes(problem) : 0);
}

std::size_t padded_copies_bytes(const Problem& problem) {
  const CudaProduct product{.problem = problem};
  return problem.is_narrow() ? product.lines_of_a().copy_bytes() + product.lines_of_b().copy_bytes()
                             : 0;
}

// A large, thin product would take longer to copy than to multiply, and twice the memory.
bool may_pad(const Problem& problem) {
  return std::min(problem.shape.m, problem.shape.n) > 64 || padded_copies_bytes(problem) < 1 << 28;
}

// The time of the multiprocessor with the most blocks, and of memory. It only ranks paths, so an
// H100's rates serve for any GPU.
double estimate_s(const CudaPath& path, const Problem& problem, const cudaDeviceProp& gpu) {
  constexpr double multiply_adds_per_s = 128 * 1.8e9;
  constexpr double bytes_per_s = 3e12;
  constexpr double launch_s = 2.5e-6;
  // Filling the pipeline and storing the tile take about as long as so many steps along k.
  const std::size_t overhead_steps = problem.is_narrow() ? 3 * path.kernel.depth : 32;
  const std::size_t at_once = gpu.multiProcessorCount / path.kernel.cluster;
  const Division& division = path.division;
  const std::size_t whole_steps = round_up(problem.shape.k, path.kernel.depth) + overhead_steps;
  const std::size_t part_steps = division.part_depth + overhead_steps;
  const std::size_t split_blocks = division.blocks() - division.whole_tiles;
  const std::size_t steps = divide_up<std::size_t>(division.whole_tiles, at_once) * whole_steps +
                            divide_up(split_blocks, at_once) * part_steps;
  const std::size_t copied = path.kernel.needs_padding ? padded_copies_bytes(problem) : 0;
  const std::size_t bytes =
      problem.bytes() + 2 * copied + division.partial_sums() * sum_bytes(problem);
  const int launches = 1 + (copied > 0 ? 1 : 0) + (split_blocks > 0 ? 1 : 0);
  return static_cast<double>(steps) * path.kernel.cost / multiply_adds_per_s +
         static_cast<double>(bytes) / bytes_per_s + launches * launch_s;
}

// Whole tiles; or the tiles that would not fill a last wave, split so that they fill one or a few.
// A wave is a block for each multiprocessor, or as many as fit it.
std::vector<CudaPath> paths_of(const CudaKernel& kernel, const Problem& problem,
                               const cudaDeviceProp& gpu) {
  const std::size_t resident = resident_blocks(kernel, gpu);
  const std::size_t tiles = tile_count(kernel, problem.shape);
  if (resident < std::size_t{1} * gpu.multiProcessorCount ||
      (kernel.needs_padding && !may_pad(problem)) || gpu.multiProcessorCount < kernel.cluster ||
      tiles > std::numeric_limits<int>::max() / 2) {
    return {};
  }
  std::vector<CudaPath> paths{divide(kernel, problem.shape, 0, 1)};
  std::set<std::pair<unsigned, unsigned>> splits{{0, 1}};
  for (const std::size_t blocks : {static_cast<std::size_t>(gpu.multiProcessorCount), resident}) {
    const std::size_t wave = blocks / kernel.cluster;
    // Power bounds a long product on the matrix units, and what idles lends its share to the rest.
    const std::size_t rest = problem.is_narrow() && tiles > 8 * wave ? 0 : tiles % wave;
    for (std::size_t waves = 1; waves <= 3 && rest > 0; ++waves) {
      const CudaPath path = divide(kernel, problem.shape, rest, waves * wave / rest);
      if (path.division.partial_sums() * sum_bytes(problem) <= partial_sums_bytes(problem) &&
          splits.emplace(path.division.split_tiles, path.division.parts).second) {
        paths.push_back(path);
      }
    }
  }
  if (const std::size_t most = most_depth(problem);
      kernel.uses_matrix_units && problem.shape.k > most) {
    std::erase_if(paths, [&](const CudaPath& path) {
      return path.division.whole_tiles > 0 || std::cmp_greater(path.division.part_depth, most);
    });
    paths.push_back(divide(kernel, problem.shape, tiles, divide_up(problem.shape.k, most)));
  }
  // An early start saves a microsecond or two. But its blocks go wherever there is room, so that
  // with few of them some multiprocessors may get more than their share.
  const auto multiprocessors = static_cast<std::size_t>(gpu.multiProcessorCount);
  for (CudaPath path : std::vector(paths)) {
    const std::size_t blocks = path.division.blocks() * kernel.cluster;
    if (path.is_early && resident > multiprocessors && 2 * blocks > multiprocessors &&
        blocks < 2 * resident) {
      path.is_early = false;
      paths.push_back(path);
    }
  }
  return paths;
}

std::shared_ptr<void> allocate_scratch(cuda::Device& device, std::size_t bytes) {
  if (bytes == 0) {
    return nullptr;
  }
  const auto memory = std::make_shared<cuda::Memory>(device.phases(), bytes);
  return {memory, memory->get()};
}

}  // namespace

std::string CudaPath::name() const {
  std::string text =
      fmt::format("{} {}x{}x{}", kernel.kind, kernel.rows, kernel.columns, kernel.depth);
  if (division.split_tiles > 0) {
    text += fmt::format(", {} of {} tiles split {} ways", division.split_tiles,
                        division.whole_tiles + division.split_tiles, division.parts);
  }
  return is_early ? text + ", started early" : text;
}

std::vector<CudaAlternatives> all_kernels(Precision precision) {
  const bool is_narrow = Problem{.precision = precision}.is_narrow();
  std::vector<CudaAlternatives> kernels =
      is_narrow ? wgmma_kernels(precision) : wide_kernels(precision);
  if (is_narrow) {
    std::ranges::copy(mma_kernels(precision), std::back_inserter(kernels));
  }
  // Alone, they would pass for the speed of matrix units that this build has no code for.
  if (!kernels.empty()) {
    std::ranges::copy(direct_kernels(precision), std::back_inserter(kernels));
  }
  return kernels;
}

std::vector<CudaKernel> usable_kernels(const cudaDeviceProp& gpu, const Problem& problem) {
  const Shape& shape = problem.shape;
  std::vector<CudaKernel> usable;
  for (const auto& alternatives : all_kernels(problem.precision)) {
    const auto kernel = std::ranges::find_if(alternatives, [&](const CudaKernel& one) {
      return shape.k % one.a_chunk == 0 && shape.n % one.b_chunk == 0 &&
             one.shared_bytes <= gpu.sharedMemPerBlockOptin;
    });
    if (kernel != alternatives.end()) {
      cuda::check(
          cudaFuncSetAttribute(kernel->function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(kernel->shared_bytes)),
          "loading a kernel");
      usable.push_back(*kernel);
    }
  }
  return usable;
}

CudaPath divide(const CudaKernel& kernel, const Shape& shape, std::size_t split_tiles,
                std::size_t parts) {
  const std::size_t tiles = tile_count(kernel, shape);
  const std::size_t part_depth = round_up(divide_up(shape.k, parts), kernel.depth);
  const std::size_t split = part_depth < shape.k ? std::min(split_tiles, tiles) : 0;
  return {kernel,
          {.tile_rows = kernel.rows,
           .tile_columns = kernel.columns,
           .tiles_down = static_cast<unsigned>(divide_up(shape.m, kernel.rows)),
           .tiles_across = static_cast<unsigned>(divide_up(shape.n, kernel.columns)),
           .whole_tiles = static_cast<unsigned>(tiles - split),
           .split_tiles = static_cast<unsigned>(split),
           .parts = split > 0 ? static_cast<unsigned>(divide_up(shape.k, part_depth)) : 1,
           .part_depth = static_cast<int>(part_depth),
           .part_entries = round_up<unsigned>(kernel.rows * kernel.columns, 4)}};
}

std::vector<CudaPath> promising_paths(const cudaDeviceProp& gpu, const Problem& problem) {
  std::vector<Candidate> candidates;
  for (const CudaKernel& kernel : usable_kernels(gpu, problem)) {
    for (const CudaPath& path : paths_of(kernel, problem, gpu)) {
      candidates.push_back({path, estimate_s(path, problem, gpu)});
    }
  }
  if (candidates.empty()) {
    fail(ErrorKind::unsupported, "this build of tuned has no kernel in that precision for {}",
         gpu.name);
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::estimate_s);
  const double hopeless_s = 3 * candidates.front().estimate_s;
  std::erase_if(candidates, [&](const auto& one) { return one.estimate_s > hopeless_s; });
  const auto [m, n, k] = problem.shape;
  if (static_cast<double>(m * n) * static_cast<double>(k) > needs_no_trial) {
    candidates.resize(1);
  }
  std::vector<CudaPath> paths(candidates.size());
  std::ranges::transform(candidates, paths.begin(), &Candidate::path);
  return paths;
}

std::size_t cuda_scratch_bytes(const Problem& problem) {
  return partial_sums_bytes(problem) + (may_pad(problem) ? padded_copies_bytes(problem) : 0);
}

CudaWorkspace::CudaWorkspace(cuda::Device& device, const Problem& problem, const Matrices& matrices,
                             const std::vector<CudaPath>& paths)
    : gpu_(device.properties()), given_{.problem = problem, .matrices = matrices} {
  std::size_t sums = 0;
  for (const CudaPath& path : paths) {
    sums = std::max(sums, path.division.partial_sums());
  }
  partial_sums_ = allocate_scratch(device, sums * sum_bytes(problem));
  if (std::ranges::any_of(paths, [](const CudaPath& path) { return path.kernel.needs_padding; })) {
    padded_a_ = allocate_scratch(device, given_.lines_of_a().copy_bytes());
    padded_b_ = allocate_scratch(device, given_.lines_of_b().copy_bytes());
  }
}

harness::Launch CudaWorkspace::bind(const CudaPath& path) const {
  const auto& [a, b, c] = given_.matrices;
  const bool pads = path.kernel.needs_padding && (padded_a_ || padded_b_);
  const CudaProduct product{
      .problem = given_.problem,
      .matrices = {pads && padded_a_ ? padded_a_.get() : a, pads && padded_b_ ? padded_b_.get() : b,
                   c},
      .division = path.division,
      .partial_sums = partial_sums_.get(),
      .a_stride = pads ? given_.lines_of_a().padded_bytes() : given_.lines_of_a().bytes,
      .b_stride = pads ? given_.lines_of_b().padded_bytes() : given_.lines_of_b().bytes,
      .is_early = path.is_early};
  const auto resident = static_cast<unsigned>(resident_blocks(path.kernel, gpu_));
  return [*this, pads, product, multiply = path.kernel.bind(path.kernel, product, resident)] {
    if (pads) {
      launch_padding(given_.lines_of_a(), padded_a_.get(), given_.lines_of_b(), padded_b_.get());
    }
    multiply();
    if (product.division.split_tiles > 0) {
      launch_adding(product);
    }
  };
}

Routine bind_cuda_tuned(cuda::Device& device, const Problem& problem, const Matrices& matrices) {
  const std::vector<CudaPath> promising = promising_paths(device.properties(), problem);
  const CudaWorkspace workspace(device, problem, matrices, promising);
  std::vector<Path> paths;
  paths.reserve(promising.size());
  for (const CudaPath& path : promising) {
    paths.push_back(
        {path.name(), [&] { return workspace.bind(path); }, path.kernel.uses_matrix_units});
  }
  return fastest_of(device, paths);
}

}  // namespace benchd::gemm
