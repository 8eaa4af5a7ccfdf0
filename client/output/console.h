#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace benchd::client {

enum class Style : std::uint8_t { plain, bold, faint, good, caution, bad, accent };

struct Span {
  std::string text;
  Style style = Style::plain;
};
using Line = std::vector<Span>;

enum class Markup : std::uint8_t { none, markdown, latex };

// A stream that people may read. Lines are made printable here, so no caller has to remember to.
class Console {
 public:
  // A pipe or a file.
  explicit Console(std::ostream& stream) : stream_(stream) {}
  // Styled and redrawn if the descriptor is a terminal, as far as TERM and NO_COLOR allow.
  Console(std::ostream& stream, int descriptor);

  [[nodiscard]] bool is_terminal() const { return terminal_.has_value(); }
  [[nodiscard]] bool can_redraw() const { return can_redraw_; }
  // Nothing for a pipe or a file.
  [[nodiscard]] std::optional<std::size_t> width() const;

  // From now on tables are in that language. Other lines are paragraphs, or in LaTeX comments.
  void set_markup(Markup markup) { markup_ = markup; }
  [[nodiscard]] Markup markup() const { return markup_; }

  void print(const Line& line);
  // Text that may hold several lines.
  void print_text(const std::string& text, Style style = Style::plain);
  // For formats that do their own escaping.
  [[nodiscard]] std::ostream& raw() { return stream_; }

  // Lines at the foot of a terminal, which replace the last such and go at the next print.
  void show_status(const std::vector<Line>& lines);
  void clear_status() { show_status({}); }

 private:
  [[nodiscard]] std::string styled(const std::string& text, Style style) const;

  std::ostream& stream_;
  std::optional<int> terminal_;
  Markup markup_ = Markup::none;
  bool can_redraw_ = false;
  bool has_colour_ = false;
  std::size_t status_height_ = 0;
};

}  // namespace benchd::client
