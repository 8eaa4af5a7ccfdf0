#pragma once

#include <string>
#include <vector>

#include "client/output/console.h"
#include "common/wording/text.h"

// The same text within a document, with nothing in it read as markup.
namespace benchd::client {

// These also do for a cell of a table.
std::string markdown_text(const std::string& text);
std::string latex_text(const std::string& text);

// A paragraph of Markdown, or a comment in LaTeX. Nothing for an empty line.
std::string marked_up_line(const Line& line, Markup markup);
// The first row has the titles. `alignments` has an 'l' or an 'r' for each column.
std::string marked_up_table(const std::vector<Line>& rows, const std::string& alignments,
                            Markup markup);

}  // namespace benchd::client
