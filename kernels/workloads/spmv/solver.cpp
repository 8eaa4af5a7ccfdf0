#include "kernels/workloads/spmv/solver.h"

#include <algorithm>
#include <cmath>

#include "kernels/harness/measure/validation.h"
#include "kernels/workloads/spmv/reference.h"

namespace benchd::spmv {
namespace {

Vector times_power_of_two(Vector values, int exponent) {
  for (double& value : values) {
    value = std::ldexp(value, exponent);
  }
  return values;
}

int norm_exponent(const Vector& values) {
  int exponent = 0;
  std::frexp(norm2(values), &exponent);
  return exponent;
}

Vector difference(Vector from, const Vector& other) {
  std::ranges::transform(from, other, from.begin(), std::minus());
  return from;
}

// Only their real parts.
Coefficients<double> read_coefficients(Engine& engine) {
  const Vector all = engine.read(Slot::coefficients, coefficient_count);
  const auto at = [&](std::size_t k) { return all[k * engine.setup().matrix.type.parts()]; };
  return {at(0), at(1), at(2), at(3), at(4), at(5), at(6)};
}

bool is_broken(const Coefficients<double>& now) {
  return !std::isfinite(now.residual_squared + now.half_residual_squared + now.solution_squared);
}

}  // namespace

Solver::Solver(Engine& engine, const Matrix& matrix, Vector b)
    : engine_(engine),
      matrix_(matrix),
      exponent_(norm_exponent(b)),
      b_(times_power_of_two(std::move(b), -exponent_)),
      b_norm_(norm2(b_)),
      unit_(b_norm_ > 0 ? b_norm_ : 1) {
  engine_.write(Slot::b, b_);
  if (engine_.setup().task == Task::solve_preconditioned) {
    engine_.write(Slot::diagonal, inverse_diagonal(matrix, engine_.setup().matrix.type));
  }
}

void Solver::reset() {
  for (const Slot slot : {Slot::x, Slot::v, Slot::p}) {
    engine_.write(slot, {});
  }
  engine_.write(Slot::r, b_);
  engine_.write(Slot::coefficients, {b_norm_ * b_norm_});  // rho; the others start at zero
}

void Solver::iterate() {
  const bool preconditioned = engine_.setup().task == Task::solve_preconditioned;
  engine_.run_pass(Pass::direction);
  engine_.multiply(preconditioned ? Slot::p_hat : Slot::p, Slot::v);
  engine_.run_pass(Pass::project);
  engine_.run_pass(Pass::half_step);
  engine_.multiply(preconditioned ? Slot::r_hat : Slot::r, Slot::t);
  engine_.run_pass(Pass::stabilise);
  engine_.run_pass(Pass::update);
}

Course Solver::solve(double tolerance, std::uint64_t max_iterations, const Listener& listener) {
  reset();
  Course course{.residual = b_norm_ / unit_};
  listener(0, course.residual);
  while (course.residual > tolerance) {
    if (course.iterations == max_iterations) {
      return course;
    }
    iterate();
    const Coefficients<double> now = read_coefficients(engine_);
    if (is_broken(now)) {
      course.stop = Stop::breakdown;
      return course;
    }
    course.residual = std::sqrt(now.residual_squared) / unit_;
    course.largest_residual = std::max(
        {course.largest_residual, course.residual, std::sqrt(now.half_residual_squared) / unit_});
    course.largest_solution =
        std::max(course.largest_solution, std::sqrt(now.solution_squared) / unit_);
    listener(++course.iterations, course.residual);
  }
  course.stop = Stop::tolerance;
  return course;
}

bool Solver::repeats(const Course& course) {
  if (course.iterations > 0 &&
      std::sqrt(read_coefficients(engine_).residual_squared) / unit_ != course.residual) {
    return false;
  }
  if (course.stop != Stop::breakdown) {
    return true;
  }
  iterate();
  return is_broken(read_coefficients(engine_));
}

Audit Solver::audit(const Course& course) {
  const Shape& shape = matrix_.shape();
  Vector x = engine_.read(Slot::x, shape.rows);
  const Vector residual = difference(b_, reference_product(matrix_, x).y);
  const double drift = norm2(difference(residual, engine_.read(Slot::r, shape.rows))) / unit_;
  // Each iteration adds a few roundings of the largest iterate and residual so far (Greenbaum,
  // 1997). The square of a tiny iterate underflows on the device, so the last one counts too.
  const double largest_solution = std::max(course.largest_solution, norm2(x) / unit_);
  const double row_length = static_cast<double>(shape.entries) / static_cast<double>(shape.rows);
  const double roundings = static_cast<double>(course.iterations + 1) * (4 + std::sqrt(row_length));
  return {.solution = times_power_of_two(std::move(x), exponent_),
          .residual = norm2(residual) / unit_,
          .drift = drift,
          .allowed_drift = roundings * harness::roundoff_of(engine_.setup().matrix.type.is_fp64) *
                           (norm_bound(matrix_) * largest_solution + course.largest_residual)};
}

}  // namespace benchd::spmv
