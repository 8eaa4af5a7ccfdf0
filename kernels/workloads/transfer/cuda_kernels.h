#pragma once

#include <cstdint>

namespace benchd::transfer {

void launch_increment(std::uint32_t* counter);

}  // namespace benchd::transfer
