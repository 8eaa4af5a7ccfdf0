#pragma once

#include <string>
#include <string_view>

namespace benchd {

// Protobuf refuses a whole message over one bad byte in a string. This puts U+FFFD in its place.
std::string valid_utf8(std::string_view bytes);

}  // namespace benchd
