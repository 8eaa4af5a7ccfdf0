#pragma once

#include <optional>
#include <vector>

#include "kernels/harness/measure/validation.h"
#include "kernels/workloads/bem/computed.h"
#include "kernels/workloads/bem/reference.h"

namespace benchd::bem {

// Of an error over Expected::scale.
inline double tolerance(bool is_fp64) { return is_fp64 ? 1e-11 : 2e-5; }

// The entries of a matrix that are held to the reference: a lattice, shifted at random, with an
// entry in every square of 32 x 32. A smaller matrix has a finer one, so that 99 times in 100 it
// meets one of any 0.1% of the entries.
class Lattice {
 public:
  explicit Lattice(std::size_t size);

  [[nodiscard]] std::size_t first_column(std::size_t row) const {
    return (shift_ + row * side_) % period_;
  }
  // From one column of a row to its next.
  [[nodiscard]] std::size_t period() const { return period_; }

 private:
  std::size_t side_;
  std::size_t period_;
  std::size_t shift_;
};

// Takes in a matrix row by row, for its summaries and its errors at sampled entries.
class MatrixSurvey {
 public:
  MatrixSurvey(const Space& space, const Reference& reference);

  void add_row(int row, std::span<const Complex> entries);

  [[nodiscard]] double frobenius() const { return std::sqrt(squares_); }
  [[nodiscard]] Complex trace() const { return trace_; }
  [[nodiscard]] Complex bilinear() const { return bilinear_; }
  // Over entries with pairs of triangles that touch, and over a Lattice.
  [[nodiscard]] double touching_error() const { return touching_.value(); }
  [[nodiscard]] double sampled_error() const { return sampled_.value(); }
  // Of a real or an imaginary part.
  [[nodiscard]] double largest() const { return largest_; }
  // Whether an entry was not finite where the reference, too, has triangles that cross.
  [[nodiscard]] bool is_singular(bool is_fp64) const;

 private:
  struct Sample {
    int row;
    int column;
    Complex found;
  };

  [[nodiscard]] std::vector<int> touching_columns(int row) const;
  // Empties them.
  void compare(std::vector<Sample>& samples, harness::WorstError& worst) const;

  const Space& space_;
  const Reference& reference_;
  std::vector<double> u_;
  std::vector<double> v_;
  std::vector<std::size_t> touching_rows_;
  Lattice lattice_;
  std::vector<Sample> touching_samples_;
  std::vector<Sample> samples_;
  std::optional<Sample> not_finite_;
  double largest_ = 0;
  double squares_ = 0;
  Complex trace_;
  Complex bilinear_;
  harness::WorstError touching_;
  harness::WorstError sampled_;
};

// The worst over a sample of the points. It is NaN if any value at all is not finite.
double field_error(const Reference& reference, const std::vector<double>& coefficients,
                   const std::vector<Vec3>& points, const std::vector<Complex>& field);

// The largest Expected::scale at a sample of the points.
double field_scale(const Reference& reference, const std::vector<double>& coefficients,
                   const std::vector<Vec3>& points);

// Whether a value is not finite at a point that lies on the surface's quadrature points, as far as
// the precision can tell.
bool is_singular(const Reference& reference, const Mesh& mesh,
                 const std::vector<double>& coefficients, const std::vector<Vec3>& points,
                 const std::vector<Complex>& field, bool is_fp64);

// Whether a point lies within the ball around some triangle, where the regular rule is too coarse.
bool any_near_surface(const Mesh& mesh, const std::vector<Vec3>& points);

}  // namespace benchd::bem
