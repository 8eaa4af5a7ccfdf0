#include "kernels/workloads/gemm/validation.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "kernels/harness/base/short_floats.h"
#include "kernels/workloads/gemm/reference.h"

namespace benchd::gemm {
namespace {

template <typename Real>
struct Trial {
  Trial(Shape shape, Precision precision, std::uint64_t seed = 1)
      : problem{shape, precision},
        reference(problem, seed),
        a(shape.m * shape.k),
        b(shape.k * shape.n),
        c(shape.m * shape.n) {
    reference.generate_b(std::as_writable_bytes(std::span(b)));
    reference.generate_a(std::as_writable_bytes(std::span(a)));
  }

  void multiply() {
    const auto [m, n, k] = problem.shape;
    for (std::size_t entry = 0; entry < m * n; ++entry) {
      c[entry] = 0;
      for (std::size_t p = 0; p < k; ++p) {
        c[entry] += a[entry / n * k + p] * b[p * n + entry % n];
      }
    }
  }

  [[nodiscard]] double error() const {
    return reference.relative_error(std::as_bytes(std::span(c)));
  }
  [[nodiscard]] bool passes() const { return error() <= tolerance(problem); }

  Problem problem;
  Reference reference;
  std::vector<Real> a;
  std::vector<Real> b;
  std::vector<Real> c;
};

void round_to_tf32(std::vector<float>& values) {
  for (float& value : values) {
    value = std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1fffU);
  }
}

TEST(GemmReference, PassesAPlainSumWhateverTheSeedAndShape) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    for (const Shape shape : {Shape{1, 1, 1}, Shape{1, 1, 500}, Shape{1, 500, 1}, Shape{5, 3, 2}}) {
      Trial<float> single(shape, Precision::fp32, seed);
      single.multiply();
      EXPECT_TRUE(single.passes()) << "seed " << seed;
      Trial<double> twice(shape, Precision::fp64, seed);
      twice.multiply();
      EXPECT_TRUE(twice.passes()) << "seed " << seed;
    }
  }
}

TEST(GemmReference, EstimatesTheRelativeNormOfTheError) {
  Trial<double> trial({400, 60, 50}, Precision::fp64);
  trial.multiply();
  for (double& entry : trial.c) {
    entry *= 1.001;
  }
  EXPECT_NEAR(trial.error(), 1e-3, 0.3e-3);
}

TEST(GemmReference, FailsTf32PassedOffAsFp32) {
  Trial<float> trial({16, 16, 8192}, Precision::fp32);
  round_to_tf32(trial.a);
  round_to_tf32(trial.b);
  trial.multiply();
  EXPECT_FALSE(trial.passes());
  EXPECT_LT(trial.error(), 8192 * 0x1p-24) << "the textbook bound would have let it through";
  EXPECT_LT(trial.error(), tolerance({trial.problem.shape, Precision::tf32}));
}

TEST(GemmReference, FailsAnyOneWrongOrUnwrittenEntry) {
  Trial<float> trial({13, 17, 100}, Precision::fp32);
  trial.multiply();
  for (float& entry : trial.c) {
    const float right = entry;
    entry = right + 0.01F;
    EXPECT_FALSE(trial.passes());
    entry = std::nanf("");
    EXPECT_FALSE(trial.passes());
    entry = right;
  }
  EXPECT_TRUE(trial.passes());
}

// With one term in each sum, some rows are larger than the typical entry, and so is their rounding.
TEST(GemmReference, FailsOneEntryThatIsOffByATypicalOneInALargeBf16Product) {
  const auto widen = [](std::uint16_t bits) {
    return std::bit_cast<float>(std::uint32_t{bits} << 16U);
  };
  const auto narrow = [](float value) {
    return static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(value) + 0x8000U) >> 16U);
  };
  for (const Shape shape : {Shape{40, 20011, 1}, Shape{20, 20011, 8}}) {
    Trial<std::uint16_t> trial(shape, Precision::bf16);
    for (std::size_t entry = 0; entry < trial.c.size(); ++entry) {
      float sum = 0;
      for (std::size_t p = 0; p < shape.k; ++p) {
        sum += widen(trial.a[entry / shape.n * shape.k + p]) *
               widen(trial.b[p * shape.n + entry % shape.n]);
      }
      trial.c[entry] = narrow(sum);
    }
    const auto error = [&] {
      return trial.reference.segment_error(std::as_bytes(std::span(trial.c)));
    };
    EXPECT_LT(error(), segment_tolerance * 0.6);
    const auto typical = static_cast<float>(trial.reference.typical_entry());
    for (const std::size_t entry : {std::size_t{0}, std::size_t{77777}, trial.c.size() - 1}) {
      const std::uint16_t right = trial.c[entry];
      trial.c[entry] = narrow(widen(right) + typical);
      EXPECT_TRUE(trial.passes()) << "the norm alone would have let it through";
      EXPECT_GT(error(), segment_tolerance);
      trial.c[entry] = right;
    }
  }
}

TEST(GemmReference, FailsAnInt8ProductWithOneEntryOffByOneOrWithBReadByRows) {
  const Shape shape{31, 45, 45};
  Trial<std::int8_t> trial(shape, Precision::int8);
  const auto multiply = [&](std::size_t p_stride, std::size_t j_stride) {
    std::vector<std::int32_t> c(shape.m * shape.n);
    for (std::size_t entry = 0; entry < c.size(); ++entry) {
      for (std::size_t p = 0; p < shape.k; ++p) {
        c[entry] += trial.a[entry / shape.n * shape.k + p] *
                    trial.b[p * p_stride + entry % shape.n * j_stride];
      }
    }
    return c;
  };
  const auto passes = [&](const std::vector<std::int32_t>& c) {
    const auto bytes = std::as_bytes(std::span(c));
    return trial.reference.relative_error(bytes) <= tolerance(trial.problem) &&
           trial.reference.segment_error(bytes) <= segment_tolerance;
  };
  std::vector<std::int32_t> c = multiply(1, shape.k);
  EXPECT_TRUE(passes(c));
  c[700] += 1;
  EXPECT_FALSE(passes(c));
  EXPECT_FALSE(passes(multiply(shape.n, 1)));
}

TEST(GemmReference, StoresFp8AsE4m3) {
  for (const auto& [value, bits] : {std::pair(0.5, 0x30), std::pair(-0.9375, 0xb7),
                                    std::pair(0x1p-6, 0x08), std::pair(0x7p-9, 0x07)}) {
    EXPECT_EQ(std::bit_cast<std::uint8_t>(Fp8(value)), bits);
    EXPECT_EQ(static_cast<double>(Fp8(value * 1.01)), value);
  }
}

TEST(GemmReference, StoresTheSameValuesInSixteenBits) {
  const Trial<float> wide({1, 1, 1}, Precision::fp32);
  const Trial<std::uint16_t> bf16({1, 1, 1}, Precision::bf16);
  EXPECT_EQ(bf16.a[0], std::bit_cast<std::uint32_t>(wide.a[0]) >> 16U);

  Trial<std::uint16_t> fp16({1, 1, 1}, Precision::fp16);
  const int bits = fp16.a[0];
  EXPECT_NEAR(std::ldexp(1024 + bits % 1024, bits / 1024 % 32 - 25), std::abs(wide.a[0]), 0x1p-11);
  fp16.c[0] = 0xffff;
  EXPECT_TRUE(std::isnan(fp16.error()));
}

}  // namespace
}  // namespace benchd::gemm
