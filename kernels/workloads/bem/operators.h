#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace benchd::bem {

// Each operator is a composition of three choices.
struct Operator {
  std::string_view name;
  // Helmholtz's Green's function, or Laplace's.
  bool oscillates;
  // Its gradient, or its value.
  bool uses_gradient;
  // The RWG basis, or P1.
  bool uses_rwg;

  // Reals in an entry, and components of a field.
  [[nodiscard]] constexpr std::size_t parts() const { return oscillates ? 2 : 1; }
  [[nodiscard]] constexpr std::size_t components() const { return uses_rwg ? 3 : 1; }
  // In its regular part.
  [[nodiscard]] constexpr bool is_symmetric() const { return uses_rwg || !uses_gradient; }
};

inline constexpr std::array<Operator, 6> operators{{
    {"laplace_single_layer", false, false, false},
    {"laplace_double_layer", false, true, false},
    {"helmholtz_single_layer", true, false, false},
    {"helmholtz_double_layer", true, true, false},
    {"maxwell_electric_field", true, false, true},
    {"maxwell_magnetic_field", true, true, true},
}};

// The same at compile time, under the names that the portable kernels use.
template <typename Real, std::size_t index>
struct Form {
  using real = Real;
  static constexpr bool oscillates = operators[index].oscillates;
  static constexpr bool uses_gradient = operators[index].uses_gradient;
  static constexpr bool uses_rwg = operators[index].uses_rwg;
};

// Calls `visit` with the Form of an operator and a precision.
template <std::size_t index = 0, typename Visit>
auto with_form(const Operator& op, bool is_fp64, Visit visit) {
  if constexpr (index + 1 < operators.size()) {
    if (op.name != operators[index].name) {
      return with_form<index + 1>(op, is_fp64, visit);
    }
  }
  return is_fp64 ? visit(Form<double, index>{}) : visit(Form<float, index>{});
}

}  // namespace benchd::bem
