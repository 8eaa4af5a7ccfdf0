#include <gmock/gmock.h>

#include <sstream>

#include "client/output/table.h"

namespace benchd::client {
namespace {

std::string table_in(Markup markup, const std::string& cell) {
  std::ostringstream stream;
  Console console(stream);
  console.set_markup(markup);
  console.print({{cell}});
  Table table({{"name"}, {"unused"}, {"time", Table::Layout::right}});
  table.add_row({{cell}, {}, {"1 ms", Style::bold}});
  table.print(console);
  return stream.str();
}

TEST(MarkedUpTable, InMarkdownNamesStayText) {
  EXPECT_EQ(table_in(Markup::markdown, "-a|<b>\x1b"), R"(\-a\|\<b\>\\x1b

| name | time |
|---|--:|
| -a\|\<b\>\\x1b | **1 ms** |

)");
}

TEST(MarkedUpTable, InLatexNamesStayTextEvenInAComment) {
  EXPECT_EQ(table_in(Markup::latex, "[a_&%±^^M\\x"), R"(% [a_&%±^ ^ M\x
\begin{tabular}{lr}
\hline
name & time \\
\hline
{[}a\_\&\%$\pm$\textasciicircum{}\textasciicircum{}M\textbackslash{}x & \textbf{1 ms} \\
\hline
\end{tabular}

)");
}

}  // namespace
}  // namespace benchd::client
