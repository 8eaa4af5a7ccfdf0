#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

// The short formats as references read and write them. They round toward zero, which is harmless
// where a reference reads back what is stored.
namespace benchd {

// E4M3, for magnitudes below 1.
class Fp8 {
 public:
  explicit Fp8(double value) {
    const auto magnitude = static_cast<float>(std::abs(value));
    const std::uint32_t rest = magnitude < 0x1p-6F
                                   ? static_cast<std::uint32_t>(magnitude * 0x1p9F)
                                   : (std::bit_cast<std::uint32_t>(magnitude) >> 20U) - rebias;
    bits_ = static_cast<std::uint8_t>(rest | (std::signbit(value) ? sign : 0U));
  }

  explicit operator double() const {
    const std::uint32_t rest = bits_ & ~sign;
    const float magnitude = rest < 8 ? static_cast<float>(rest) * 0x1p-9F
                                     : std::bit_cast<float>((rest + rebias) << 20U);
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(magnitude) | (bits_ & sign) << 24U);
  }

 private:
  static constexpr std::uint32_t sign = 0x80;
  // The exponent's bias is 127 in fp32 and 7 here.
  static constexpr std::uint32_t rebias = 120 << 3;
  std::uint8_t bits_;
};

class Fp16 {
 public:
  explicit Fp16(double value)
      : bits_(static_cast<std::uint16_t>(
            (std::signbit(value) ? sign : 0U) |
            (std::bit_cast<std::uint32_t>(static_cast<float>(std::abs(value) / rebias)) >> 13U))) {}

  explicit operator double() const {
    if ((bits_ & exponent) == exponent) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    const double magnitude = rebias * std::bit_cast<float>((bits_ & ~sign) << 13U);
    return (bits_ & sign) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr std::uint32_t sign = 0x8000;
  static constexpr std::uint32_t exponent = 0x7c00;
  // The exponent's bias is 127 in fp32 and 15 here.
  static constexpr double rebias = 0x1p112;
  std::uint16_t bits_;
};

class Bf16 {
 public:
  explicit Bf16(double value)
      : bits_(static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) >>
                                         16U)) {}

  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16U); }

 private:
  std::uint16_t bits_;
};

}  // namespace benchd
