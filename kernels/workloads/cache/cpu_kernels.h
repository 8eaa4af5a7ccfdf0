#pragma once

#include <cstddef>
#include <cstdint>

namespace benchd::cache {

// The sum of all words of a window, whose size is a multiple of grain_bytes, over all passes.
std::uint32_t read_on_cpu(const std::uint32_t* window, std::size_t bytes, std::size_t passes);

}  // namespace benchd::cache
