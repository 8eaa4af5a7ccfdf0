#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace benchd {

// The end of a message about an unknown name: "did you mean 'nbody'?" when one of the known names
// is close, else "choose from: a, b, c".
std::string suggest(std::string_view unknown, const std::vector<std::string>& known);

}  // namespace benchd
