#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

// What every chart in a file is made of. Lengths are in pixels, from the top left.
namespace benchd {

struct Box {
  double left;
  double top;
  double right;
  double bottom;

  [[nodiscard]] bool overlaps(const Box& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
};

// A generous guess, since the face is the viewer's.
double text_width(const std::string& text, double font_size = 12);

class SvgCanvas {
 public:
  [[nodiscard]] const std::string& markup() const { return markup_; }

  // An element as it is. Users' text must go through add_text.
  template <typename... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    markup_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }
  void add_text(double x, double y, const std::string& text, std::string_view attributes = "");
  // Shapes are numbered from 0, and come round again after six.
  void add_marker(double x, double y, std::size_t shape, std::string_view fill,
                  std::string_view stroke);

  // These are for a chart whose axes enclose `plot`.
  void add_title(const Box& plot, const std::string& text);
  void add_frame(const Box& plot);
  void add_x_tick(const Box& plot, double x, const std::string& text);
  void add_y_tick(const Box& plot, double y, const std::string& text);
  void add_axis_titles(const Box& plot, const std::string& across, const std::string& up);

 private:
  std::string markup_;
};

std::string svg_document(double width, double height, const std::string& markup);

}  // namespace benchd
