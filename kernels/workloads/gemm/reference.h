#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/harness/base/random.h"
#include "kernels/workloads/gemm/problem.h"

namespace benchd::gemm {

// Generates A and B, and judges a C without keeping either. For a random vector x of unit variance,
// |C x - A (B x)| estimates the Frobenius norm of C - A B (Freivalds's test). So every entry is
// checked, at the cost of reading each matrix once. One wrong entry would drown in the rounding of
// all the others, so the same is done for each segment of each row, with the signs of x alone.
class Reference {
 public:
  Reference(const Problem& problem, std::uint64_t seed);

  // Call them in this order. Entries are uniform in [-1, 1), or 128 times that in int8.
  void generate_b(std::span<std::byte> b);
  void generate_a(std::span<std::byte> a);

  // The estimated norm of C - A B, over the root of the sum of all (a_ip b_pj)^2. That is the norm
  // to be expected of A B, but unlike the actual norm it cannot vanish by cancellation.
  [[nodiscard]] double relative_error(std::span<const std::byte> c) const;

  // The largest error of a segment's signed sum, over typical_entry().
  [[nodiscard]] double segment_error(std::span<const std::byte> c) const;
  // The root mean square to be expected of an entry of C.
  [[nodiscard]] double typical_entry() const;

  static std::size_t memory_bytes(const Problem& problem);

 private:
  void generate_b_by_columns(std::span<std::byte> b);
  [[nodiscard]] float signed_sum(std::span<const float> row, std::size_t segment) const;

  Problem problem_;
  harness::Random random_;
  std::vector<double> x_;
  // Wider than fp64, or the reference would be no more accurate than what it judges.
  std::vector<long double> b_x_;
  std::vector<long double> a_b_x_;
  std::vector<double> b_row_squares_;
  double product_squares_ = 0;
  std::size_t segments_;
  std::vector<float> signs_;
  // As [segment][row of B] and [row of A][segment].
  std::vector<float> b_sums_;
  std::vector<float> a_b_sums_;
};

}  // namespace benchd::gemm
