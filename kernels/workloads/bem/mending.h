#pragma once

#include <string>
#include <vector>

#include "kernels/harness/io/text_reader.h"
#include "kernels/workloads/bem/surface.h"

namespace benchd::bem {

struct MeshElement {
  // Nodes: in order round a face, or in Gmsh's order for a volume.
  std::vector<int> corners;
  // In the file.
  std::size_t place = 0;
};

// A mesh as a file gives it.
struct RawMesh {
  std::vector<Vec3> nodes;
  std::vector<MeshElement> faces;
  // Tetrahedra, pyramids, prisms and hexahedra. They count only if there are no faces.
  std::vector<MeshElement> volumes;
  bool had_volumes = false;
  // Whether elements had nodes besides their corners.
  bool is_curved = false;
  // Nodes may be meant as one that are this share of the mesh's size apart.
  double resolution = 1e-8;
};

struct MendedMesh {
  // Fit for a Surface. Triangles keep the file's order, and vertices are in order of first use.
  Mesh mesh;
  // What had to be done, in words; empty for a clean mesh of triangles.
  std::string changes;
};

// Rejects, through the reader that it came from, what cannot be made an oriented surface.
MendedMesh mend(RawMesh raw, const harness::TextReader& reader);

}  // namespace benchd::bem
