#include "kernels/workloads/mixbench/reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/harness/base/random.h"
#include "kernels/harness/base/short_floats.h"

namespace benchd::mixbench {
namespace {

// Each arithmetic computes in Value, and keeps its elements in memory as Stored.
template <typename Real>
struct NativeReals {
  using Stored = Real;
  using Value = Real;

  static Value load(Stored stored) { return stored; }
  static Stored store(Value value) { return value; }
  static Value draw(harness::Random& random) { return static_cast<Real>(random.symmetric()); }
  static Value add(Value a, Value b) { return a + b; }
  static Value iterate(Value v, Rounding rounding) {
    constexpr auto addend = static_cast<Real>(real_addend);
    return rounding == Rounding::fused ? std::fma(v, v, addend) : v * v + addend;
  }
};

// A double holds a sum or a multiply-add of halves exactly, which leaves one rounding to do.
struct Halves {
  using Stored = std::uint16_t;
  using Value = double;

  static double round(double value) {
    // Beside this, a double has room only for the digits that a half keeps.
    constexpr std::uint64_t exponent_mask = 0x7ff0'0000'0000'0000;
    const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & exponent_mask);
    const double shift = std::max(power, 0x1p-14) * 0x1.8p42;
    return std::copysign((value + shift) - shift, value);
  }
  static Value load(Stored stored) { return static_cast<Value>(std::bit_cast<Fp16>(stored)); }
  static Stored store(Value value) { return std::bit_cast<Stored>(Fp16(value)); }
  static Value draw(harness::Random& random) { return round(random.symmetric()); }
  static Value add(Value a, Value b) { return round(a + b); }
  static Value iterate(Value v, Rounding rounding) {
    return round((rounding == Rounding::fused ? v * v : round(v * v)) + real_addend);
  }
};

struct Integers {
  using Stored = std::uint32_t;
  using Value = std::uint32_t;

  static Value load(Stored stored) { return stored; }
  static Stored store(Value value) { return value; }
  static Value draw(harness::Random& random) {
    return static_cast<Value>(random.below(std::size_t{1} << 32));
  }
  static Value add(Value a, Value b) { return a + b; }
  static Value iterate(Value v, Rounding /*rounding*/) {
    return v * integer_multiplier + integer_addend;
  }
};

template <typename Function>
auto in_arithmetic(Precision precision, const Function& function) {
  switch (precision) {
    case Precision::fp8:
    case Precision::int8:
    case Precision::bf16:
    case Precision::tf32:  // not offered
      break;
    case Precision::fp16:
      return function(Halves{});
    case Precision::fp32:
      return function(NativeReals<float>{});
    case Precision::fp64:
      return function(NativeReals<double>{});
    case Precision::int32:
      break;
  }
  return function(Integers{});
}

template <typename To, typename From>
std::vector<To> same_bits(const std::vector<From>& from) {
  std::vector<To> to(from.size() * sizeof(From) / sizeof(To));
  std::memcpy(to.data(), from.data(), to.size() * sizeof(To));
  return to;
}

// The words of the columns' sums, tile after tile.
template <typename Arithmetic>
std::vector<std::uint32_t> column_sums(const std::vector<std::uint32_t>& pattern,
                                       std::uint32_t iterations, Rounding rounding) {
  using Stored = Arithmetic::Stored;
  const std::vector<Stored> elements = same_bits<Stored>(pattern);
  std::vector<typename Arithmetic::Value> values(elements.size());
  std::ranges::transform(elements, values.begin(), Arithmetic::load);
  for (std::uint32_t iteration = 0; iteration < iterations; ++iteration) {
    for (auto& value : values) {
      value = Arithmetic::iterate(value, rounding);
    }
  }

  constexpr std::size_t columns = row_bytes / sizeof(Stored);
  std::vector<Stored> sums;
  for (std::size_t tile = 0; tile < pattern_tiles; ++tile) {
    for (std::size_t column = 0; column < columns; ++column) {
      const auto at = [&](std::size_t row) {
        return values[(tile * tile_rows + row) * columns + column];
      };
      sums.push_back(Arithmetic::store(
          Arithmetic::add(Arithmetic::add(at(0), at(1)), Arithmetic::add(at(2), at(3)))));
    }
  }
  return same_bits<std::uint32_t>(sums);
}

}  // namespace

std::vector<std::uint32_t> make_pattern(Precision precision, std::uint64_t seed) {
  return in_arithmetic(precision, [&]<typename Arithmetic>(Arithmetic) {
    using Stored = Arithmetic::Stored;
    harness::Random random(seed);
    std::vector<Stored> elements(pattern_tiles * tile_bytes / sizeof(Stored));
    std::ranges::generate(elements, [&] { return Arithmetic::store(Arithmetic::draw(random)); });
    return same_bits<std::uint32_t>(elements);
  });
}

std::uint32_t reference_checksum(Precision precision, const std::vector<std::uint32_t>& pattern,
                                 const Traversal& traversal, Rounding rounding) {
  const std::vector<std::uint32_t> words =
      in_arithmetic(precision, [&]<typename Arithmetic>(Arithmetic) {
        return column_sums<Arithmetic>(pattern, traversal.iterations, rounding);
      });
  std::uint32_t checksum = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t tile = i / (words.size() / pattern_tiles);
    const std::size_t copies = (traversal.tiles + pattern_tiles - 1 - tile) / pattern_tiles;
    checksum += words[i] * static_cast<std::uint32_t>(copies);
  }
  return checksum * traversal.passes;
}

}  // namespace benchd::mixbench
