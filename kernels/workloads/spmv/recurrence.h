#pragma once

#include "kernels/workloads/spmv/scalar.h"

// BiCGStab (van der Vorst, 1992), preconditioned on the right by a diagonal D, as passes over the
// vectors between its two products. The CPU and CUDA share this; opencl_solver.cl mirrors it.
//
//   direction   p = r + beta (p - omega v),  p_hat = D p        then v = A p_hat
//   project     alpha = rho / (b, v)
//   half_step   r = r - alpha v,  r_hat = D r                   then t = A r_hat
//   stabilise   omega = (t, r) / (t, t)
//   update      x = x + alpha p_hat + omega r_hat,  r = r - omega t,  rho = (b, r),  beta
namespace benchd::spmv {

enum class Pass : std::uint8_t { direction, project, half_step, stabilise, update };

constexpr bool has_sums(Pass pass) { return pass != Pass::direction && pass != Pass::half_step; }

// They stay on the device, so that an iteration never waits for the host.
template <typename T>
struct Coefficients {
  T rho;
  T alpha;
  T omega;
  T beta;
  T residual_squared;
  T half_residual_squared;
  T solution_squared;
};

inline constexpr std::size_t coefficient_count = sizeof(Coefficients<double>) / sizeof(double);

template <typename T>
struct Sums {
  T first;
  T second;
  T third;

  BENCHD_ANYWHERE Sums& operator+=(const Sums& other) {
    first += other.first;
    second += other.second;
    third += other.third;
    return *this;
  }
};

// Without a preconditioner, `diagonal` is null, p_hat is p and r_hat is r.
template <typename T>
struct Recurrence {
  T* x;
  T* v;
  T* b;
  T* r;
  T* p;
  T* t;
  T* diagonal;
  T* p_hat;
  T* r_hat;
  Coefficients<T>* coefficients;

  // Does element i of a pass, and returns its terms of the pass's sums.
  template <Pass pass>
  [[nodiscard]] BENCHD_ANYWHERE Sums<T> apply(const Coefficients<T>& c, std::size_t i) const {
    if constexpr (pass == Pass::direction) {
      store(r[i] + c.beta * (p[i] - c.omega * v[i]), p, p_hat, i);
      return {};
    } else if constexpr (pass == Pass::project) {
      return {conjugate(b[i]) * v[i], T{}, T{}};
    } else if constexpr (pass == Pass::half_step) {
      store(r[i] - c.alpha * v[i], r, r_hat, i);
      return {};
    } else if constexpr (pass == Pass::stabilise) {
      return {conjugate(t[i]) * r[i], conjugate(t[i]) * t[i], conjugate(r[i]) * r[i]};
    } else {
      const T next_x = x[i] + c.alpha * p_hat[i] + c.omega * r_hat[i];
      const T next_r = r[i] - c.omega * t[i];
      const T overlap = conjugate(b[i]) * next_r;
      x[i] = next_x;
      r[i] = next_r;
      return {overlap, conjugate(next_r) * next_r, conjugate(next_x) * next_x};
    }
  }

  // A breakdown divides by zero, which the host then sees in the residual.
  template <Pass pass>
  BENCHD_ANYWHERE void conclude(const Sums<T>& sums) const {
    if constexpr (pass == Pass::project) {
      coefficients->alpha = coefficients->rho / sums.first;
    } else if constexpr (pass == Pass::stabilise) {
      // The half step may already have solved the system.
      coefficients->omega = sums.second == T{} ? T{} : sums.first / sums.second;
      coefficients->half_residual_squared = sums.third;
    } else if constexpr (pass == Pass::update) {
      coefficients->beta =
          (sums.first / coefficients->rho) * (coefficients->alpha / coefficients->omega);
      coefficients->rho = sums.first;
      coefficients->residual_squared = sums.second;
      coefficients->solution_squared = sums.third;
    }
  }

  BENCHD_ANYWHERE void store(T value, T* plain, T* preconditioned, std::size_t i) const {
    plain[i] = value;
    if (diagonal != nullptr) {
      preconditioned[i] = diagonal[i] * value;
    }
  }
};

// The arrays that a device holds, in the order of Recurrence. A plain product v = A x has only the
// first two.
enum class Slot : std::uint8_t { x, v, b, r, p, t, diagonal, p_hat, r_hat, coefficients };

inline constexpr std::size_t slot_count = 10;

// `address_of` gives a slot's void*.
template <typename T, typename AddressOf>
Recurrence<T> make_recurrence(bool preconditioned, const AddressOf& address_of) {
  const auto at = [&](Slot slot) { return static_cast<T*>(address_of(slot)); };
  return {at(Slot::x),
          at(Slot::v),
          at(Slot::b),
          at(Slot::r),
          at(Slot::p),
          at(Slot::t),
          preconditioned ? at(Slot::diagonal) : nullptr,
          at(preconditioned ? Slot::p_hat : Slot::p),
          at(preconditioned ? Slot::r_hat : Slot::r),
          static_cast<Coefficients<T>*>(address_of(Slot::coefficients))};
}

template <Pass pass>
struct PassConstant {
  static constexpr Pass value = pass;
};

template <typename Visit>
void with_pass(Pass pass, const Visit& visit) {
  switch (pass) {
    case Pass::direction:
      visit(PassConstant<Pass::direction>{});
      break;
    case Pass::project:
      visit(PassConstant<Pass::project>{});
      break;
    case Pass::half_step:
      visit(PassConstant<Pass::half_step>{});
      break;
    case Pass::stabilise:
      visit(PassConstant<Pass::stabilise>{});
      break;
    case Pass::update:
      visit(PassConstant<Pass::update>{});
      break;
  }
}

}  // namespace benchd::spmv
