#pragma once

#include <string>
#include <vector>

#include "benchd/v1/roofline.pb.h"
#include "client/output/console.h"
#include "client/output/labels.h"

// A roofline as people see it. To be drawn, it must have at least one ceiling.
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

// "fp64", or "matrix fp64".
std::string ceiling_name(const v1::ComputeCeiling& ceiling);
// Its parameters, each after its name unless it speaks for itself: "m=n=4096 banded".
std::string point_case(const v1::RooflinePoint& point);

// Of its points, only each workload's best unless `lists_all`.
void print_roofline(const v1::Roofline& roofline, Console& console, bool lists_all = false);
void draw_curve(const v1::Roofline& roofline, Console& console);
// What marks one of Roofline.points in the terminal; empty once the letters run out.
std::string point_letter(int index);

// A chart for each, one below the other.
std::string roofline_svg(const std::vector<v1::Roofline>& rooflines);

}  // namespace benchd::client
