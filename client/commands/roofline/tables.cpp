#include <fmt/ranges.h>

#include <algorithm>

#include "client/commands/roofline/chart.h"
#include "client/output/labels.h"
#include "client/output/memory_levels.h"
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
               {"clock", right, 1},
               {"ridge", right}});
  for (const v1::ComputeCeiling& ceiling : roofline.ceilings()) {
    const std::string& precision = ceiling.precision();
    table.add_row(
        {{ceiling_name(ceiling)},
         {operation_rate(ceiling.flops_per_s(), precision), Style::bold},
         {ceiling.has_peak_flops_per_s() ? operation_rate(ceiling.peak_flops_per_s(), precision)
                                         : ""},
         {share_of_peak(ceiling.flops_per_s(), ceiling.peak_flops_per_s())},
         {ceiling.has_clock_hz() ? fmt::format("{:.0f} MHz", ceiling.clock_hz() / 1e6) : ""},
         {intensity_figure(ceiling.ridge_flops_per_byte()) + " FLOP/B"}});
  }
  table.add_row(
      {{"memory"},
       {format_rate(roofline.bytes_per_s(), "B/s"), Style::bold},
       {roofline.has_peak_bytes_per_s() ? format_rate(roofline.peak_bytes_per_s(), "B/s") : ""},
       {share_of_peak(roofline.bytes_per_s(), roofline.peak_bytes_per_s())},
       {},
       {}});
  table.print(console);
}

void print_points(const v1::Roofline& roofline, Console& console) {
  using enum Table::Layout;
  Table table({{},
               {"result", left, 2},
               {"workload"},
               {"code", left, 3},
               {"precision"},
               {"FLOP/B", right, 1},
               {"executed", right},
               {"roofline", right},
               {"case", wrapped}});
  const auto& points = roofline.points();
  const bool has_one_backend = std::ranges::all_of(
      points, [&](const auto& point) { return point.backend() == points[0].backend(); });
  for (int index = 0; index < points.size(); ++index) {
    const v1::RooflinePoint& point = points[index];
    const std::string letter = point_letter(index);
    const bool is_matrix = point.unit() == v1::COMPUTE_UNIT_MATRIX;
    table.add_row(
        {{letter.empty() ? "+" : letter, Style::bold},
         {short_id(point.result_id())},
         {point.workload()},
         {(has_one_backend ? "" : point.backend() + "/") + point.variant()},
         {point.precision() + (is_matrix ? "*" : "")},
         {intensity_figure(point.flops_per_byte())},
         {operation_rate(point.flops_per_s(), point.precision())},
         {point.has_share() ? share_label(point.share(), point.bound(), point.level()) : ""},
         {point_case(point)}});
  }
  table.print(console);
}

}  // namespace

void print_roofline(const v1::Roofline& roofline, Console& console, bool lists_all) {
  console.print({{roofline.device().name(), Style::bold},
                 {fmt::format("  {} on {}", roofline.device().model(), roofline.node())}});
  if (!roofline.ceilings().empty()) {
    console.print({});
    print_ceilings(roofline, console);
  }
  if (!roofline.memory_curve().empty() && !roofline.bandwidths().empty()) {
    console.print({});
    print_levels(std::vector(roofline.bandwidths().begin(), roofline.bandwidths().end()), console);
  }
  if (roofline.ceilings().empty()) {
    return;
  }
  v1::Roofline shown = roofline;
  auto& points = *shown.mutable_points();
  const auto is_hidden = [&](const v1::RooflinePoint& one) { return !lists_all && !one.is_best(); };
  points.erase(std::ranges::remove_if(points, is_hidden).begin(), points.end());
  console.print({});
  draw_curve(shown, console);
  if (!points.empty()) {
    console.print({});
    print_points(shown, console);
  }
  std::vector<std::string> notes;
  const auto is_matrix = [](const auto& one) { return one.unit() == v1::COMPUTE_UNIT_MATRIX; };
  if (std::ranges::any_of(points, is_matrix) || std::ranges::any_of(shown.ceilings(), is_matrix)) {
    notes.emplace_back("* on matrix units");
  }
  if (const int hidden = roofline.points_size() - points.size(); hidden > 0) {
    notes.push_back("--workload lists " + count_of(hidden, "slower result"));
  }
  if (!notes.empty()) {
    console.print({{fmt::format("{}", fmt::join(notes, "; ")), Style::faint}});
  }
}

}  // namespace benchd::client
