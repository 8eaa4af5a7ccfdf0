// Compressed files and archives, and the choice of a member.

#include "common/archive/unpack.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {

void try_input(std::string_view input) {
  constexpr std::size_t limit = std::size_t{1} << 20;
  const auto open = [input]() -> Chunks {
    return [rest = input]() mutable {
      const std::string_view chunk = rest.substr(0, 100);
      rest.remove_prefix(chunk.size());
      return chunk;
    };
  };
  may_refuse([&] {
    const ChunkedFile contents = unpack(
        {"input", open}, {.extensions = {".mtx"}, .main_ending = ".mtx", .most_bytes = limit});
    require(is_utf8(contents.name));
    const Chunks next = contents.open();
    std::size_t total = 0;
    while (const std::size_t count = next().size()) {
      total += count;
    }
    require(is_packed(input) ? total <= limit : total == input.size());
  });
}

}  // namespace benchd::fuzz
