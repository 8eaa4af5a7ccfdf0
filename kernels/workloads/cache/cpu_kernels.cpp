// One addition for each load, into enough sums that none waits for another. Every core can add
// vectors at least as fast as it loads them.

#include "kernels/workloads/cache/cpu_kernels.h"

#include <array>

#include "kernels/workloads/cache/problem.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/cache/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace benchd::cache::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

std::uint32_t read_passes(const std::uint32_t* window, std::size_t bytes, std::size_t passes) {
  constexpr hn::ScalableTag<std::uint32_t> tag;
  constexpr std::size_t chains = 8;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  static_assert(grain_bytes % (chains * lanes * sizeof(std::uint32_t)) == 0);
  std::array<hn::Vec<decltype(tag)>, chains> sums;
  sums.fill(hn::Zero(tag));
  const std::size_t window_words = bytes / sizeof(std::uint32_t);
  for (; passes > 0; --passes) {
    // Or the compiler could read one pass and multiply.
    asm volatile("" : "+r"(window));
    const std::uint32_t* end = window + window_words;
    for (const std::uint32_t* words = window; words != end; words += chains * lanes) {
      for (std::size_t chain = 0; chain < chains; ++chain) {
        sums[chain] = sums[chain] + hn::Load(tag, words + chain * lanes);
      }
    }
  }
  for (std::size_t chain = 1; chain < chains; ++chain) {
    sums[0] = sums[0] + sums[chain];
  }
  return hn::GetLane(hn::SumOfLanes(tag, sums[0]));
}

}  // namespace
}  // namespace benchd::cache::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchd::cache {

HWY_EXPORT(read_passes);

std::uint32_t read_on_cpu(const std::uint32_t* window, std::size_t bytes, std::size_t passes) {
  return HWY_DYNAMIC_DISPATCH(read_passes)(window, bytes, passes);
}

}  // namespace benchd::cache
#endif
