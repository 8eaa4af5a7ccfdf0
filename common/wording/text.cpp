#include "common/wording/text.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/nowide/convert.hpp>
#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <cwchar>
#include <ranges>

namespace benchd {
namespace {

std::wstring code_points(std::string_view text) {
  return boost::nowide::widen(text.data(), text.size());
}

bool is_control(wchar_t code) {
  const bool reorders_text =
      (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || reorders_text;
}

std::string spell_controls(std::string_view text, std::wstring_view kept) {
  std::wstring shown;
  for (const wchar_t code : code_points(text)) {
    if (!is_control(code) || kept.find(code) != std::wstring_view::npos) {
      shown += code;
    } else {
      const auto number = std::char_traits<wchar_t>::to_int_type(code);
      shown += code_points(number < 0x80 ? fmt::format("\\x{:02x}", number)
                                         : fmt::format("\\u{:04x}", number));
    }
  }
  return boost::nowide::narrow(shown);
}

std::size_t columns_of(wchar_t code) {
  const int width = ::wcwidth(code);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

}  // namespace

std::string printable(std::string_view text) { return spell_controls(text, L""); }

std::string printable_lines(std::string_view text) { return spell_controls(text, L"\n\t"); }

std::string xml_text(const std::string& text) {
  std::string shown = printable(text);
  // XML has no way to write these two.
  boost::algorithm::replace_all(shown, "\uFFFE", "\uFFFD");
  boost::algorithm::replace_all(shown, "\uFFFF", "\uFFFD");
  return boost::property_tree::xml_parser::encode_char_entities(shown);
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (const wchar_t code : code_points(text)) {
    width += columns_of(code);
  }
  return width;
}

std::string truncate_to_width(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) {
    return std::string(text);
  }
  std::wstring kept;
  std::size_t used = 1;  // by the ellipsis
  for (const wchar_t code : code_points(text)) {
    used += columns_of(code);
    if (used > width) {
      break;
    }
    kept += code;
  }
  return width == 0 ? "" : boost::nowide::narrow(kept) + "…";
}

std::vector<std::string> wrap_to_width(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  std::size_t used = 0;
  for (const auto letters : std::views::split(text, ' ')) {
    const std::string word(letters.begin(), letters.end());
    if (used > 0 && used + 1 + display_width(word) > width) {
      lines.emplace_back();
      used = 0;
    }
    const std::string spaced = used > 0 ? ' ' + word : word;
    lines.back() += spaced;
    used += display_width(spaced);
  }
  return lines;
}

}  // namespace benchd
