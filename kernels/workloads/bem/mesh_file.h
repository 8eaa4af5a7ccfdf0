#pragma once

#include "kernels/harness/io/input_file.h"
#include "kernels/workloads/bem/mending.h"

namespace benchd::bem {

// The surface in a Gmsh, STL or OBJ file, which is told by its contents. Throws invalid_input, with
// the file, the place and the cause.
MendedMesh read_mesh(const harness::InputFile& file);

}  // namespace benchd::bem
