#pragma once

#include "kernels/workloads/bem/mending.h"

namespace benchd::bem {

// Formats 2.2 and 4.1, as text or binary.
RawMesh read_gmsh(harness::TextReader& reader);

}  // namespace benchd::bem
