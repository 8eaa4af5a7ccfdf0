#pragma once

#include <type_traits>

// For counts that are not negative. Both work in the type of their first argument. CUDA's sources
// include this, so it keeps to C++17.
namespace benchd {

template <typename Count>
constexpr Count divide_up(Count total, std::common_type_t<Count> part) {
  return (total + part - 1) / part;
}

template <typename Count>
constexpr Count round_up(Count total, std::common_type_t<Count> multiple) {
  return divide_up(total, multiple) * multiple;
}

}  // namespace benchd
