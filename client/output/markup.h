#pragma once

#include <string>

// The same text within a document, with nothing in it read as markup.
namespace benchd::client {

// For an element's content or an attribute's value.
std::string xml_text(const std::string& text);
// These two also do for a cell of a table.
std::string markdown_text(const std::string& text);
std::string latex_text(const std::string& text);

}  // namespace benchd::client
