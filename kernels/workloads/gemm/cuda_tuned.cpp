#include "kernels/workloads/gemm/cuda_tuned.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace benchd::gemm {
namespace {

// The trial starts nothing new after this long.
constexpr double trial_s = 0.2;
// Beyond so many multiply-adds the model's choice is good, and a trial would take long.
constexpr double needs_no_trial = 0x1p40;

template <typename Real>
struct Candidate {
  CudaPath<Real> path;
  double estimate_s;
  // Its best time in the trial, over batches of so many launches.
  double measured_s = std::numeric_limits<double>::infinity();
  int batch = 1;
};

template <typename Real>
std::size_t tile_count(const CudaKernel<Real>& kernel, const Shape& shape) {
  return divide_up(shape.m, kernel.rows) * divide_up(shape.n, kernel.columns);
}

// The time of the multiprocessor with the most blocks, and of memory. It only ranks paths for the
// trial, so an H100's rates serve for any GPU.
template <typename Real>
double estimate_s(const CudaPath<Real>& path, const Shape& shape, std::size_t multiprocessors) {
  constexpr double multiply_adds_per_s = 128 * 1.8e9;
  constexpr double bytes_per_s = 3e12;
  constexpr double launch_s = 2.5e-6;
  // Filling the pipeline and storing the tile take about as long as so many steps along k.
  constexpr std::size_t overhead_steps = 32;
  const Division& division = path.division;
  const std::size_t whole_steps = round_up(shape.k, path.kernel.depth) + overhead_steps;
  const std::size_t part_steps = division.part_depth + overhead_steps;
  const std::size_t split_blocks = division.blocks() - division.whole_tiles;
  const std::size_t steps =
      divide_up<std::size_t>(division.whole_tiles, multiprocessors) * whole_steps +
      divide_up(split_blocks, multiprocessors) * part_steps;
  const std::size_t entries =
      (shape.m + shape.n) * shape.k + shape.m * shape.n + division.partial_sums();
  return static_cast<double>(steps) * path.kernel.cost / multiply_adds_per_s +
         static_cast<double>(entries * sizeof(Real)) / bytes_per_s +
         (split_blocks > 0 ? 2 : 1) * launch_s;
}

// Whole tiles; or the tiles that would not fill a last wave, split so that they fill one or a few.
// A wave is a block for each multiprocessor, or as many as fit it.
template <typename Real>
std::vector<CudaPath<Real>> paths_of(const CudaKernel<Real>& kernel, const Shape& shape,
                                     std::size_t multiprocessors) {
  int resident = 0;
  cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                  &resident, reinterpret_cast<const void*>(kernel.function), kernel.threads,
                  kernel.shared_bytes),
              "describing a kernel");
  const std::size_t tiles = tile_count(kernel, shape);
  if (resident == 0 || tiles > std::numeric_limits<int>::max() / 2) {
    return {};
  }
  std::vector<CudaPath<Real>> paths{CudaPaths<Real>::divide(kernel, shape, 0, 1)};
  std::set<std::pair<unsigned, unsigned>> splits{{0, 1}};
  for (const std::size_t wave : {multiprocessors, multiprocessors * resident}) {
    const std::size_t rest = tiles % wave;
    for (std::size_t waves = 1; waves <= 3 && rest > 0; ++waves) {
      const auto path = CudaPaths<Real>::divide(kernel, shape, rest, waves * wave / rest);
      if (path.division.partial_sums() * sizeof(Real) <= partial_sums_bytes &&
          splits.emplace(path.division.split_tiles, path.division.parts).second) {
        paths.push_back(path);
      }
    }
  }
  return paths;
}

// The most promising first.
template <typename Real>
std::vector<Candidate<Real>> list_candidates(const cudaDeviceProp& gpu, const Shape& shape) {
  std::vector<Candidate<Real>> candidates;
  for (const CudaKernel<Real>& kernel : CudaPaths<Real>::kernels(gpu, shape)) {
    for (const CudaPath<Real>& path : paths_of(kernel, shape, gpu.multiProcessorCount)) {
      candidates.push_back({path, estimate_s(path, shape, gpu.multiProcessorCount)});
    }
  }
  std::ranges::stable_sort(candidates, {}, &Candidate<Real>::estimate_s);
  const double hopeless_s = 3 * candidates.at(0).estimate_s;
  std::erase_if(candidates, [&](const auto& one) { return one.estimate_s > hopeless_s; });
  if (static_cast<double>(shape.m * shape.n) * static_cast<double>(shape.k) > needs_no_trial) {
    candidates.resize(1);
  }
  return candidates;
}

template <typename Real>
harness::Launch launch_of(const CudaPath<Real>& path, const Operands<Real>& operands,
                          const std::shared_ptr<cuda::Buffer<Real>>& partial_sums) {
  return [=] {
    CudaKernels<Real>::launch(path.kernel, {operands, path.division, partial_sums->data()});
  };
}

// Every candidate is timed once while time lasts. Then the best few take turns, so that neither
// noise nor a clock that was still rising decides.
template <typename Real, typename Bind>
CudaPath<Real> hold_trial(cuda::Device& device, std::vector<Candidate<Real>> candidates,
                          const Bind& bind) {
  constexpr double batch_s = 3e-4;
  constexpr double largest_batch = 64;
  constexpr std::size_t finalists = 6;
  constexpr int final_rounds = 3;
  const auto time = [&](Candidate<Real>& one) {
    const harness::Launch launch = bind(one.path);
    const double launch_s = device.time([&] {
      for (int i = 0; i < one.batch; ++i) {
        launch();
      }
    }) / one.batch;
    one.measured_s = std::min(one.measured_s, launch_s);
    one.batch = static_cast<int>(std::min(std::ceil(batch_s / one.measured_s), largest_batch));
  };

  double end_s = harness::steady_seconds() + trial_s;
  for (Candidate<Real>& one : candidates) {
    if (candidates.size() > 1 && harness::steady_seconds() < end_s) {
      time(one);
      // A first launch is slow by enough to matter for a short one.
      if (one.measured_s < trial_s / 50) {
        time(one);
      }
    }
  }
  std::ranges::stable_sort(candidates, {}, &Candidate<Real>::measured_s);
  candidates.resize(std::min(candidates.size(), finalists));
  std::erase_if(candidates, [best_s = candidates.front().measured_s](const auto& one) {
    return one.measured_s > 1.5 * best_s;
  });
  end_s = harness::steady_seconds() + trial_s;
  for (int round = 0;
       round < final_rounds && candidates.size() > 1 && harness::steady_seconds() < end_s;
       ++round) {
    std::ranges::for_each(candidates, time);
  }
  // A trial this short cannot tell close ones apart, nor see which draws less power. The model
  // prefers less traffic, and prefers the same in every run.
  const double close_s =
      1.04 * std::ranges::min(candidates, {}, &Candidate<Real>::measured_s).measured_s;
  std::erase_if(candidates, [&](const auto& one) { return one.measured_s > close_s; });
  return std::ranges::min(candidates, {}, &Candidate<Real>::estimate_s).path;
}

template <typename Real>
Routine tuned_on_cuda(cuda::Device& device, const Operands<Real>& operands) {
  const auto phase = device.phases().enter(harness::Phase::compile);
  const std::vector<Candidate<Real>> candidates =
      list_candidates<Real>(device.properties(), operands.shape);
  std::size_t room = 1;
  for (const Candidate<Real>& one : candidates) {
    room = std::max(room, one.path.division.partial_sums());
  }
  const auto partial_sums = std::make_shared<cuda::Buffer<Real>>(device.allocate<Real>(room));
  const auto bind = [&](const CudaPath<Real>& path) {
    return launch_of(path, operands, partial_sums);
  };
  const CudaPath<Real> path = hold_trial(device, candidates, bind);
  return {.launch = bind(path),
          .details = {{"path", path.name()}},
          .uses_matrix_units = path.kernel.uses_matrix_units};
}

}  // namespace

template <typename Real>
std::string CudaPath<Real>::name() const {
  std::string text =
      fmt::format("{} {}x{}x{}", kernel.kind, kernel.rows, kernel.columns, kernel.depth);
  if (division.split_tiles > 0) {
    text += fmt::format(", {} of {} tiles split {} ways", division.split_tiles,
                        division.whole_tiles + division.split_tiles, division.parts);
  }
  return text;
}

template <typename Real>
std::vector<CudaKernel<Real>> CudaPaths<Real>::kernels(const cudaDeviceProp& gpu,
                                                       const Shape& shape) {
  std::vector<CudaKernel<Real>> usable;
  for (const auto& alternatives : CudaKernels<Real>::tuned()) {
    const auto kernel = std::ranges::find_if(alternatives, [&](const CudaKernel<Real>& one) {
      return shape.k % one.a_chunk == 0 && shape.n % one.b_chunk == 0 &&
             one.shared_bytes <= gpu.sharedMemPerBlockOptin;
    });
    if (kernel != alternatives.end()) {
      cuda::check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel->function),
                                       cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       static_cast<int>(kernel->shared_bytes)),
                  "loading a kernel");
      usable.push_back(*kernel);
    }
  }
  return usable;
}

template <typename Real>
CudaPath<Real> CudaPaths<Real>::divide(const CudaKernel<Real>& kernel, const Shape& shape,
                                       std::size_t split_tiles, std::size_t parts) {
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
           .part_entries = round_up<unsigned>(kernel.rows * kernel.columns, 16 / sizeof(Real))}};
}

template struct CudaPath<float>;
template struct CudaPath<double>;
template struct CudaPaths<float>;
template struct CudaPaths<double>;

Routine bind_cuda_tuned(cuda::Device& device, const Problem& problem, const Matrices& matrices) {
  return problem.is_fp64() ? tuned_on_cuda(device, matrices.as<double>(problem.shape))
                           : tuned_on_cuda(device, matrices.as<float>(problem.shape));
}

}  // namespace benchd::gemm
