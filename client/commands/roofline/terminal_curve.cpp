#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "client/commands/roofline/chart.h"

namespace benchd::client {
namespace {

// A plot of Braille cells, each two dots wide and four high. Positions run from 0 to 1, rightwards
// and upwards.
class DotCanvas {
 public:
  DotCanvas(int columns, int rows) : columns_(columns), cells_(rows, std::vector<Cell>(columns)) {}

  [[nodiscard]] int column_at(double x) const { return dot_column(x) / 2; }
  [[nodiscard]] int row_at(double y) const { return dot_row(y) / 4; }

  void line(double from_x, double from_y, double to_x, double to_y, Style style) {
    const int steps = 1 + std::max(std::abs(dot_column(to_x) - dot_column(from_x)),
                                   std::abs(dot_row(to_y) - dot_row(from_y)));
    for (int step = 0; step <= steps; ++step) {
      const double along = static_cast<double>(step) / steps;
      dot(dot_column(std::lerp(from_x, to_x, along)), dot_row(std::lerp(from_y, to_y, along)),
          style);
    }
  }

  void mark(double x, double y, const std::string& letter) {
    cells_[row_at(y)][column_at(x)].letter = letter;
  }

  void append_row(int row, Line& line) const {
    for (const Cell& cell : cells_[row]) {
      const Span span =
          cell.letter.empty() ? Span{glyph(cell.dots), cell.style} : Span{cell.letter, Style::bold};
      if (line.back().style == span.style) {
        line.back().text += span.text;
      } else {
        line.push_back(span);
      }
    }
  }

 private:
  struct Cell {
    unsigned dots = 0;
    Style style = Style::plain;
    std::string letter;
  };

  [[nodiscard]] int dot_column(double x) const {
    return static_cast<int>(std::lround(x * (2 * columns_ - 1)));
  }
  [[nodiscard]] int dot_row(double y) const {
    return static_cast<int>(std::lround((1 - y) * static_cast<double>(4 * cells_.size() - 1)));
  }

  void dot(int column, int row, Style style) {
    constexpr std::array<unsigned, 8> bits_by_place{0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80};
    Cell& cell = cells_[row / 4][column / 2];
    cell.dots |= bits_by_place.at(row % 4 * 2 + column % 2);
    cell.style = style;
  }

  // U+2800 and on, in UTF-8.
  static std::string glyph(unsigned dots) {
    if (dots == 0) {
      return " ";
    }
    return {'\xe2', static_cast<char>(0xa0 | dots >> 6), static_cast<char>(0x80 | (dots & 0x3f))};
  }

  int columns_;
  std::vector<std::vector<Cell>> cells_;
};

constexpr int curve_rows = 16;
constexpr int tick_columns = 7;
// For the precisions' names.
constexpr int name_columns = 18;
constexpr std::size_t least_curve_points = 8;

void print_intensity_axis(const LogAxis& axis, const DotCanvas& canvas, int columns,
                          Console& console) {
  std::vector<std::string_view> rule(columns, "─");
  std::string ticks;
  for (int decade = axis.low; decade <= axis.high; ++decade) {
    const int column = canvas.column_at(axis.fraction(std::pow(10, decade)));
    rule[column] = "┬";
    const std::string tick = intensity_tick(decade);
    if (const std::size_t start = tick_columns + 2 + column - tick.size() / 2;
        start > ticks.size()) {
      ticks.resize(start, ' ');
      ticks += tick;
    }
  }
  console.print({{fmt::format("{:{}} └{}", "", tick_columns, fmt::join(rule, "")), Style::faint}});
  console.print({{ticks + " FLOP/B", Style::faint}});
}

// Of the memory, and of each cache that a point is held against.
void draw_slopes(const v1::Roofline& roofline, DotCanvas& canvas) {
  const auto [x_axis, y_axis] = chart_axes(roofline);
  const double top_rate = roofline.ceilings(0).flops_per_s();
  for (const v1::BandwidthCeiling& level : roofline.bandwidths()) {
    const auto is_held = [&](const v1::RooflinePoint& point) {
      return point.bound() == v1::BOUND_MEMORY && point.level() == level.level();
    };
    if (level.level() == v1::MEMORY_LEVEL_MAIN || std::ranges::any_of(roofline.points(), is_held)) {
      const double from = std::pow(10, x_axis.low);
      const double to = std::max(from, top_rate / level.bytes_per_s());
      canvas.line(0, y_axis.fraction(from * level.bytes_per_s()), x_axis.fraction(to),
                  y_axis.fraction(top_rate), Style::faint);
    }
  }
}

}  // namespace

void draw_curve(const v1::Roofline& roofline, Console& console) {
  const int width =
      static_cast<int>(std::clamp<std::size_t>(console.width().value_or(80), 50, 100));
  const int columns = width - tick_columns - 2 - name_columns;
  const auto [x_axis, y_axis] = chart_axes(roofline);
  DotCanvas canvas(columns, curve_rows);

  draw_slopes(roofline, canvas);
  constexpr std::array styles{Style::accent, Style::good, Style::caution, Style::bad};
  std::vector<Line> names(curve_rows);
  for (int i = 0; i < roofline.ceilings_size(); ++i) {
    const v1::ComputeCeiling& ceiling = roofline.ceilings(i);
    const bool is_matrix = ceiling.unit() == v1::COMPUTE_UNIT_MATRIX;
    const Style style = styles.at(i % styles.size());
    const double y = y_axis.fraction(ceiling.flops_per_s());
    std::vector<std::pair<double, double>> path;
    for (const v1::RooflinePoint& point : roofline.curve()) {
      if (point.precision() == ceiling.precision() && !is_matrix) {
        path.emplace_back(x_axis.fraction(point.flops_per_byte()),
                          y_axis.fraction(point.flops_per_s()));
      }
    }
    // A few probes would cut the corner.
    if (path.size() < least_curve_points) {
      path = {{x_axis.fraction(ceiling.ridge_flops_per_byte()), y}};
    }
    path.emplace_back(1, y);
    for (std::size_t to = 1; to < path.size(); ++to) {
      canvas.line(path[to - 1].first, path[to - 1].second, path[to].first, path[to].second, style);
    }
    names[canvas.row_at(y)].push_back({" " + ceiling.precision() + (is_matrix ? "*" : ""), style});
  }
  // The first last, so that it is on top.
  for (int i = roofline.points_size() - 1; i >= 0; --i) {
    const v1::RooflinePoint& point = roofline.points(i);
    const std::string letter = point_letter(i);
    canvas.mark(x_axis.fraction(point.flops_per_byte()), y_axis.fraction(point.flops_per_s()),
                letter.empty() ? "+" : letter);
  }

  std::vector<std::string> ticks(curve_rows);
  for (int decade = y_axis.low; decade <= y_axis.high; ++decade) {
    ticks[canvas.row_at(y_axis.fraction(std::pow(10, decade)))] = rate_tick(decade);
  }
  console.print({{fmt::format("{:>{}}", "FLOP/s", tick_columns), Style::faint}});
  for (int row = 0; row < curve_rows; ++row) {
    Line line{{fmt::format("{:>{}} {}", ticks[row], tick_columns, ticks[row].empty() ? "│" : "┤"),
               Style::faint}};
    canvas.append_row(row, line);
    line.insert(line.end(), names[row].begin(), names[row].end());
    line.back().text.erase(line.back().text.find_last_not_of(' ') + 1);
    console.print(line);
  }
  print_intensity_axis(x_axis, canvas, columns, console);
}

}  // namespace benchd::client
