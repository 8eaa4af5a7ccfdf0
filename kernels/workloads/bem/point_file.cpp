#include "kernels/workloads/bem/point_file.h"

#include "common/error.h"
#include "kernels/harness/io/table_reader.h"

namespace benchd::bem {

std::vector<Vec3> read_points(const harness::InputFile& file) {
  harness::TableReader reader(file, {.quantities = {"x", "y", "z"}});
  std::vector<Vec3> points;
  while (const auto row = reader.next_row()) {
    points.push_back({(*row)[0], (*row)[1], (*row)[2]});
  }
  if (points.empty()) {
    fail(ErrorKind::invalid_input, "{}: found no points; give one a line: x y z", file.name);
  }
  return points;
}

std::string format_field_header(std::size_t components) {
  std::string line = "x,y,z";
  for (std::size_t c = 0; c < components; ++c) {
    line += fmt::format(",field_{0}_re,field_{0}_im", c);
  }
  return line + '\n';
}

std::string format_field_row(const Vec3& point, std::span<const std::complex<double>> components) {
  std::string line = fmt::format("{},{},{}", point.x, point.y, point.z);
  for (const std::complex<double> value : components) {
    line += fmt::format(",{},{}", value.real(), value.imag());
  }
  return line + '\n';
}

}  // namespace benchd::bem
