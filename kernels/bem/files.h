#pragma once

#include <complex>
#include <span>
#include <string>
#include <vector>

#include "kernels/bem/surface.h"
#include "kernels/harness/input_file.h"

// docs/bem.md lists what is accepted. The readers throw invalid_input, with the file, the line and
// the cause.
namespace benchd::bem {

// The triangles of a Gmsh 2.2 or 4.1 text file, in its order, and the nodes that they use. The
// result is fit for a Surface.
Mesh read_gmsh(const harness::InputFile& file);

// A table of x y z.
std::vector<Vec3> read_points(const harness::InputFile& file);

// As CSV, which read_points takes back.
std::string format_field_header(std::size_t components);
std::string format_field_row(const Vec3& point, std::span<const std::complex<double>> components);

}  // namespace benchd::bem
