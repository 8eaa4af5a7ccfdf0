#include "common/import/json_characters.h"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <cctype>

#include "common/text/units.h"

namespace benchd {

bool JsonCharacters::fill() {
  // Repetitions may lie anywhere in the file, so all of its figures are held at once.
  constexpr std::size_t max_json_bytes = std::size_t{64} << 20;
  constexpr std::size_t max_part_bytes = std::size_t{1} << 20;
  constexpr std::size_t longest_word = 16;
  if (!pending_.empty() || is_closed_ || file_.ahead().empty()) {
    return !pending_.empty();
  }
  const char letter = file_.take();
  pending_ = letter;
  if (in_string_ || letter == '"') {
    in_string_ = !in_string_ || letter != '"' || after_backslash_;
    after_backslash_ = letter == '\\' && !after_backslash_;
  } else if (letter == '{') {
    ++depth_;
  } else if (letter == '}') {
    is_closed_ = --depth_ == 0;
  } else if (letter == '-' || std::isalpha(static_cast<unsigned char>(letter)) != 0) {
    while (pending_.size() < longest_word && !file_.ahead().empty() &&
           std::isalpha(static_cast<unsigned char>(file_.ahead()[0])) != 0) {
      pending_ += file_.take();
    }
    const std::string word = pending_.substr(letter == '-' ? 1 : 0);
    if (boost::iequals(word, "nan") || boost::iequals(word, "inf") || word == "Infinity") {
      pending_ = "null";
    }
  }
  part_bytes_ += pending_.size();
  total_bytes_ += pending_.size();
  if (part_bytes_ > max_part_bytes || total_bytes_ > max_json_bytes) {
    file_.refuse(fmt::format("a Google Benchmark file has at most {}, and {} for each entry",
                             format_bytes(max_json_bytes), format_bytes(max_part_bytes)));
  }
  return true;
}

}  // namespace benchd
