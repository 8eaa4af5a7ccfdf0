#pragma once

#include <vector>

#include "kernels/bem/computed.h"
#include "kernels/bem/reference.h"
#include "kernels/harness/validation.h"

namespace benchd::bem {

// Of an error over Expected::scale.
inline double tolerance(bool is_fp64) { return is_fp64 ? 1e-11 : 2e-5; }

// Takes in a matrix row by row, for its summaries and its errors at sampled entries.
class MatrixSurvey {
 public:
  MatrixSurvey(const Space& space, const Reference& reference);

  void add_row(int row, std::span<const Complex> entries);

  [[nodiscard]] double frobenius() const { return std::sqrt(squares_); }
  [[nodiscard]] Complex trace() const { return trace_; }
  [[nodiscard]] Complex bilinear() const { return bilinear_; }
  // Over entries with pairs of triangles that touch, and entries picked at random.
  [[nodiscard]] double touching_error() const { return touching_.value(); }
  [[nodiscard]] double sampled_error() const { return sampled_.value(); }

 private:
  [[nodiscard]] std::vector<int> touching_columns(int row) const;

  const Space& space_;
  const Reference& reference_;
  std::vector<double> u_;
  std::vector<double> v_;
  std::vector<std::size_t> touching_rows_;
  std::vector<std::size_t> sampled_rows_;
  double squares_ = 0;
  Complex trace_;
  Complex bilinear_;
  harness::WorstError touching_;
  harness::WorstError sampled_;
};

// The worst over a sample of the points. It is NaN if any value at all is not finite.
double field_error(const Reference& reference, const std::vector<double>& coefficients,
                   const std::vector<Vec3>& points, const std::vector<Complex>& field);

// Whether a point lies within the ball around some triangle, where the regular rule is too coarse.
bool any_near_surface(const Mesh& mesh, const std::vector<Vec3>& points);

}  // namespace benchd::bem
