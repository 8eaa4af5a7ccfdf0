#pragma once

#include <functional>

#include "kernels/workloads/spmv/variant.h"

namespace benchd::spmv {

enum class Stop : std::uint8_t { tolerance, max_iterations, breakdown };

// How a solve went. Norms are relative to that of b.
struct Course {
  Stop stop = Stop::max_iterations;
  // After a breakdown, those before it.
  std::uint64_t iterations = 0;
  double residual = 1;
  double largest_residual = 1;
  double largest_solution = 0;
};

struct Audit {
  Vector solution;
  // |b - A x| / |b|, recomputed in fp64.
  double residual;
  // How far b - A x is from the residual that the device carried along, over |b|, and how far
  // rounding can have taken it.
  double drift;
  double allowed_drift;
};

// Drives BiCGStab on an engine, from x = 0.
class Solver {
 public:
  using Listener = std::function<void(std::uint64_t iteration, double residual)>;

  Solver(Engine& engine, const Matrix& matrix, Vector b);

  void reset();
  // Launches one iteration. This is what is timed.
  void iterate();
  // Waits for the device after each iteration, to see whether to go on.
  Course solve(double tolerance, std::uint64_t max_iterations, const Listener& listener);
  // The device must be at the end of that course.
  Audit audit(const Course& course);
  // Whether the device, which has made the course's iterations again, ends as it did then. After a
  // breakdown, this makes one more.
  bool repeats(const Course& course);
  [[nodiscard]] harness::Outputs outputs() const { return engine_.outputs(); }

 private:
  Engine& engine_;
  const Matrix& matrix_;
  // b is divided by 2^exponent_, which brings its norm near 1 and keeps squares within fp32.
  int exponent_;
  Vector b_;
  double b_norm_;
  // Norms are given over this: b's, or 1 if that is zero.
  double unit_;
};

}  // namespace benchd::spmv
