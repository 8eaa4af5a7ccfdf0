#include "kernels/harness/io/text_reader.h"

#include <sys/mman.h>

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

Chunks chunks_of(std::string_view file, const Release& release) {
  return [file, release, offset = std::size_t{0}]() mutable {
    if (release) {
      release(file.substr(0, offset));
    }
    const std::string_view chunk = file.substr(offset, longest_line);
    offset += chunk.size();
    return chunk;
  };
}

}  // namespace

std::optional<double> parse_real(std::string_view field) {
  if (const auto number = parse_number(field)) {
    return number;
  }
  std::string text = replaced(field, "dD", 'e');
  // Fortran leaves out the letter to make room for an exponent of three digits.
  constexpr std::size_t exponent_length = 4;
  if (const std::size_t sign = text.find_last_of("+-");
      sign != std::string::npos && sign + exponent_length == text.size() && text.find('.') < sign &&
      text.find_first_of("eE") == std::string::npos) {
    text.insert(sign, 1, 'e');
  }
  return parse_number(text);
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

void release_mapped_pages(std::string_view start_of_file) {
  madvise(const_cast<char*>(start_of_file.data()), start_of_file.size(), MADV_DONTNEED);
}

TextReader::TextReader(const InputFile& file, ReadOptions options)
    : name_(file.name), file_(file.bytes), release_(std::move(options.release)) {
  if (is_packed(file_)) {
    const ChunkedFile contents =
        unpack({name_, [this] { return chunks_of(file_, release_); }}, options.wanted);
    name_ = contents.name;
    chunks_ = contents.open();
  }
  if (ahead().starts_with(byte_order_mark)) {
    rest_.remove_prefix(byte_order_mark.size());
  }
  if (!has_more_ && rest_.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    fail(ErrorKind::invalid_input, "{}: the file is empty", name_);
  }
  if (!options.may_be_binary) {
    require_text();
  }
}

bool TextReader::looks_binary() const {
  constexpr std::size_t inspected = 4096;
  return rest_.substr(0, inspected).find('\0') != std::string_view::npos;
}

void TextReader::require_text() const {
  if (looks_binary()) {
    fail(ErrorKind::invalid_input,
         "{}: the file is binary or UTF-16; unpack it, or save it as plain UTF-8 text", name_);
  }
}

void TextReader::read_more() {
  constexpr std::size_t held_bytes = 3 * longest_line;
  const std::size_t offset = end_offset_ - rest_.size();
  if (chunks_) {
    unpacked_.erase(0, unpacked_.size() - rest_.size());
    while (has_more_ && unpacked_.size() < held_bytes) {
      const std::string_view chunk = chunks_();
      unpacked_ += chunk;
      has_more_ = !chunk.empty();
    }
    rest_ = unpacked_;
  } else {
    if (release_) {
      release_(file_.substr(0, offset));
    }
    rest_ = file_.substr(offset, held_bytes);
    has_more_ = offset + rest_.size() < file_.size();
  }
  end_offset_ = offset + rest_.size();
}

std::string_view TextReader::ahead() {
  if (rest_.size() <= longest_line && has_more_) {
    read_more();
  }
  return rest_;
}

std::string_view TextReader::next_bytes(std::size_t count) {
  const std::string_view bytes = ahead().substr(0, count);
  last_offset_ = end_offset_ - rest_.size();
  rest_.remove_prefix(bytes.size());
  return bytes;
}

std::optional<std::string_view> TextReader::next_line() {
  while (!ahead().empty()) {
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

std::string TextReader::describe(std::size_t place) const {
  return fmt::format("{} {}", last_offset_ ? "byte" : "line", place);
}

void TextReader::reject_at(std::size_t place, const std::string& cause) const {
  fail(ErrorKind::invalid_input, "{}{}{}: {}", name_, last_offset_ ? ", byte " : ":", place, cause);
}

}  // namespace benchd::harness
