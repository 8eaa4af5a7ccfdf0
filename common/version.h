#pragma once

#include <string_view>

namespace benchd {

std::string_view version();

}  // namespace benchd
