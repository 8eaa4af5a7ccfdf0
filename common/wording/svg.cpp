#include "common/wording/svg.h"

#include <array>

#include "common/wording/text.h"

namespace benchd {
namespace {

// Paths about the origin.
constexpr std::array marker_shapes{"M-4-4h8v8h-8z",
                                   "M0-5.5L5 4H-5z",
                                   "M0-5.5L5.5 0L0 5.5L-5.5 0z",
                                   "M0 5.5L5-4H-5z",
                                   "M-2-5h4v3h3v4h-3v3h-4v-3h-3v-4h3z",
                                   "M5.5 0L-4 5V-5z"};

}  // namespace

double text_width(const std::string& text, double font_size) {
  // The mean for a sans-serif face, as a share of its size.
  constexpr double glyph_width = 0.56;
  return glyph_width * font_size * static_cast<double>(display_width(printable(text)));
}

void SvgCanvas::add_text(double x, double y, const std::string& text, std::string_view attributes) {
  add(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, attributes, xml_text(text));
}

void SvgCanvas::add_marker(double x, double y, std::size_t shape, std::string_view fill,
                           std::string_view stroke) {
  add(R"svg(<path transform="translate({:.1f} {:.1f})" d="{}" fill="{}" stroke="{}"/>)svg", x, y,
      marker_shapes.at(shape % marker_shapes.size()), fill, stroke);
}

void SvgCanvas::add_title(const Box& plot, const std::string& text) {
  add_text((plot.left + plot.right) / 2, 26, text,
           R"(text-anchor="middle" font-size="15" font-weight="bold")");
}

void SvgCanvas::add_frame(const Box& plot) {
  add(R"(<path d="M{0} {1}H{2}V{3}H{0}z" fill="none" stroke="black"/>)", plot.left, plot.top,
      plot.right, plot.bottom);
}

void SvgCanvas::add_x_tick(const Box& plot, double x, const std::string& text) {
  add_text(x, plot.bottom + 17, text, R"(text-anchor="middle")");
}

void SvgCanvas::add_y_tick(const Box& plot, double y, const std::string& text) {
  add_text(plot.left - 7, y + 4, text, R"(text-anchor="end")");
}

void SvgCanvas::add_axis_titles(const Box& plot, const std::string& across, const std::string& up) {
  add_text((plot.left + plot.right) / 2, plot.bottom + 38, across,
           R"(text-anchor="middle" font-size="13")");
  add_text(-(plot.top + plot.bottom) / 2, 20, up,
           R"svg(text-anchor="middle" font-size="13" transform="rotate(-90)")svg");
}

std::string svg_document(double width, double height, const std::string& markup) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="Helvetica, Arial, sans-serif" font-size="12">)"
      "\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{2}</svg>\n",
      width, height, markup);
}

}  // namespace benchd
