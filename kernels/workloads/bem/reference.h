#pragma once

#include <array>
#include <complex>
#include <vector>

#include "kernels/workloads/bem/operators.h"
#include "kernels/workloads/bem/quadrature.h"
#include "kernels/workloads/bem/space.h"

// The formulas of docs/workloads/bem.md, point by point, in fp64.
namespace benchd::bem {

using Complex = std::complex<double>;

struct Expected {
  Complex value;
  // The sum of the magnitudes of its terms. A term counts for more where rounding a coordinate
  // moves it much: across a gap that is small, or of many wavelengths, beside the whole surface.
  double scale = 0;
};

class Reference {
 public:
  Reference(const Space& space, const Operator& op, double wavenumber);

  [[nodiscard]] Expected entry(int row, int column) const;
  // The first component alone, unless the operator is Maxwell's.
  [[nodiscard]] std::array<Expected, 3> field(const std::vector<double>& coefficients,
                                              const Vec3& point) const;

  struct Piece {
    int triangle;
    int corner;
  };
  // Where an unknown's function lives.
  [[nodiscard]] const std::vector<Piece>& support(int unknown) const { return supports_[unknown]; }

 private:
  // G, and the gradient with respect to x over x - y.
  [[nodiscard]] std::array<Complex, 2> green(double r) const;
  [[nodiscard]] double rwg_divergence(Piece piece) const;
  [[nodiscard]] double sensitivity(double gap, double reach) const;
  [[nodiscard]] Expected integral(Piece test, Piece trial) const;

  const Space& space_;
  const Mesh& mesh_;
  Operator op_;
  double k_;
  std::vector<std::vector<Piece>> supports_;
};

}  // namespace benchd::bem
