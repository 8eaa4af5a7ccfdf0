// A thread goes through its words in a few streams, a cache line of each at a time, which keeps
// several of the memory's prefetchers busy. Writes pass the caches by.

#include "kernels/workloads/memtest/cpu_kernels.h"

#include <hwy/cache_control.h>

#include <array>
#include <atomic>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/workloads/memtest/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace benchd::memtest::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<std::uint64_t>;
using Words = hn::Vec<Tag>;

constexpr std::size_t line_words = 8;
constexpr std::ptrdiff_t prefetch_words = 256;

// As `shaped`.
template <Shape shape>
HWY_INLINE Words shaped_words(Words x) {
  if constexpr (shape == Shape::walking) {
    return hn::Set(Tag(), 1) << hn::And(x, hn::Set(Tag(), 63));
  } else if constexpr (shape == Shape::random) {
    x = hn::Xor(x, hn::ShiftRight<29>(x));
    x = hn::Add(x, hn::ShiftLeft<17>(x));
    return hn::Xor(x, hn::ShiftRight<32>(x));
  } else {
    return x;
  }
}

HWY_INLINE Words first_terms(const Pattern& pattern) {
  HWY_ALIGN std::array<std::uint64_t, line_words> terms{};
  for (std::size_t lane = 0; lane < line_words; ++lane) {
    terms[lane] = pattern.first + lane * pattern.step;
  }
  return hn::Load(Tag(), terms.data());
}

// From the registers, since reading again might give the right word.
HWY_NOINLINE void tally_lanes(Words expected, Words found, std::uint64_t index, Tally& tally) {
  HWY_ALIGN std::array<std::uint64_t, line_words> right{};
  HWY_ALIGN std::array<std::uint64_t, line_words> read{};
  hn::Store(expected, Tag(), right.data());
  hn::Store(found, Tag(), read.data());
  for (std::size_t lane = 0; lane < line_words; ++lane) {
    if (right[lane] != read[lane]) {
      tally_word(
          tally, {index + lane, right[lane], read[lane]},
          [](std::uint32_t& to, std::uint32_t more) { return std::atomic_ref(to).fetch_add(more); },
          [](std::uint32_t& to, std::uint32_t bits) { std::atomic_ref(to).fetch_or(bits); });
    }
  }
}

// Inversions must move through the addresses in order.
constexpr std::size_t streams_for(Action action) { return action == Action::invert ? 1 : 4; }

template <Shape shape, Action action>
HWY_NOINLINE void sweep_words(std::uint64_t* words, const Sweep sweep, Tally& tally) {
  const Tag d;
  constexpr std::size_t streams = streams_for(action);
  const Pattern pattern = sweep.pattern;
  const Words start = first_terms(pattern);
  const Words mask = hn::Set(d, pattern.mask);
  const Words stride = hn::Set(d, hn::Lanes(d) * pattern.step);
  const std::size_t stream_words = sweep.words / streams;
  const std::ptrdiff_t ahead =
      (sweep.descends ? -prefetch_words : prefetch_words) / std::ptrdiff_t{streams};
  for (std::size_t done = 0; done < stream_words; done += line_words) {
    const std::size_t offset = sweep.descends ? stream_words - line_words - done : done;
    for (std::size_t line = offset; line < sweep.words; line += stream_words) {
      if constexpr (action != Action::write) {
        __builtin_prefetch(words + line + ahead);
      }
      Words x = hn::Add(start, hn::Set(d, line * pattern.step));
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < line_words; lane += hn::Lanes(d)) {
        std::uint64_t* place = words + line + lane;
        const Words expected = hn::Xor(shaped_words<shape>(x), mask);
        x = hn::Add(x, stride);
        if constexpr (action == Action::write) {
          hn::Stream(expected, d, place);
          continue;
        }
        const Words found = hn::Load(d, place);
        if (HWY_UNLIKELY(!hn::AllTrue(d, hn::Eq(found, expected)))) {
          tally_lanes(expected, found, sweep.first_index + line + lane, tally);
        }
        if constexpr (action == Action::invert) {
          hn::Store(hn::Not(expected), d, place);
        }
      }
    }
  }
  hwy::FlushStream();
}

template <Shape shape>
void sweep_shape(std::uint64_t* words, const Sweep& sweep, Tally& tally) {
  switch (sweep.action) {
    case Action::write:
      sweep_words<shape, Action::write>(words, sweep, tally);
      break;
    case Action::check:
      sweep_words<shape, Action::check>(words, sweep, tally);
      break;
    case Action::invert:
      sweep_words<shape, Action::invert>(words, sweep, tally);
      break;
  }
}

void sweep_any(std::uint64_t* words, const Sweep& sweep, Tally& tally) {
  switch (sweep.pattern.shape) {
    case Shape::plain:
      sweep_shape<Shape::plain>(words, sweep, tally);
      break;
    case Shape::walking:
      sweep_shape<Shape::walking>(words, sweep, tally);
      break;
    case Shape::random:
      sweep_shape<Shape::random>(words, sweep, tally);
      break;
  }
}

}  // namespace
}  // namespace benchd::memtest::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchd::memtest {

HWY_EXPORT(sweep_any);

void sweep_on_cpu(std::uint64_t* words, const Sweep& sweep, Tally& tally) {
  HWY_DYNAMIC_DISPATCH(sweep_any)(words, sweep, tally);
}

}  // namespace benchd::memtest
#endif
