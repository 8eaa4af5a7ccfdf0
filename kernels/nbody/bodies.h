#pragma once

#include <cmath>
#include <vector>

namespace benchd::nbody {

struct Vec3 {
  double x = 0;
  double y = 0;
  double z = 0;

  Vec3& operator+=(const Vec3& other) { return *this = *this + other; }
  friend Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend Vec3 operator*(double s, const Vec3& a) { return {s * a.x, s * a.y, s * a.z}; }
  bool operator==(const Vec3&) const = default;
};

inline double squared_norm(const Vec3& a) { return a.x * a.x + a.y * a.y + a.z * a.z; }
inline double norm(const Vec3& a) { return std::sqrt(squared_norm(a)); }

struct Body {
  double mass = 0;
  Vec3 position;
  Vec3 velocity;

  bool operator==(const Body&) const = default;
};

using Bodies = std::vector<Body>;

}  // namespace benchd::nbody
