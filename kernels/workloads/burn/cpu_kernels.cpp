// Tiles of four rows by two vectors: eight chains, which hide the latency of the multiply-adds.

#include "kernels/workloads/burn/cpu_kernels.h"

#include <array>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/burn/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace benchd::burn::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t tile_rows = 4;
constexpr std::size_t tile_vectors = 2;

template <typename T, bool is_special, typename Vector>
HWY_INLINE Vector add_term(Vector a, Vector b, Vector sum) {
  if constexpr (is_special) {
    return sum + a / hn::Sqrt(hn::Abs(a * b) + hn::Set(hn::ScalableTag<T>(), 1));
  } else if constexpr (std::is_integral_v<T>) {
    return sum + a * b;
  } else {
    return hn::MulAdd(a, b, sum);
  }
}

template <typename T, bool is_special = false>
HWY_NOINLINE void multiply_tiles(Bench& bench) {
  const hn::ScalableTag<T> d;
  constexpr std::size_t depth = row_bytes / sizeof(T);
  const auto* a = reinterpret_cast<const T*>(bench.a);
  const auto* b = reinterpret_cast<const T*>(bench.b);
  auto* result = reinterpret_cast<T*>(bench.sums);
  for (std::size_t row = 0; row < a_rows; row += tile_rows) {
    for (std::size_t column = 0; column < b_rows; column += tile_vectors * hn::Lanes(d)) {
      std::array<hn::Vec<hn::ScalableTag<T>>, tile_rows * tile_vectors> sums;
#pragma GCC unroll 8
      for (auto& sum : sums) {
        sum = hn::Zero(d);
      }
      for (std::size_t step = 0; step < (is_special ? 1 : usual_passes) * depth; ++step) {
        const std::size_t k = step % depth;
#pragma GCC unroll 8
        for (std::size_t i = 0; i < sums.size(); ++i) {
          sums[i] = add_term<T, is_special>(
              hn::Set(d, a[(row + i / tile_vectors) * depth + k]),
              hn::Load(d, b + k * b_rows + column + i % tile_vectors * hn::Lanes(d)), sums[i]);
        }
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < sums.size(); ++i) {
        hn::Store(
            sums[i], d,
            result + column + (row + i / tile_vectors) * b_rows + i % tile_vectors * hn::Lanes(d));
      }
    }
  }
}

void multiply_once(Unit unit, Bench& bench) {
  if (unit == Unit::int32) {
    multiply_tiles<std::uint32_t>(bench);
  } else if (unit == Unit::fp64) {
    multiply_tiles<double>(bench);
  } else if (unit == Unit::fp32) {
    multiply_tiles<float>(bench);
  } else {
    multiply_tiles<float, true>(bench);
  }
}

std::uint64_t sum_squares(const std::uint32_t* words, std::size_t count) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    sum += std::uint64_t{words[i]} * words[i];
  }
  return sum;
}

}  // namespace
}  // namespace benchd::burn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchd::burn {

HWY_EXPORT(multiply_once);
HWY_EXPORT(sum_squares);

void multiply_on_cpu(Unit unit, Bench& bench) { HWY_DYNAMIC_DISPATCH(multiply_once)(unit, bench); }

std::uint64_t fingerprint_on_cpu(std::span<const std::uint32_t> words) {
  return HWY_DYNAMIC_DISPATCH(sum_squares)(words.data(), words.size());
}

}  // namespace benchd::burn
#endif
