#include "kernels/harness/io/text_reader.h"

#include <algorithm>
#include <charconv>

#include "common/error.h"
#include "common/text/units.h"

namespace benchd::harness {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::size_t longest_line = std::size_t{1} << 20;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }

// Looking for one character is vectorised, and for either of two is not. Short stretches keep the
// search for a character that the file never uses from running on.
std::size_t line_length(std::string_view text) {
  constexpr std::size_t stretch = 256;
  for (std::size_t start = 0; start < text.size(); start += stretch) {
    const std::string_view part = text.substr(start, stretch);
    const std::size_t feed = part.find('\n');
    if (const std::size_t end = std::min(feed, part.substr(0, feed).find('\r'));
        end != std::string_view::npos) {
      return start + end;
    }
  }
  return text.size();
}

std::string replaced(std::string_view field, std::string_view characters, char replacement) {
  std::string text(field);
  std::ranges::replace_if(
      text, [&](char c) { return characters.find(c) != std::string_view::npos; }, replacement);
  return text;
}

}  // namespace

std::optional<double> parse_real(std::string_view field) {
  if (const auto number = parse_number(field)) {
    return number;
  }
  return parse_number(replaced(field, "dD", 'e'));
}

std::string quote(std::string_view field) {
  constexpr std::size_t shown = 40;
  std::string text = "'";
  for (const char c : field.substr(0, shown)) {
    text += c >= ' ' && c <= '~' ? std::string(1, c)
                                 : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return text + (field.size() > shown ? "...'" : "'");
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

TextReader::TextReader(const InputFile& file) : name_(file.name), rest_(file.bytes) {
  if (rest_.starts_with(byte_order_mark)) {
    rest_.remove_prefix(byte_order_mark.size());
  }
  if (rest_.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    fail(ErrorKind::invalid_input, "{}: the file is empty", name_);
  }
  constexpr std::size_t inspected = 4096;
  if (rest_.substr(0, inspected).find('\0') != std::string_view::npos) {
    fail(ErrorKind::invalid_input,
         "{}: the file is binary or UTF-16; unpack it, or save it as plain UTF-8 text", name_);
  }
}

std::optional<std::string_view> TextReader::next_line() {
  while (!rest_.empty()) {
    ++line_number_;
    const std::size_t length = line_length(rest_.substr(0, longest_line));
    if (length == longest_line) {
      reject(fmt::format("the line is longer than {}", format_bytes(longest_line)));
    }
    const std::string_view line = trim(rest_.substr(0, length));
    rest_.remove_prefix(length);
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    if (!line.empty()) {
      return line;
    }
  }
  return std::nullopt;
}

double TextReader::real(std::string_view field) const {
  if (const auto number = parse_real(field)) {
    return *number;
  }
  if (field.empty()) {
    reject("a value is missing");
  }
  if (parse_real(replaced(field, ",", '.'))) {
    reject(fmt::format("{} has a decimal comma; write a decimal point", quote(field)));
  }
  double ignored = 0;
  const bool is_numeral = std::from_chars(field.begin(), field.end(), ignored).ptr == field.end();
  reject(fmt::format("{} is not a {}", quote(field),
                     is_numeral ? "finite number within the range of fp64" : "number"));
}

void TextReader::reject(const std::string& cause) const {
  fail(ErrorKind::invalid_input, "{}:{}: {}", name_, line_number_, cause);
}

}  // namespace benchd::harness
