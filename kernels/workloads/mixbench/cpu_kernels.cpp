// A thread's tiles are cut into a few streams, and one vector from each row of each stream is
// iterated at a time. That gives 12 or 16 independent chains, enough to hide the latency of every
// multiply-add unit, and keeps several of the memory's prefetchers busy.

#include "kernels/workloads/mixbench/cpu_kernels.h"

#include <array>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/mixbench/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace benchd::mixbench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The chains must stay in registers, of which AVX-512 and NEON have 32 and the rest 16.
constexpr std::size_t most_streams = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 3;
// While one tile is iterated the processor cannot see the loads of the next, so they are announced.
constexpr std::size_t prefetch_bytes = 2 * tile_bytes;

template <typename T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

// Checksums are summed in lanes of 32 bits; a scalar double has room for two.
#if HWY_TARGET == HWY_SCALAR
using Words = std::uint32_t;
template <typename T>
HWY_INLINE Words words_of(Vector<T> sum) {
  std::array<std::uint32_t, 2> words{};
  hwy::CopyBytes<sizeof(T)>(&sum.raw, words.data());
  return words[0] + words[1];
}
HWY_INLINE std::uint32_t total_of(Words words) { return words; }
#else
using Words = Vector<std::uint32_t>;
template <typename T>
HWY_INLINE Words words_of(Vector<T> sum) {
  return hn::BitCast(hn::ScalableTag<std::uint32_t>(), sum);
}
HWY_INLINE std::uint32_t total_of(Words words) {
  return hn::GetLane(hn::SumOfLanes(hn::ScalableTag<std::uint32_t>(), words));
}
#endif

template <typename T>
class Recurrence {
 public:
  HWY_INLINE Vector<T> operator()(Vector<T> v) const {
    if constexpr (is_integer) {
      return v * multiplier_ + addend_;
    } else {
      return hn::MulAdd(v, v, addend_);
    }
  }

 private:
  static constexpr bool is_integer = std::is_integral_v<T>;

  // A compiler that knew the integers could merge iterations.
  static Vector<T> hidden(double constant) {
    const volatile T value = static_cast<T>(constant);
    return hn::Set(hn::ScalableTag<T>(), T{value});
  }

  Vector<T> multiplier_ = hidden(integer_multiplier);
  Vector<T> addend_ = hidden(is_integer ? integer_addend : real_addend);
};

// One vector's width of one tile in each stream. The streams lie `stride` elements apart.
template <typename T, std::size_t streams>
HWY_INLINE Words mix_columns(const T* first, std::size_t stride, std::uint32_t iterations,
                             const Recurrence<T>& iterate, bool prefetches, Words words) {
  const hn::ScalableTag<T> d;
  std::array<const T*, streams> tops;
#pragma GCC unroll 4
  for (std::size_t stream = 0; stream < streams; ++stream) {
    tops[stream] = first + stream * stride;
    // Or GCC keeps a pointer for every row, runs out of registers and slows the first-level cache.
    asm("" : "+r"(tops[stream]));
  }
  const auto address = [&](std::size_t chain) HWY_ATTR {
    return tops[chain / tile_rows] + chain % tile_rows * (row_bytes / sizeof(T));
  };
  std::array<Vector<T>, streams * tile_rows> chains;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < chains.size(); ++i) {
    chains[i] = hn::Load(d, address(i));
  }
  if (prefetches) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < chains.size(); ++i) {
      __builtin_prefetch(address(i) + prefetch_bytes / sizeof(T));
    }
  }
  for (std::uint32_t left = iterations; left > 0; --left) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < chains.size(); ++i) {
      chains[i] = iterate(chains[i]);
    }
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < chains.size(); i += tile_rows) {
    words = words + words_of<T>((chains[i] + chains[i + 1]) + (chains[i + 2] + chains[i + 3]));
  }
  return words;
}

template <typename T, std::size_t streams>
HWY_NOINLINE std::uint32_t mix_streams(const T* first, std::size_t tiles_each,
                                       const Traversal& traversal) {
  constexpr std::size_t tile_size = tile_bytes / sizeof(T);
  const std::size_t lanes = hn::Lanes(hn::ScalableTag<T>());
  const std::size_t stride = tiles_each * tile_size;
  const std::uint32_t iterations = traversal.iterations;
  // A buffer that is read many times is in a cache, where prefetches only compete with loads.
  const bool prefetches = traversal.passes == 1;
  const Recurrence<T> iterate;
  Words words = words_of<T>(hn::Zero(hn::ScalableTag<T>()));
  for (std::uint32_t pass = 0; pass < traversal.passes; ++pass) {
    // Or the compiler could make one pass and multiply.
    asm volatile("" ::: "memory");
    for (const T* tile = first; tile != first + stride; tile += tile_size) {
      for (std::size_t column = 0; column < row_bytes / sizeof(T); column += lanes) {
        words =
            mix_columns<T, streams>(tile + column, stride, iterations, iterate, prefetches, words);
      }
    }
  }
  return total_of(words);
}

template <typename T>
std::uint32_t mix_tiles(const void* tiles, const Traversal& traversal) {
  const auto* first = static_cast<const T*>(tiles);
  const std::size_t tiles_each = traversal.tiles / most_streams;
  const std::size_t left_over = traversal.tiles % most_streams;
  const T* rest = first + (traversal.tiles - left_over) * (tile_bytes / sizeof(T));
  return mix_streams<T, most_streams>(first, tiles_each, traversal) +
         mix_streams<T, 1>(rest, left_over, traversal);
}

std::uint32_t mix(Precision precision, const void* tiles, const Traversal& traversal) {
  if (precision == Precision::int32) {
    return mix_tiles<std::uint32_t>(tiles, traversal);
  }
  return precision == Precision::fp64 ? mix_tiles<double>(tiles, traversal)
                                      : mix_tiles<float>(tiles, traversal);
}

}  // namespace
}  // namespace benchd::mixbench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchd::mixbench {

HWY_EXPORT(mix);

std::uint32_t mix_on_cpu(Precision precision, const void* tiles, const Traversal& traversal) {
  return HWY_DYNAMIC_DISPATCH(mix)(precision, tiles, traversal);
}

}  // namespace benchd::mixbench
#endif
