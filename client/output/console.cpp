#include "client/output/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "client/output/markup.h"
#include "common/os/process.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

int select_graphic_code(Style style) {
  switch (style) {
    case Style::plain:
      return 0;
    case Style::bold:
      return 1;
    case Style::faint:
      return 2;
    case Style::good:
      return 32;
    case Style::caution:
      return 33;
    case Style::bad:
      return 31;
    case Style::accent:
      return 36;
  }
  return 0;
}

}  // namespace

Console::Console(std::ostream& stream, int descriptor) : stream_(stream) {
  if (::isatty(descriptor) != 0) {
    terminal_ = descriptor;
    can_redraw_ = environment_text("TERM") != "dumb";
    has_colour_ = can_redraw_ && environment_text("NO_COLOR").empty();
  }
}

std::optional<std::size_t> Console::width() const {
  if (!terminal_) {
    return std::nullopt;
  }
  winsize size{};
  return ::ioctl(*terminal_, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void Console::print(const Line& line) {
  if (markup_ != Markup::none) {
    stream_ << marked_up_line(line, markup_);
    return;
  }
  clear_status();
  std::string text;
  for (const Span& span : line) {
    text += styled(printable(span.text), span.style);
  }
  stream_ << text + '\n';
}

void Console::print_text(const std::string& text, Style style) {
  clear_status();
  const std::size_t end = text.find_last_not_of('\n') + 1;
  stream_ << styled(printable_lines(text.substr(0, end)), style) + '\n';
}

void Console::show_status(const std::vector<Line>& lines) {
  if (!can_redraw_ || (lines.empty() && status_height_ == 0)) {
    return;
  }
  // The cursor rests below the status, where a typed ^C or a farewell overwrites nothing.
  std::string frame = status_height_ == 0 ? "" : fmt::format("\r\x1b[{}A", status_height_);
  for (const Line& line : lines) {
    std::size_t room = width().value_or(80) - 1;  // a line that wrapped could not be erased
    for (const Span& span : line) {
      const std::string shown = truncate_to_width(printable(span.text), room);
      room -= display_width(shown);
      frame += styled(shown, span.style);
    }
    frame += "\x1b[K\n";
  }
  stream_ << frame + "\x1b[J" << std::flush;
  status_height_ = lines.size();
}

std::string Console::styled(const std::string& text, Style style) const {
  if (!has_colour_ || style == Style::plain || text.empty()) {
    return text;
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", select_graphic_code(style), text);
}

}  // namespace benchd::client
