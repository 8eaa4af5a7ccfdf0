#include "common/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

namespace benchd {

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

}  // namespace benchd
