#include <fmt/format.h>

#include "client/commands/roofline/chart.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "common/text/units.h"

namespace benchd::client {
namespace {

std::string share_of_peak(double measured, double peak) {
  return peak > 0 ? fmt::format("{:.1f}%", 100 * measured / peak) : "";
}

std::string intensity_figure(double flops_per_byte) {
  return flops_per_byte < 99.5 ? fmt::format("{:#.3g}", flops_per_byte)
                               : fmt::format("{:.0f}", flops_per_byte);
}

void print_ceilings(const v1::Roofline& roofline, Console& console) {
  using enum Table::Layout;
  Table table({{"ceiling"},
               {"measured", right},
               {"theoretical", right},
               {"reached", right},
               {"ridge", right}});
  for (const v1::ComputeCeiling& ceiling : roofline.ceilings()) {
    const std::string& precision = ceiling.precision();
    table.add_row(
        {{precision},
         {operation_rate(ceiling.flops_per_s(), precision), Style::bold},
         {ceiling.has_peak_flops_per_s() ? operation_rate(ceiling.peak_flops_per_s(), precision)
                                         : ""},
         {share_of_peak(ceiling.flops_per_s(), ceiling.peak_flops_per_s())},
         {intensity_figure(ceiling.ridge_flops_per_byte()) + " FLOP/B"}});
  }
  table.add_row(
      {{"memory"},
       {format_rate(roofline.bytes_per_s(), "B/s"), Style::bold},
       {roofline.has_peak_bytes_per_s() ? format_rate(roofline.peak_bytes_per_s(), "B/s") : ""},
       {share_of_peak(roofline.bytes_per_s(), roofline.peak_bytes_per_s())},
       {}});
  table.print(console);
}

void print_points(const v1::Roofline& roofline, Console& console) {
  using enum Table::Layout;
  Table table({{},
               {"result", left, 3},
               {"workload"},
               {"backend", left, 2},
               {"variant"},
               {"precision"},
               {"FLOP/B", right, 1},
               {"executed", right},
               {"roofline", right}});
  int shown = 0;
  for (; shown < roofline.points_size() && !point_letter(shown).empty(); ++shown) {
    const v1::RooflinePoint& point = roofline.points(shown);
    const char* unplaced = point.unit() == v1::COMPUTE_UNIT_MATRIX ? "matrix units" : "";
    table.add_row({{point_letter(shown), Style::bold},
                   {short_id(point.result_id())},
                   {point.workload()},
                   {point.backend()},
                   {point.variant()},
                   {point.precision()},
                   {intensity_figure(point.flops_per_byte())},
                   {operation_rate(point.flops_per_s(), point.precision())},
                   {point.has_share() ? share_label(point.share(), point.bound()) : unplaced}});
  }
  table.print(console);
  if (shown < roofline.points_size()) {
    console.print(
        {{"+", Style::bold},
         {"  " + count_of(roofline.points_size() - shown, "older result"), Style::faint}});
  }
}

}  // namespace

void print_roofline(const v1::Roofline& roofline, Console& console) {
  console.print({{roofline.device().name(), Style::bold},
                 {fmt::format("  {} on {}", roofline.device().model(), roofline.node())}});
  console.print({});
  print_ceilings(roofline, console);
  console.print({});
  draw_curve(roofline, console);
  if (!roofline.points().empty()) {
    console.print({});
    print_points(roofline, console);
  }
}

}  // namespace benchd::client
