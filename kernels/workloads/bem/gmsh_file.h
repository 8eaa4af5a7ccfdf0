#pragma once

#include "kernels/harness/io/input_file.h"
#include "kernels/workloads/bem/surface.h"

namespace benchd::bem {

// The triangles of a Gmsh 2.2 or 4.1 text file, in its order, and the nodes that they use. The
// result is fit for a Surface. docs/workloads/bem.md lists what is accepted. Throws invalid_input,
// with the file, the line and the cause.
Mesh read_gmsh(const harness::InputFile& file);

}  // namespace benchd::bem
