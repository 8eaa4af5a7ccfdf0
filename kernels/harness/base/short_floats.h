#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

// The 16-bit formats as references read and write them. They round toward zero, which is harmless
// where a reference reads back what is stored.
namespace benchd {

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
