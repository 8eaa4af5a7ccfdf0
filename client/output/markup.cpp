#include "client/output/markup.h"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "common/wording/text.h"

namespace benchd::client {
namespace {

std::string marked_up_span(const Span& span, Markup markup) {
  const std::string text = boost::trim_copy(span.text);
  const bool stands_out = !text.empty() && (span.style == Style::bold || span.style == Style::bad);
  if (markup == Markup::latex) {
    return stands_out ? "\\textbf{" + latex_text(text) + "}" : latex_text(text);
  }
  return stands_out ? "**" + markdown_text(text) + "**" : markdown_text(text);
}

}  // namespace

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

std::string marked_up_line(const Line& line, Markup markup) {
  std::vector<std::string> parts;
  for (const Span& span : line) {
    parts.push_back(markup == Markup::latex ? printable(boost::trim_copy(span.text))
                                            : marked_up_span(span, markup));
  }
  std::erase(parts, "");
  if (parts.empty()) {
    return "";
  }
  std::string text = fmt::format("{}", fmt::join(parts, " "));
  if (markup == Markup::markdown) {
    // At the start of a line, these would begin a list or a rule.
    return (text.starts_with('-') || text.starts_with('+') ? "\\" : "") + text + "\n\n";
  }
  // TeX reads ^^M as the end of the line, and so of the comment.
  boost::algorithm::replace_all(text, "^", "^ ");
  return "% " + text + '\n';
}

std::string marked_up_table(const std::vector<Line>& rows, const std::string& alignments,
                            Markup markup) {
  const bool is_latex = markup == Markup::latex;
  std::string rule = is_latex ? "\\hline" : "|";
  for (const char side : is_latex ? std::string() : alignments) {
    rule += side == 'r' ? "--:|" : "---|";
  }
  std::string text = is_latex ? "\\begin{tabular}{" + alignments + "}\n\\hline\n" : "";
  for (const Line& row : rows) {
    std::vector<std::string> cells;
    for (const Span& cell : row) {
      cells.push_back(marked_up_span(cell, markup));
    }
    text += is_latex ? fmt::format("{} \\\\\n", fmt::join(cells, " & "))
                     : fmt::format("| {} |\n", fmt::join(cells, " | "));
    text += &row == rows.data() ? rule + '\n' : "";
  }
  return text + (is_latex ? "\\hline\n\\end{tabular}\n\n" : "\n");
}

}  // namespace benchd::client
