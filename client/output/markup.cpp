#include "client/output/markup.h"

#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "client/output/text.h"

namespace benchd::client {

std::string xml_text(const std::string& text) {
  std::string shown = printable(text);
  // XML has no way to write these two.
  boost::algorithm::replace_all(shown, "\uFFFE", "\uFFFD");
  boost::algorithm::replace_all(shown, "\uFFFF", "\uFFFD");
  return boost::property_tree::xml_parser::encode_char_entities(shown);
}

std::string markdown_text(const std::string& text) {
  constexpr std::string_view markup = "\\`*_[]<>|&~$@#";
  const std::string shown = printable(text);
  std::string escaped;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    // A bare address would become a link.
    const bool in_address = std::string_view(shown).substr(i).starts_with("://") ||
                            (i >= 3 && std::string_view(shown).substr(i - 3).starts_with("www."));
    if (in_address || markup.find(shown[i]) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += shown[i];
  }
  return escaped;
}

std::string latex_text(const std::string& text) {
  // After a row's \\, a bare [ or * would be taken for its argument.
  static const std::vector<std::pair<std::string_view, std::string_view>> spellings{
      {"\\", "\\textbackslash{}"},
      {"{", "\\{"},
      {"}", "\\}"},
      {"$", "\\$"},
      {"&", "\\&"},
      {"#", "\\#"},
      {"%", "\\%"},
      {"_", "\\_"},
      {"~", "\\textasciitilde{}"},
      {"^", "\\textasciicircum{}"},
      {"<", "\\textless{}"},
      {">", "\\textgreater{}"},
      {"|", "\\textbar{}"},
      {"[", "{[}"},
      {"*", "{*}"},
      {"--", "-{}-"},
      {"±", "$\\pm$"},
      {"→", "$\\rightarrow$"}};
  const std::string shown = printable(text);
  std::string escaped;
  for (std::string_view rest = shown; !rest.empty();) {
    std::pair found(rest.substr(0, 1), rest.substr(0, 1));
    for (const auto& spelling : spellings) {
      found = rest.starts_with(spelling.first) ? spelling : found;
    }
    escaped += found.second;
    rest.remove_prefix(found.first.size());
  }
  return escaped;
}

}  // namespace benchd::client
