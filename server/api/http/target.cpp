#include "server/api/http/target.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "common/error.h"
#include "server/base/text.h"

namespace benchd::server::http {
namespace {

// `plus` is what a "+" stands for, and `whole` is shown in an error.
std::string percent_decoded(std::string_view text, char plus, std::string_view whole) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i] == '+' ? plus : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    std::uint8_t byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) {
      fail(ErrorKind::invalid_input, "'{}' has a % without two hex digits; write % as %25",
           excerpt(whole, 80));
    }
    decoded += static_cast<char>(byte);
    i += 2;
  }
  if (decoded != valid_utf8(decoded)) {
    fail(ErrorKind::invalid_input, "'{}' is not UTF-8", excerpt(whole, 80));
  }
  return decoded;
}

// Takes what precedes the separator off the front of `text`, and the separator with it.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view front = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(front.size() + 1, text.size()));
  return front;
}

QueryItem parse_query_item(std::string_view text) {
  const std::size_t equals = text.find('=');
  QueryItem item{.name = percent_decoded(text.substr(0, equals), ' ', text)};
  if (equals != std::string_view::npos) {
    item.value = percent_decoded(text.substr(equals + 1), ' ', text);
  }
  return item;
}

}  // namespace

Target parse_target(std::string_view target) {
  const std::string_view path = take_until(target, '?');
  Target parsed{.path = percent_decoded(path, '+', path)};
  while (!target.empty()) {
    if (const std::string_view item = take_until(target, '&'); !item.empty()) {
      parsed.query.push_back(parse_query_item(item));
    }
  }
  return parsed;
}

std::optional<std::string> match_path(std::string_view pattern, std::string_view path) {
  constexpr std::string_view hole = "{id}";
  const std::size_t start = pattern.find(hole);
  if (start == std::string_view::npos) {
    return path == pattern ? std::optional<std::string>("") : std::nullopt;
  }
  if (!path.starts_with(pattern.substr(0, start))) {
    return std::nullopt;
  }
  const std::string_view id = path.substr(start, path.find('/', start) - start);
  const bool fits =
      !id.empty() && path.substr(start + id.size()) == pattern.substr(start + hole.size());
  return fits ? std::optional<std::string>(id) : std::nullopt;
}

bool wants_csv(std::vector<QueryItem>& query) {
  const auto is_format = [](const QueryItem& item) { return item.name == "format"; };
  const auto found = std::ranges::find_if(query, is_format);
  const std::string format = found == query.end() ? "" : found->value.value_or("");
  if (std::erase_if(query, is_format) > 1) {
    fail(ErrorKind::invalid_input, "format was given twice");
  }
  if (!format.empty() && format != "json" && format != "csv") {
    fail(ErrorKind::invalid_input, "format cannot be '{:.80}'; it takes json or csv", format);
  }
  return format == "csv";
}

}  // namespace benchd::server::http
