#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "common/text/words.h"

namespace benchd {

// With every control character spelled out ("\x1b"), so that a terminal shows it and obeys nothing.
std::string printable(std::string_view text);
// The same, but line breaks and tabs are kept.
std::string printable_lines(std::string_view text);
// Printable, for an element's content or an attribute's value.
std::string xml_text(const std::string& text);

// These take printable text, and count terminal columns.
std::size_t display_width(std::string_view text);
std::string truncate_to_width(std::string_view text, std::size_t width);
std::vector<std::string> wrap_to_width(std::string_view text, std::size_t width);

}  // namespace benchd
