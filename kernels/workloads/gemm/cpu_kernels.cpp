// Highway includes this file, and so the kernels, once for each instruction set.

#include "kernels/workloads/gemm/cpu_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/workloads/gemm/cpu_blocking.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/gemm/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
// These must follow foreach_target.h.
#include <hwy/highway.h>

#include "kernels/workloads/gemm/cpu_direct-inl.h"
#include "kernels/workloads/gemm/cpu_packed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchd::gemm::HWY_NAMESPACE {
namespace {

template <typename Real>
HWY_NOINLINE void naive_row(const Operands<Real>& operands, std::size_t i) {
  const auto [m, n, k] = operands.shape;
  for (std::size_t j = 0; j < n; ++j) {
    Real sum = 0;
    for (std::size_t p = 0; p < k; ++p) {
      sum += operands.a[i * k + p] * operands.b[p * n + j];
    }
    operands.c[i * n + j] = sum;
  }
}

template <typename Real>
Routine naive_routine(const Operands<Real>& operands, int threads) {
  return {.launch = [operands, threads = useful_threads(operands.shape, threads)] {
    share_out(threads, operands.shape.m, [&](std::size_t i) { naive_row(operands, i); });
  }};
}

// Each thread multiplies a stretch of k into a C of its own, and then they add those up in order.
template <typename Real, typename Make>
harness::Launch split_along_k(const Operands<Real>& operands, std::size_t parts, const Make& make) {
  constexpr std::size_t piece = 256;
  const auto [m, n, k] = operands.shape;
  const std::size_t entries = m * n;
  // Two threads never write into one page, where each would prefetch the other's lines.
  const std::size_t stride = round_up(entries, 4096 / sizeof(Real));
  const auto sums = std::make_shared<cpu::Buffer<Real>>(parts * stride);
  std::vector<harness::Launch> launches;
  for (std::size_t part = 0; part < parts; ++part) {
    Operands<Real> own = operands;
    own.c = sums->data() + part * stride;
    launches.push_back(make(own, Range{k * part / parts, k * (part + 1) / parts}));
  }
  return [=, c = operands.c] {
    share_out(static_cast<int>(parts), parts, [&](std::size_t part) { launches[part](); });
    const std::size_t pieces = divide_up(entries, piece);
    share_out(pieces > 1 ? static_cast<int>(parts) : 1, pieces, [&](std::size_t i) {
      const std::size_t count = std::min(piece, entries - i * piece);
      const Real* from = sums->data() + i * piece;
      Real* const to = c + i * piece;
      std::copy_n(from, count, to);
      for (std::size_t part = 1; part < parts; ++part) {
        std::transform(to, to + count, from + part * stride, to, std::plus());
      }
    });
  };
}

template <typename Real>
harness::Launch packed_launch(const Operands<Real>& operands, Range depths, int threads) {
  return [packed = std::make_shared<PackedProduct<Real>>(operands, depths, threads)] {
    packed->multiply();
  };
}

template <typename Real>
harness::Launch direct_launch(const Operands<Real>& operands, Range depths, int threads,
                              DirectBlocks blocks) {
  constexpr std::size_t line = 64 / sizeof(Real);
  std::vector<DirectProduct<Real>> products;
  for (const Region& region : divide_among_threads(operands.shape, {4, line, line}, threads)) {
    products.emplace_back(Portion<Real>{operands, region, depths}, blocks);
  }
  if (products.size() == 1) {
    return [only = products.front()] { only.multiply(); };
  }
  return
      [=] { share_out(threads, products.size(), [&](std::size_t i) { products[i].multiply(); }); };
}

// Direct blocks: as deep as the first-level cache allows; all of k, along a few rows of A; and so
// shallow that B is read almost row by row.
template <typename Real>
std::vector<DirectBlocks> blocks_to_try(const Shape& shape) {
  const auto [m, n, k] = shape;
  // Even a thread's part of k is then as long as the longest vector.
  const bool suits_dots = n < 12 && k >= 32;
  const bool is_large = m > 240 || k * n * sizeof(Real) > 16 << 10;
  const bool is_short = is_large && m <= 64 && k > 16;
  const std::array<std::pair<bool, DirectBlocks>, 10> choices{
      {{suits_dots, {4096, most_dot_depth, true}},
       {suits_dots, {64, most_dot_depth, true}},
       {!is_large, {m, k}},
       {is_short && m <= 8, {m, 8}},
       {is_short && m <= 8, {m, 24}},
       {is_large, {240, 128}},
       {is_large, {24, 4096}},
       {is_large && k > 128, {24, 256}},
       {is_short && m > 8, {m, 8}},
       {is_short && m > 8, {m, 24}}}};
  std::vector<DirectBlocks> blocks;
  for (const auto& [is_promising, choice] : choices) {
    if (is_promising) {
      blocks.push_back(choice);
    }
  }
  return blocks;
}

template <typename Real>
void add_paths(const Operands<Real>& operands, int threads, bool splits, std::vector<Path>& paths) {
  const Shape shape = operands.shape;
  const auto add = [&](const std::string& kind, const auto& make) {
    paths.push_back({fmt::format("{}, threads {}{}", kind, threads, splits ? " along k" : ""), [=] {
                       return splits ? split_along_k(operands, threads,
                                                     [&](const Operands<Real>& own, Range depths) {
                                                       return make(own, depths, 1);
                                                     })
                                     : make(operands, Range{0, shape.k}, threads);
                     }});
  };
  const std::size_t least = std::min({shape.m, shape.n, shape.k});
  const auto add_packed = [&] { add("packed", packed_launch<Real>); };
  if (least > 64) {
    add_packed();
  }
  if (least < 600) {
    for (const DirectBlocks blocks : blocks_to_try<Real>(shape)) {
      add(fmt::format("{} {}x{}", blocks.is_by_dots ? "dots" : "direct",
                      std::min(blocks.rows, shape.m), std::min(blocks.depth, shape.k)),
          [blocks](const Operands<Real>& own, Range depths, int team) {
            return direct_launch(own, depths, team, blocks);
          });
    }
  }
  if (least <= 64 && shape.m > 8 && shape.k * shape.n * sizeof(Real) > 16 << 10) {
    add_packed();
  }
}

template <typename Real>
std::vector<Path> tuned_paths(const Operands<Real>& operands, int threads) {
  constexpr std::size_t most_split_bytes = std::size_t{3} << 19;
  const auto [m, n, k] = operands.shape;
  std::vector<Path> paths;
  for (const int team : teams_to_try(operands.shape, threads)) {
    // Adding up the parts must be cheap beside making them.
    const bool may_split = team > 1 && m * n * sizeof(Real) <= most_split_bytes && k >= 64U * team;
    const bool prefers_split = may_split && k > std::max(m, n) * team / 2;
    add_paths(operands, team, prefers_split, paths);
    if (may_split) {
      add_paths(operands, team, !prefers_split, paths);
    }
  }
  return paths;
}

Routine bind_naive(const Problem& problem, const Matrices& matrices, int threads) {
  return problem.is_fp64() ? naive_routine(matrices.as<double>(problem.shape), threads)
                           : naive_routine(matrices.as<float>(problem.shape), threads);
}

std::vector<Path> list_paths(const Problem& problem, const Matrices& matrices, int threads) {
  return problem.is_fp64() ? tuned_paths(matrices.as<double>(problem.shape), threads)
                           : tuned_paths(matrices.as<float>(problem.shape), threads);
}

}  // namespace
}  // namespace benchd::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchd::gemm {

HWY_EXPORT(bind_naive);
HWY_EXPORT(list_paths);

Routine bind_cpu_naive(cpu::Device& device, const Problem& problem, const Matrices& matrices) {
  return HWY_DYNAMIC_DISPATCH(bind_naive)(problem, matrices, device.threads());
}

std::vector<Path> cpu_paths(const Problem& problem, const Matrices& matrices, int threads) {
  return HWY_DYNAMIC_DISPATCH(list_paths)(problem, matrices, threads);
}

}  // namespace benchd::gemm
#endif
