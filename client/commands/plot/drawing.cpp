#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "client/commands/plot/figure.h"
#include "common/error.h"
#include "common/wording/svg.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

// Okabe and Ito's, the darkest first. In grey, marker, dashes and hatching tell curves apart.
constexpr std::array curve_colours{"#0072B2", "#D55E00", "#000000", "#009E73",
                                   "#CC79A7", "#E69F00", "#56B4E9"};
constexpr std::array curve_dashes{"none", "7 3", "2 3", "9 3 2 3", "13 4"};
// Each fills a square of 8, over the colour.
constexpr std::array hatchings{"",
                               "M-2 2l4-4M0 8l8-8M6 10l4-4",
                               "M2 2h2v2h-2z",
                               "M0 4h8",
                               "M-2 6l4 4M0 0l8 8M6-2l4 4",
                               "M0 0l8 8M0 8l8-8",
                               "M4 0v8",
                               "M0 4h8M4 0v8"};
constexpr double legend_pitch = 19;

const char* colour_of_curve(std::size_t curve) {
  return curve_colours.at(curve % curve_colours.size());
}

struct Scale {
  double low = 0;
  double high = 1;
  bool is_log = false;

  [[nodiscard]] double fraction(double value) const {
    const double inside = std::clamp(value, low, high);
    if (high <= low) {
      return 0.5;
    }
    return is_log ? std::log(inside / low) / std::log(high / low) : (inside - low) / (high - low);
  }
};

// "20 G", or "5 ms".
std::string tick_text(double value, bool is_time) {
  constexpr std::array prefixes{"n", "µ", "m", "", "k", "M", "G", "T", "P", "E"};
  if (value == 0) {
    return "0";
  }
  const int thousands = std::clamp(static_cast<int>(std::floor(std::log10(value) / 3 + 1e-9)),
                                   is_time ? -3 : 0, is_time ? 0 : 6);
  const std::string suffix = prefixes.at(thousands + 3) + std::string(is_time ? "s" : "");
  return fmt::format("{:g}{}{}", value / std::pow(1000, thousands), suffix.empty() ? "" : " ",
                     suffix);
}

// Whether they lie more evenly on a logarithmic axis.
bool grows_by_factors(const std::vector<double>& rising) {
  const double middle = rising[(rising.size() - 1) / 2];
  const Scale linear{rising.front(), rising.back()};
  return rising.front() > 0 && rising.size() > 2 && rising.back() >= 4 * rising.front() &&
         linear.fraction(middle) < 0.34;
}

class FigureDrawing : public SvgCanvas {
 public:
  FigureDrawing(const Figure& figure, const LogAxes& log) : figure_(figure) {
    if (has_bars()) {
      constexpr double bar_pitch = 13;
      const auto bars = static_cast<double>(figure.labels.size() * (figure.curves.size() + 1));
      plot_.right = std::max(plot_.right, plot_.left + bar_pitch * bars);
    } else {
      x_ = {figure.positions.front(), figure.positions.back(),
            log.x.value_or(grows_by_factors(figure.positions))};
    }
    if (log.x == true && (has_bars() || x_.low <= 0)) {
      fail(ErrorKind::invalid_input, "only numbers above 0 can lie on a logarithmic axis");
    }
    add_title(plot_, truncate_to_width(printable(figure.title), 70));
    add_text((plot_.left + plot_.right) / 2, 44, truncate_to_width(printable(figure.subtitle), 110),
             R"(text-anchor="middle" font-size="10" fill="#444")");
    add_rate_axis(log.y);
    const bool has_room = has_bars() ? add_group_labels() : add_position_labels();
    add_axis_titles(plot_, has_room ? figure.across : "",
                    figure.unit == "s" ? "time" : figure.unit);
    for (std::size_t curve = 0; curve < figure.curves.size(); ++curve) {
      has_bars() ? add_bars(curve) : add_line(curve);
      add_key(curve);
    }
    add_frame(plot_);
  }

  [[nodiscard]] std::string document() const {
    return svg_document(std::ceil(std::max(right_, plot_.right + 24)), std::ceil(bottom_),
                        markup());
  }

 private:
  [[nodiscard]] bool has_bars() const { return figure_.positions.empty(); }
  [[nodiscard]] double y_of(double value) const {
    return std::lerp(plot_.bottom, plot_.top, y_.fraction(value));
  }
  [[nodiscard]] double group_width() const {
    return (plot_.right - plot_.left) / static_cast<double>(figure_.labels.size());
  }
  [[nodiscard]] double x_of(std::size_t place) const {
    constexpr double inset = 18;
    return has_bars() ? plot_.left + (static_cast<double>(place) + 0.5) * group_width()
                      : std::lerp(plot_.left + inset, plot_.right - inset,
                                  x_.fraction(figure_.positions[place]));
  }

  void add_level(double value, bool is_named) {
    add(R"(<path d="M{} {:.1f}H{}" stroke="{}"/>)", plot_.left, y_of(value), plot_.right,
        is_named ? "#d0d0d0" : "#f0f0f0");
    if (is_named) {
      add_y_tick(plot_, y_of(value), tick_text(value, figure_.unit == "s"));
    }
  }

  void add_log_levels(double least, double most) {
    // Bars stand on a round number, and the margins leave two named levels at the least.
    y_ = {has_bars() ? std::pow(10, std::floor(std::log10(least / 1.5))) : least / 1.6, most * 1.6,
          true};
    const bool names_more = y_.high < 2000 * y_.low;
    for (auto decade = static_cast<int>(std::floor(std::log10(y_.low)));
         std::pow(10, decade) <= y_.high; ++decade) {
      for (int multiple = 1; multiple < 10; ++multiple) {
        if (const double value = multiple * std::pow(10, decade);
            value >= y_.low && value <= y_.high) {
          add_level(value, multiple == 1 || (names_more && (multiple == 2 || multiple == 5)));
        }
      }
    }
  }

  void add_rate_axis(std::optional<bool> is_log) {
    std::vector<double> values;
    double top = 0;
    for (const Curve& curve : figure_.curves) {
      for (const FigurePoint& point : curve.points) {
        values.push_back(point.value);
        // A wild interval runs off the chart rather than flatten it.
        top = std::max(top, 1.02 * std::min(point.high, 1.25 * point.value));
      }
    }
    const auto [least, most] = std::ranges::minmax(values);
    if (is_log.value_or(most > (has_bars() ? 100 : 30) * least)) {
      add_log_levels(least, top);
      return;
    }
    double step = std::pow(10, std::floor(std::log10(top)) - 1);
    for (const double factor : {2.0, 2.5, 2.0, 2.0}) {
      step *= top / step > 8 ? factor : 1;
    }
    const int steps = static_cast<int>(std::ceil(top / step));
    y_ = {0, steps * step};
    for (int i = 0; i <= steps; ++i) {
      add_level(i * step, true);
    }
  }

  // These two return whether the axis' title has room below them.
  bool add_position_labels() {
    double free_from = 0;
    for (std::size_t place = 0; place < figure_.labels.size(); ++place) {
      const double half = text_width(figure_.labels[place]) / 2 + 5;
      if (const double x = x_of(place); x - half >= free_from) {
        add(R"(<path d="M{:.1f} {}V{}" stroke="#e4e4e4"/>)", x, plot_.top, plot_.bottom);
        add_x_tick(plot_, x, figure_.labels[place]);
        free_from = x + half;
      }
    }
    return true;
  }

  // Each is folded to the width of its bars; if one will not be, all are slanted.
  bool add_group_labels() {
    const auto letters = static_cast<std::size_t>(group_width() / text_width("x"));
    std::vector<std::vector<std::string>> folded;
    std::size_t depth = 1;
    bool fits = true;
    for (const std::string& label : figure_.labels) {
      std::string spaced = printable(label);
      if (display_width(spaced) > letters) {
        std::ranges::replace(spaced, '_', ' ');
      }
      for (const std::string& line : folded.emplace_back(wrap_to_width(spaced, letters))) {
        fits = fits && display_width(line) <= letters;
      }
      depth = std::max(depth, folded.back().size());
    }
    fits = fits && depth <= 3;
    for (std::size_t place = 0; place < folded.size(); ++place) {
      for (std::size_t line = 0; fits && line < folded[place].size(); ++line) {
        add_text(x_of(place), plot_.bottom + 17 + 13 * static_cast<double>(line),
                 folded[place][line], R"(text-anchor="middle")");
      }
      if (!fits) {
        const std::string text = truncate_to_width(printable(figure_.labels[place]), 24);
        add_text(
            0, 0, text,
            fmt::format(R"svg(text-anchor="end" transform="translate({:.1f} {}) rotate(-55)")svg",
                        x_of(place) + 4, plot_.bottom + 12));
        bottom_ = std::max(bottom_, plot_.bottom + 22 + 0.82 * text_width(text));
      }
    }
    return fits && depth == 1;
  }

  void add_interval(double x, const FigurePoint& point, std::string_view colour) {
    if (point.high > point.low) {
      add(R"(<path class="interval" d="M{0:.1f} {1:.1f}h6m-3 0V{2:.1f}m-3 0h6" fill="none" stroke="{3}"/>)",
          x - 3, y_of(point.low), y_of(point.high), colour);
    }
  }

  void add_stroke(std::size_t curve, const std::string& path) {
    add(R"(<path d="{}" fill="none" stroke="{}" stroke-width="1.6" stroke-dasharray="{}"/>)", path,
        colour_of_curve(curve), curve_dashes.at(curve % curve_dashes.size()));
  }

  // Every second one is hollow, and a shape comes back in the other form.
  void add_symbol(std::size_t curve, double x, double y) {
    const bool is_hollow = (curve + curve / 6) % 2 == 1;
    add_marker(x, y, curve, is_hollow ? "white" : colour_of_curve(curve), colour_of_curve(curve));
  }

  void add_line(std::size_t curve) {
    constexpr std::size_t most_symbols = 25;
    const std::vector<FigurePoint>& points = figure_.curves[curve].points;
    std::string path;
    for (const FigurePoint& point : points) {
      path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', x_of(point.place),
                          y_of(point.value));
    }
    add_stroke(curve, path);
    for (std::size_t i = 0; i < points.size(); ++i) {
      add_interval(x_of(points[i].place), points[i], colour_of_curve(curve));
      if (i % (1 + points.size() / most_symbols) == 0) {
        add_symbol(curve, x_of(points[i].place), y_of(points[i].value));
      }
    }
  }

  void add_box(std::size_t curve, const Box& box) {
    add(R"svg(<path d="M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z" fill="url(#shade{4})" stroke="black" stroke-width="0.7"/>)svg",
        box.left, box.top, box.right, box.bottom, curve);
  }

  void add_bars(std::size_t curve) {
    constexpr double widest = 56;
    add(R"(<pattern id="shade{}" width="8" height="8" patternUnits="userSpaceOnUse">)"
        R"(<rect width="8" height="8" fill="white"/><rect width="8" height="8" fill="{}" opacity="0.6"/>)"
        R"(<path d="{}" fill="none" stroke="black" stroke-width="0.8"/></pattern>)",
        curve, colour_of_curve(curve), hatchings.at(curve % hatchings.size()));
    const auto count = static_cast<double>(figure_.curves.size());
    const double width = std::min(widest, group_width() / (count + 1));
    for (const FigurePoint& point : figure_.curves[curve].points) {
      const double left = x_of(point.place) + (static_cast<double>(curve) - count / 2) * width;
      add_box(curve, {left, y_of(point.value), left + width, plot_.bottom});
      add_interval(left + width / 2, point, "black");
    }
  }

  void add_key(std::size_t curve) {
    const std::string name = truncate_to_width(printable(figure_.curves[curve].name), 60);
    if (name.empty()) {
      return;
    }
    const double x = plot_.right + 14;
    const double y = plot_.top + 9 + legend_pitch * static_cast<double>(curve);
    if (has_bars()) {
      add_box(curve, {x + 12, y - 7, x + 36, y + 7});
    } else {
      add_stroke(curve, fmt::format("M{} {}h36", x, y));
      add_symbol(curve, x + 18, y);
    }
    add_text(x + 43, y + 4, name);
    right_ = std::max(right_, x + 56 + 1.1 * text_width(name));
    bottom_ = std::max(bottom_, y + legend_pitch);
  }

  const Figure& figure_;
  Box plot_{84, 56, 604, 396};
  // Of all that is drawn.
  double right_ = 0;
  double bottom_ = plot_.bottom + 54;
  Scale x_;
  Scale y_;
};

}  // namespace

std::string figure_svg(const Figure& figure, const LogAxes& log) {
  return FigureDrawing(figure, log).document();
}

}  // namespace benchd::client
