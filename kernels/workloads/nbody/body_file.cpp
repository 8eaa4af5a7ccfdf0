#include "kernels/workloads/nbody/body_file.h"

#include <algorithm>
#include <array>
#include <limits>

#include "common/error.h"
#include "kernels/harness/io/table_reader.h"

namespace benchd::nbody {
namespace {

// It is written first on a line, before a blank. There it could pass for a unit in brackets, or
// lose a byte order mark.
bool survives_saving(std::string_view id) {
  const auto is_separator = [](unsigned char c) {
    return c <= ' ' || c == ',' || c == ';' || c == '"';
  };
  return !id.empty() && std::ranges::none_of(id, is_separator) && !id.starts_with('(') &&
         !id.starts_with('[') && !id.starts_with("\xEF\xBB\xBF");
}

}  // namespace

BodyFile read_bodies(const harness::InputFile& file) {
  harness::TableReader reader(
      file, {.quantities = {"mass", "x", "y", "z", "vx", "vy", "vz"}, .may_have_id = true});
  BodyFile result{.name = reader.text().name()};
  while (const auto row = reader.next_row()) {
    const std::vector<double>& values = *row;
    if (values[0] < 0) {
      reader.text().reject(fmt::format("the mass {} is negative", values[0]));
    }
    result.bodies.push_back({.mass = values[0],
                             .position = {values[1], values[2], values[3]},
                             .velocity = {values[4], values[5], values[6]}});
    result.ids.emplace_back(survives_saving(reader.id()) ? reader.id() : unnamed_body);
    result.lines.push_back(reader.text().line_number());
  }

  if (result.bodies.size() < 2) {
    fail(ErrorKind::invalid_input,
         "{}: found {} bodies, but at least 2 are needed, one a line: [id] mass x y z vx vy vz",
         result.name, result.bodies.size());
  }
  if (std::ranges::all_of(result.bodies, [](const Body& body) { return body.mass == 0; })) {
    fail(ErrorKind::invalid_input, "{}: every mass is zero", result.name);
  }
  return result;
}

template <typename Real>
void require_computable(const BodyFile& file, double softening) {
  constexpr std::string_view precision = sizeof(Real) == sizeof(float) ? "fp32" : "fp64";
  // Beyond this, the inverse cube of a distance underflows and the pull vanishes.
  const double farthest = std::cbrt(1 / static_cast<double>(std::numeric_limits<Real>::min())) / 2;
  std::vector<std::pair<std::array<Real, 3>, std::size_t>> points;
  for (std::size_t i = 0; i < file.bodies.size(); ++i) {
    const auto& [mass, position, velocity] = file.bodies[i];
    if (norm(position) > farthest ||
        std::max(mass, norm(velocity)) > std::numeric_limits<Real>::max()) {
      fail(ErrorKind::invalid_input,
           "{}:{}: a value is too large for {} (positions may reach {:.1e}); use larger units{}",
           file.name, file.lines[i], precision, farthest,
           precision == "fp32" ? " or --precision fp64" : "");
    }
    if (mass > 0 && mass < std::numeric_limits<Real>::min()) {
      fail(ErrorKind::invalid_input, "{}:{}: the mass is too small for {}; use smaller units",
           file.name, file.lines[i], precision);
    }
    points.push_back({{static_cast<Real>(position.x), static_cast<Real>(position.y),
                       static_cast<Real>(position.z)},
                      file.lines[i]});
  }
  // Within this, the inverse cube overflows.
  const double nearest = std::cbrt(1 / static_cast<double>(std::numeric_limits<Real>::max()));
  if (softening > nearest) {
    return;
  }
  std::ranges::sort(points);
  const auto twin = std::ranges::adjacent_find(points, [&](const auto& one, const auto& next) {
    const auto& [x, y, z] = one.first;
    return std::hypot(x - next.first[0], y - next.first[1], z - next.first[2]) <= nearest;
  });
  if (twin != points.end()) {
    fail(ErrorKind::invalid_input,
         "{}: the bodies on lines {} and {} are at the same point in {}; move one or set "
         "--softening",
         file.name, twin[0].second, twin[1].second, precision);
  }
}

template void require_computable<float>(const BodyFile&, double);
template void require_computable<double>(const BodyFile&, double);

std::string format_body(std::string_view id, const Body& body) {
  return fmt::format("{} {} {} {} {} {} {} {}\n", id, body.mass, body.position.x, body.position.y,
                     body.position.z, body.velocity.x, body.velocity.y, body.velocity.z);
}

}  // namespace benchd::nbody
