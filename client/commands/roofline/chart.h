#pragma once

#include <string>
#include <vector>

#include "benchd/v1/roofline.pb.h"
#include "client/output/console.h"
#include "client/output/labels.h"

// A roofline as people see it. It must have at least one ceiling.
namespace benchd::client {

// A logarithmic axis from 10^low to 10^high.
struct LogAxis {
  int low;
  int high;

  // How far along it a value lies, from 0 to 1.
  [[nodiscard]] double fraction(double value) const;
};

// Whole decades that hold every roof and point.
struct ChartAxes {
  LogAxis intensity;
  LogAxis rate;
};
ChartAxes chart_axes(const v1::Roofline& roofline);

std::string intensity_tick(int decade);  // "0.1", "1000"
std::string rate_tick(int decade);       // "100 G"

void print_roofline(const v1::Roofline& roofline, Console& console);
void draw_curve(const v1::Roofline& roofline, Console& console);
// What marks one of Roofline.points in the terminal; empty once the letters run out.
std::string point_letter(int index);

// A chart for each, one below the other.
std::string roofline_svg(const std::vector<v1::Roofline>& rooflines);

}  // namespace benchd::client
