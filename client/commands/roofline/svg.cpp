#include "common/wording/svg.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "client/commands/roofline/chart.h"
#include "common/model/memory_levels.h"
#include "common/text/units.h"

namespace benchd::client {
namespace {

constexpr double panel_width = 960;
constexpr double panel_height = 620;
constexpr double plot_left = 76;
constexpr double plot_right = 780;
constexpr double plot_top = 44;
constexpr double plot_bottom = 530;
constexpr Box plot_area{plot_left, plot_top, plot_right, plot_bottom};
constexpr double line_height = 15;
constexpr double small_font = 10.5;

// Okabe and Ito's, which readers with any colour vision can tell apart.
std::string_view colour_of(const std::string& precision) {
  const std::map<std::string, std::string_view> colours{
      {"fp16", "#CC79A7"}, {"fp32", "#0072B2"}, {"fp64", "#D55E00"}, {"int32", "#009E73"},
      {"tf32", "#56B4E9"}, {"bf16", "#E69F00"}, {"int8", "#009E73"}};
  return colours.contains(precision) ? colours.at(precision) : "#444444";
}

class SvgPanel : public SvgCanvas {
 public:
  explicit SvgPanel(const v1::Roofline& roofline)
      : roofline_(roofline), axes_(chart_axes(roofline)) {
    add_title(plot_area, fmt::format("{} ({} on {})", roofline.device().model(),
                                     roofline.device().name(), roofline.node()));
    add_axes();
    add_roofs();
    add_slopes();
    add_roof_labels();
    add_points();
    add_point_labels();
    add_legend();
  }

 private:
  [[nodiscard]] double x_of(double intensity) const {
    return std::lerp(plot_left, plot_right, axes_.intensity.fraction(intensity));
  }
  [[nodiscard]] double y_of(double rate) const {
    return std::lerp(plot_bottom, plot_top, axes_.rate.fraction(rate));
  }

  void add_axes() {
    const auto grid = [](int multiple) { return multiple == 1 ? "#d0d0d0" : "#f0f0f0"; };
    for (int multiple = 9; multiple >= 1; --multiple) {
      for (int decade = axes_.intensity.low; decade < axes_.intensity.high; ++decade) {
        add(R"(<path d="M{:.1f} {}V{}" stroke="{}"/>)", x_of(multiple * std::pow(10, decade)),
            plot_top, plot_bottom, grid(multiple));
      }
      for (int decade = axes_.rate.low; decade < axes_.rate.high; ++decade) {
        add(R"(<path d="M{} {:.1f}H{}" stroke="{}"/>)", plot_left,
            y_of(multiple * std::pow(10, decade)), plot_right, grid(multiple));
      }
    }
    add_frame(plot_area);
    for (int decade = axes_.intensity.low; decade <= axes_.intensity.high; ++decade) {
      add_x_tick(plot_area, x_of(std::pow(10, decade)), intensity_tick(decade));
    }
    for (int decade = axes_.rate.low; decade <= axes_.rate.high; ++decade) {
      add_y_tick(plot_area, y_of(std::pow(10, decade)), rate_tick(decade));
    }
    add_axis_titles(plot_area, "Arithmetic intensity (FLOP/byte)", "Performance (FLOP/s)");
  }

  // Keeps labels off a line.
  void occupy(double from_x, double from_y, double to_x, double to_y) {
    constexpr int pieces = 80;
    for (int piece = 0; piece <= pieces; ++piece) {
      const double x = std::lerp(from_x, to_x, static_cast<double>(piece) / pieces);
      const double y = std::lerp(from_y, to_y, static_cast<double>(piece) / pieces);
      occupied_.push_back({x - 1, y - 1, x + 1, y + 1});
    }
  }

  void add_roofs() {
    double fastest = roofline_.bytes_per_s();
    for (const v1::BandwidthCeiling& level : roofline_.bandwidths()) {
      fastest = std::max(fastest, level.bytes_per_s());
    }
    double previous_y = 0;
    for (const v1::ComputeCeiling& ceiling : roofline_.ceilings()) {
      const std::string_view colour = colour_of(ceiling.precision());
      if (ceiling.has_peak_flops_per_s()) {
        add(R"(<path d="M{} {:.1f}h-24" stroke="#666" stroke-width="0.8" stroke-dasharray="2 2"/>)",
            plot_right, y_of(ceiling.peak_flops_per_s()));
      }
      const double x = x_of(ceiling.ridge_flops_per_byte());
      const double y = y_of(ceiling.flops_per_s());
      const bool would_hide_another = y - std::exchange(previous_y, y) < 2;
      add(R"(<path d="M{:.1f} {:.1f}H{:.1f}" stroke="{}" stroke-width="0.7" opacity="0.6"/>)",
          x_of(ceiling.flops_per_s() / fastest), y, x, colour);
      add(R"(<path d="M{:.1f} {:.1f}H{}" stroke="{}" stroke-width="1.8" stroke-dasharray="{}"/>)",
          x, y, plot_right, colour, would_hide_another ? "9" : "none");
      occupy(x, y, plot_right, y);
    }
  }

  // Its name lies along it.
  void add_slope(const std::string& name, double bandwidth, bool is_main) {
    const double least = std::pow(10, axes_.intensity.low);
    const double top_rate = roofline_.ceilings(0).flops_per_s();
    if (least * bandwidth >= top_rate) {
      return;
    }
    const double foot_y = y_of(least * bandwidth);
    const double ridge_x = x_of(top_rate / bandwidth);
    const double ridge_y = y_of(top_rate);
    const char* colour = is_main ? "black" : "#666";
    add(R"(<path d="M{} {:.1f}L{:.1f} {:.1f}" stroke="{}" stroke-width="{}"/>)", plot_left, foot_y,
        ridge_x, ridge_y, colour, is_main ? 1.8 : 1);
    occupy(plot_left, foot_y, ridge_x, ridge_y);

    const std::string text = name + " " + format_rate(bandwidth, "B/s");
    const double angle = std::atan2(ridge_y - foot_y, ridge_x - plot_left);
    const auto along = [&](double length) {
      return std::pair(plot_left + length * std::cos(angle), foot_y + length * std::sin(angle));
    };
    // The memory's is under its slope, clear of the points at the foot. A cache's is above, and
    // further up than that of a slope just below it.
    const bool is_crowded = slope_y_ - foot_y < line_height && slope_y_ > 0;
    const double after_last = is_crowded ? slope_end_ + 10 : 16;
    const double start =
        is_main ? 0.3 * std::hypot(ridge_x - plot_left, ridge_y - foot_y) : after_last;
    const double side = is_main ? 1 : -1;
    slope_end_ = start + text_width(text, small_font);
    slope_y_ = is_main ? 0 : foot_y;
    const auto [x, y] = along(start);
    const auto [end_x, end_y] = along(slope_end_);
    occupy(x, y + side * line_height, end_x, end_y + side * line_height);
    add_text(
        0, is_main ? 14 : -4, text,
        fmt::format(
            R"svg(font-size="{}" fill="{}" transform="translate({:.1f} {:.1f}) rotate({:.1f})")svg",
            small_font, colour, x, y, angle * 180 / std::numbers::pi));
  }

  // From the bottom up. Shared memory has the first cache's slope where they are about as fast.
  void add_slopes() {
    add_slope("memory", roofline_.bytes_per_s(), true);
    std::vector<std::pair<std::string, double>> caches;
    for (const v1::BandwidthCeiling& level : roofline_.bandwidths()) {
      if (level.level() == v1::MEMORY_LEVEL_MAIN || level.bytes_per_s() <= 0) {
        continue;
      }
      std::string name = level_name(level.level());
      if (!caches.empty() && caches.back().first == "shared" &&
          std::abs(caches.back().second / level.bytes_per_s() - 1) < 0.1) {
        name += " and shared";
        caches.pop_back();
      }
      caches.emplace_back(name, level.bytes_per_s());
    }
    std::ranges::sort(caches, {}, [](const auto& cache) { return cache.second; });
    for (const auto& [name, bandwidth] : caches) {
      add_slope(name, bandwidth, false);
    }
  }

  // In the margin, each pushed down as far as the one above it needs.
  void add_roof_labels() {
    double y = 0;
    for (const v1::ComputeCeiling& ceiling : roofline_.ceilings()) {
      y = std::max(y + small_font + 1, y_of(ceiling.flops_per_s()) + 2);
      add_text(
          plot_right + 7, y,
          ceiling_name(ceiling) + " " + operation_rate(ceiling.flops_per_s(), ceiling.precision()),
          fmt::format(R"(font-size="11" fill="{}")", colour_of(ceiling.precision())));
    }
  }

  void add_points() {
    for (const v1::RooflinePoint& point : roofline_.curve()) {
      const double x = x_of(point.flops_per_byte());
      const double y = y_of(point.flops_per_s());
      add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="1.9" fill="{}"/>)", x, y,
          colour_of(point.precision()));
      occupied_.push_back({x - 2, y - 2, x + 2, y + 2});
    }
    for (const v1::RooflinePoint& point : roofline_.points()) {
      const double x = x_of(point.flops_per_byte());
      const double y = y_of(point.flops_per_s());
      const std::size_t shape = shapes_.try_emplace(point.workload(), shapes_.size()).first->second;
      const std::string_view colour = colour_of(point.precision());
      const bool is_matrix = point.unit() == v1::COMPUTE_UNIT_MATRIX;
      add(R"(<g opacity="{}">)", point.is_best() ? 1 : 0.3);
      add_marker(x, y, shape, is_matrix ? "white" : colour, is_matrix ? colour : "black");
      add("</g>");
      occupied_.push_back({x - 5, y - 5, x + 5, y + 5});
    }
  }

  // Each workload's best is named, with its case if there is room.
  void add_point_labels() {
    const auto& points = roofline_.points();
    for (const v1::RooflinePoint& point : points) {
      if (!point.is_best()) {
        continue;
      }
      const bool has_rivals = std::ranges::any_of(points, [&](const v1::RooflinePoint& other) {
        return other.workload() == point.workload() && other.variant() != point.variant();
      });
      const std::string name = fmt::format(
          "{} {}{}", point.workload(), has_rivals ? point.variant() + " " : "", point.precision());
      constexpr std::size_t longest_case = 24;
      const std::string params = point_case(point);
      const std::string whole = params.empty() || params.size() > longest_case
                                    ? name
                                    : fmt::format("{}, {}", name, params);
      const auto place = [&](const std::string& text, std::initializer_list<double> offsets) {
        return place_label(text, x_of(point.flops_per_byte()), y_of(point.flops_per_s()),
                           colour_of(point.precision()), offsets);
      };
      if (!place(whole, {0, 9, -9, 20}) && !place(name, {0, 9, -9, 20, -20})) {
        place(name, {32, -32, 44, 56, 68, 80, 92, 104, -44, -56});
      }
    }
  }

  // In the first free place beside the point and that far down, with a line to it if that is not
  // close. False if there is none.
  bool place_label(const std::string& text, double x, double y, std::string_view colour,
                   std::initializer_list<double> offsets) {
    const double width = 1.08 * text_width(text, small_font);  // digits are wider than most
    constexpr double half_height = 6;
    for (const double down : offsets) {
      for (const bool leftwards : {false, true}) {
        const double gap = std::abs(down) < 10 ? 8 : 16;
        const double near_x = leftwards ? x - gap : x + gap;
        const double left = leftwards ? near_x - width : near_x;
        const Box box{left, y + down - half_height, left + width, y + down + half_height};
        if (box.left < plot_left || box.right > plot_right || box.top < plot_top ||
            box.bottom > plot_bottom ||
            std::ranges::any_of(occupied_, [&](const Box& other) { return box.overlaps(other); })) {
          continue;
        }
        occupied_.push_back(box);
        if (gap > 8) {
          add(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}" stroke-width="0.6"/>)", x, y,
              std::lerp(x, near_x, 0.85), y + down, colour);
          occupy(x, y, near_x, y + down);
        }
        add_text(near_x, y + down + 3.5, text,
                 fmt::format(R"(font-size="{}" fill="{}" text-anchor="{}")", small_font, colour,
                             leftwards ? "end" : "start"));
        return true;
      }
    }
    return false;
  }

  void add_legend() {
    constexpr double y = panel_height - 24;
    double x = plot_left + 5;
    const auto name = [&](const std::string& text) {
      add_text(x + 11, y + 4, text);
      x += 36 + text_width(text);
    };
    add(R"(<circle cx="{}" cy="{}" r="1.9" fill="#666"/>)", x, y);
    name(roofline_.curve().empty() ? "probes" : roofline_.curve(0).workload());
    for (const auto& [workload, shape] : shapes_) {
      add_marker(x, y, shape, "#999", "black");
      name(workload);
    }
    if (std::ranges::count(roofline_.points(), v1::COMPUTE_UNIT_MATRIX, &v1::RooflinePoint::unit) >
        0) {
      add_marker(x, y, 0, "white", "#666");
      name("on matrix units");
    }
    if (std::ranges::any_of(roofline_.ceilings(), &v1::ComputeCeiling::has_peak_flops_per_s)) {
      add(R"(<path d="M{} {}h18" stroke="#666" stroke-dasharray="2 2"/>)", x - 11, y);
      name("theoretical");
    }
  }

  const v1::Roofline& roofline_;
  ChartAxes axes_;
  std::vector<Box> occupied_;
  // Of the last slope: its foot, and how far along it its name ends.
  double slope_y_ = 0;
  double slope_end_ = 0;
  std::map<std::string, std::size_t> shapes_;
};

}  // namespace

std::string roofline_svg(const std::vector<v1::Roofline>& rooflines) {
  std::string svg;
  double top = 0;
  for (const v1::Roofline& roofline : rooflines) {
    svg += fmt::format("<g transform=\"translate(0 {})\">\n{}</g>\n", top,
                       SvgPanel(roofline).markup());
    top += panel_height;
  }
  return svg_document(panel_width, top, svg);
}

}  // namespace benchd::client
