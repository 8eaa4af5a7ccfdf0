#pragma once

namespace benchd::nbody {

// A vector that a GPU loads 16 bytes at a time. A position's `w` is the body's mass.
template <typename Real>
struct alignas(16) Quad {
  Real x;
  Real y;
  Real z;
  Real w;
};

}  // namespace benchd::nbody
