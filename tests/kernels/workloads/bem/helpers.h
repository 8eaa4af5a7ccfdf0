#pragma once

#include <fmt/core.h>

#include <string>

#include "kernels/workloads/bem/surface.h"

namespace benchd::bem {

inline std::string as_gmsh(const Mesh& mesh) {
  std::string text =
      fmt::format("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{}\n", mesh.vertices.size());
  int tag = 0;
  for (const auto& [x, y, z] : mesh.vertices) {
    text += fmt::format("{} {} {} {}\n", ++tag, x, y, z);
  }
  text += fmt::format("$EndNodes\n$Elements\n{}\n", mesh.triangles.size());
  for (const auto& [a, b, c] : mesh.triangles) {
    text += fmt::format("{} 2 2 0 1 {} {} {}\n", ++tag, a + 1, b + 1, c + 1);
  }
  return text + "$EndElements\n";
}

// An open, lopsided part of a sphere. Its 75 triangles fill no vector or chunk.
inline Mesh open_shell(double scale = 1, Vec3 shift = {}) {
  Mesh mesh = make_sphere(2);
  mesh.triangles.resize(75);
  for (Vec3& v : mesh.vertices) {
    v = scale * Vec3{1.3 * v.x + 0.2 * v.y * v.z, v.y, 0.8 * v.z + 0.1 * v.x} + shift;
  }
  return mesh;
}

}  // namespace benchd::bem
