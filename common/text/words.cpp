#include "common/text/words.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/nowide/utf/convert.hpp>
#include <cctype>
#include <map>
#include <numeric>

namespace benchd {
namespace {

// Insertions, deletions, replacements and swaps of neighbours count one each.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> two_back(to.size() + 1);
  std::vector<std::size_t> previous(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    two_back.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, replaced});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], two_back[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string last_word(const std::string& enumerator) {
  std::string word = enumerator.empty() ? "unknown" : enumerator.substr(enumerator.rfind('_') + 1);
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  return word;
}

std::string join_pairs(const google::protobuf::Map<std::string, std::string>& pairs) {
  std::string text;
  for (const auto& [name, value] : std::map<std::string, std::string>(pairs.begin(), pairs.end())) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  }
  return text;
}

std::string valid_utf8(std::string_view bytes) {
  return boost::nowide::utf::convert_string<char>(bytes.data(), bytes.data() + bytes.size());
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./:").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) {
    return text;
  }
  std::string quoted = "'";
  for (const char letter : text) {
    quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return quoted + "'";
}

std::string suggest(std::string_view unknown, const std::vector<std::string>& known) {
  constexpr std::size_t longest_name = 64;
  const std::string typed = boost::to_lower_copy(std::string(unknown.substr(0, longest_name)));
  const std::size_t tolerated = std::max<std::size_t>(1, typed.size() / 3);

  std::vector<std::string> closest;
  std::size_t least = tolerated;
  for (const std::string& name : known) {
    const bool abbreviates = typed.size() >= 3 && name.starts_with(typed);
    const std::size_t distance = abbreviates ? 1 : edit_distance(typed, name);
    if (distance < least) {
      least = distance;
      closest.clear();
    }
    if (distance == least) {
      closest.push_back(name);
    }
  }
  if (!closest.empty()) {
    return fmt::format("did you mean '{}'?", fmt::join(closest, "' or '"));
  }
  return known.empty() ? "there are none" : fmt::format("choose from: {}", fmt::join(known, ", "));
}

}  // namespace benchd
