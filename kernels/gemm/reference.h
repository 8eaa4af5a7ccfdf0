#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/gemm/problem.h"
#include "kernels/harness/random.h"

namespace benchd::gemm {

// Generates A and B, and judges a C without keeping either. For a random vector x of unit variance,
// |C x - A (B x)| estimates the Frobenius norm of C - A B (Freivalds's test). So every entry is
// checked, at the cost of reading each matrix once.
class Reference {
 public:
  Reference(const Problem& problem, std::uint64_t seed);

  // Call them in this order. Entries are uniform in [-1, 1).
  void generate_b(std::span<std::byte> b);
  void generate_a(std::span<std::byte> a);

  // The estimated norm of C - A B, over the root of the sum of all (a_ip b_pj)^2. That is the norm
  // to be expected of A B, but unlike the actual norm it cannot vanish by cancellation.
  [[nodiscard]] double relative_error(std::span<const std::byte> c) const;

  static std::size_t memory_bytes(const Shape& shape);

 private:
  Problem problem_;
  harness::Random random_;
  std::vector<double> x_;
  // Wider than fp64, or the reference would be no more accurate than what it judges.
  std::vector<long double> b_x_;
  std::vector<long double> a_b_x_;
  std::vector<double> b_row_squares_;
  double product_squares_ = 0;
};

}  // namespace benchd::gemm
