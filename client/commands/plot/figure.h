#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/session/context.h"

namespace benchd::client {

struct FigurePoint {
  std::size_t place = 0;  // in Figure::labels
  double value = 0;
  // Its 95% interval, or the value itself where there is none.
  double low = 0;
  double high = 0;
  std::uint32_t run_count = 0;
};

// A line, or the bars of one shade.
struct Curve {
  std::string name;
  std::vector<FigurePoint> points;  // by place
};

struct Figure {
  std::string title;
  // What all the points have in common.
  std::string subtitle;
  std::string across;
  std::string unit;
  std::vector<std::string> labels;
  // The labels as rising numbers, which makes it a chart of lines. Empty for bars.
  std::vector<double> positions;
  std::vector<Curve> curves;
};

// `across` and `series` name parameters, tags, entries of the environment, or such as "variant".
// Whatever else tells results apart is added to `series`. Throws Error if there is nothing to draw.
Figure gather_figure(Context& context, const v1::ResultFilter& filter, const std::string& across,
                     const std::vector<std::string>& series);

// Absent: whichever suits the data.
struct LogAxes {
  std::optional<bool> x;
  std::optional<bool> y;
};
std::string figure_svg(const Figure& figure, const LogAxes& log);

}  // namespace benchd::client
