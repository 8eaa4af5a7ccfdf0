#pragma once

#include <complex>
#include <span>
#include <string>
#include <vector>

#include "kernels/harness/io/input_file.h"
#include "kernels/workloads/bem/surface.h"

namespace benchd::bem {

// A table of x y z; docs/workloads/bem.md lists what is accepted. Throws invalid_input, with the
// file, the line and the cause.
std::vector<Vec3> read_points(const harness::InputFile& file);

// As CSV, which read_points takes back.
std::string format_field_header(std::size_t components);
std::string format_field_row(const Vec3& point, std::span<const std::complex<double>> components);

}  // namespace benchd::bem
