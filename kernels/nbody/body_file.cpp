#include "kernels/nbody/body_file.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <limits>
#include <numeric>
#include <optional>

#include "common/error.h"
#include "kernels/harness/text_reader.h"

namespace benchd::nbody {
namespace {

using harness::quote;
using harness::TextReader;
using Fields = std::vector<std::string_view>;

constexpr std::array<std::string_view, 7> quantities{"mass", "x", "y", "z", "vx", "vy", "vz"};
constexpr std::string_view blanks = " \t";

// Where each of the quantities stands on a line.
struct Layout {
  std::size_t column_count;
  std::array<std::size_t, quantities.size()> columns;
  std::optional<std::size_t> id_column;
};

std::string_view unquoted(std::string_view field) {
  field = harness::trim(field);
  const bool quoted = field.size() >= 2 && field.starts_with('"') && field.ends_with('"');
  return quoted ? harness::trim(field.substr(1, field.size() - 2)) : field;
}

Fields split_at(std::string_view line, std::string_view separators) {
  Fields fields;
  std::size_t begin = 0;
  bool in_quotes = false;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i == line.size() || (!in_quotes && std::ranges::count(separators, line[i]) > 0)) {
      fields.push_back(unquoted(line.substr(begin, i - begin)));
      begin = i + 1;
    } else if (line[i] == '"') {
      in_quotes = !in_quotes;
    }
  }
  return fields;
}

bool is_unit(std::string_view field) {
  return (field.starts_with('[') && field.ends_with(']')) ||
         (field.starts_with('(') && field.ends_with(')'));
}

bool has_blank_before_number(std::string_view field) {
  return std::ranges::adjacent_find(field, [](char one, char next) {
           return (one == ' ' || one == '\t') && ((next >= '0' && next <= '9') || next == '-');
         }) != field.end();
}

// Commas separate only where blanks do not, so that "0,5 1,5" is seen to have decimal commas.
Fields split_fields(std::string_view line) {
  Fields fields = split_at(line, line.find(';') == std::string_view::npos ? "," : ";");
  if (fields.size() == 1 || std::ranges::any_of(fields, has_blank_before_number)) {
    fields = split_at(line, blanks);
    // In a header, a unit in brackets is no column.
    std::erase_if(fields, [](auto field) { return field.empty() || is_unit(field); });
  }
  // A spreadsheet pads every row to the widest.
  while (!fields.empty() && fields.back().empty()) {
    fields.pop_back();
  }
  return fields;
}

// Generous, so that a damaged first body is reported and not skipped as a title.
bool resembles_data(const Fields& fields) {
  const auto numerals = static_cast<std::size_t>(std::ranges::count_if(fields, [](auto field) {
    const std::string lower = boost::to_lower_copy(std::string(field));
    return lower.ends_with("nan") || lower.ends_with("inf") ||
           (lower.find_first_not_of("0123456789+-.,ed") == std::string::npos &&
            lower.find_first_of("0123456789") != std::string::npos);
  }));
  return fields.size() < 4 ? numerals == fields.size() && harness::parse_real(fields[0])
                           : 2 * numerals > fields.size();
}

// "V_x [km/s]" is "vx".
std::string quantity_named_by(std::string_view heading) {
  std::string name =
      boost::to_lower_copy(std::string(heading.substr(0, heading.find_first_of("(["))));
  std::erase_if(name, [](char c) { return c == '_' || c == ' '; });
  return name == "m" ? "mass" : name;
}

// A header that names every quantity decides the order of the columns.
Layout choose_layout(const Fields& header, std::size_t column_count, const TextReader& reader) {
  std::vector<std::string> names;
  if (header.size() == column_count) {
    std::ranges::transform(header, std::back_inserter(names), quantity_named_by);
  }
  const auto column_of = [&](std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  };
  const auto is_named = [&](std::string_view name) { return column_of(name) < names.size(); };

  Layout layout{.column_count = column_count};
  if (std::ranges::all_of(quantities, is_named)) {
    std::ranges::transform(quantities, layout.columns.begin(), column_of);
    layout.id_column = is_named("id") ? std::optional(column_of("id")) : std::nullopt;
    return layout;
  }
  if (column_count != quantities.size() && column_count != quantities.size() + 1) {
    reader.reject(fmt::format("expected 7 or 8 columns ([id] mass x y z vx vy vz), found {}{}",
                              column_count, column_count > 8 ? "; are these decimal commas?" : ""));
  }
  const std::size_t first = column_count - quantities.size();
  std::iota(layout.columns.begin(), layout.columns.end(), first);
  layout.id_column = first == 1 ? std::optional<std::size_t>(0) : std::nullopt;
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    if (is_named(quantities[i]) && column_of(quantities[i]) != layout.columns[i]) {
      reader.reject(fmt::format(
          "the header puts {} in column {}; for another order, name all of mass x y z vx vy vz",
          quantities[i], column_of(quantities[i]) + 1));
    }
  }
  return layout;
}

std::string_view read_id(const Fields& fields, const Layout& layout, const TextReader& reader) {
  const std::string_view id = layout.id_column ? fields[*layout.id_column] : "";
  if (const auto number = harness::parse_real(id); number && *number != std::floor(*number)) {
    reader.reject(
        fmt::format("the id {} is not a whole number; the columns must be [id] mass x y "
                    "z vx vy vz, or be named in a header",
                    quote(id)));
  }
  // It must survive being written between blanks.
  return id.empty() || id.find_first_of(" \t,;\"") != std::string_view::npos ? unnamed_body : id;
}

Body read_body(const Fields& fields, const Layout& layout, const TextReader& reader) {
  if (fields.size() != layout.column_count) {
    const bool cut_off = reader.at_end() && fields.size() < layout.column_count;
    reader.reject(fmt::format("expected {} columns as above, found {}{}", layout.column_count,
                              fields.size(), cut_off ? "; is the file truncated?" : ""));
  }
  std::array<double, quantities.size()> values{};
  std::ranges::transform(layout.columns, values.begin(),
                         [&](std::size_t column) { return reader.real(fields[column]); });
  const auto [mass, x, y, z, vx, vy, vz] = values;
  if (mass < 0) {
    reader.reject(fmt::format("the mass {} is negative", mass));
  }
  return {.mass = mass, .position = {x, y, z}, .velocity = {vx, vy, vz}};
}

}  // namespace

BodyFile read_bodies(const harness::InputFile& file) {
  TextReader reader(file);
  BodyFile result{.name = file.name};
  Fields header;
  std::optional<Layout> layout;
  while (const auto line = reader.next_line()) {
    // Headers are often written as comments.
    const bool is_comment = line->starts_with('#') || line->starts_with("\"#");
    const Fields fields = split_fields(is_comment ? line->substr(line->starts_with('#') ? 1 : 0)
                                                  : line->substr(0, line->find('#')));
    if (fields.empty() || (is_comment && layout)) {
      continue;
    }
    if (!layout && (is_comment || !resembles_data(fields))) {
      const bool names_columns = std::ranges::any_of(fields, [](auto field) {
        return std::ranges::count(quantities, quantity_named_by(field)) > 0;
      });
      header = names_columns && fields.size() >= quantities.size() ? fields : header;
      continue;
    }
    if (!layout) {
      layout = choose_layout(header, fields.size(), reader);
    }
    result.bodies.push_back(read_body(fields, *layout, reader));
    result.ids.push_back(read_id(fields, *layout, reader));
    result.lines.push_back(reader.line_number());
  }

  if (result.bodies.size() < 2) {
    fail(ErrorKind::invalid_input,
         "{}: found {} bodies, but at least 2 are needed, one a line: [id] mass x y z vx vy vz",
         file.name, result.bodies.size());
  }
  if (std::ranges::all_of(result.bodies, [](const Body& body) { return body.mass == 0; })) {
    fail(ErrorKind::invalid_input, "{}: every mass is zero", file.name);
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
    points.push_back({{static_cast<Real>(position.x), static_cast<Real>(position.y),
                       static_cast<Real>(position.z)},
                      file.lines[i]});
  }
  if (static_cast<Real>(softening * softening) >= std::numeric_limits<Real>::min()) {
    return;
  }
  std::ranges::sort(points);
  const auto twin = std::ranges::adjacent_find(
      points, [](const auto& one, const auto& next) { return one.first == next.first; });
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
