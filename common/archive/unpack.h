#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Files that are packed with gzip, bzip2, xz or zstd, or are in a zip or tar archive.
namespace benchd {

// Each call gives the next bytes, which are valid until the next call; none at the end.
using Chunks = std::function<std::string_view()>;

// A file that can be read more than once.
struct ChunkedFile {
  // For messages.
  std::string name;
  std::function<Chunks()> open;
};

// What a reader takes from a packed file.
struct Wanted {
  // Of several members, those are preferred whose names have one of these in lower case.
  std::vector<std::string_view> extensions;
  // And of those, NAME/NAME with this ending.
  std::string_view main_ending;
  std::uint64_t most_bytes = std::uint64_t{1} << 30;
};

// `start` is at least the file's first 512 bytes, or all of it.
bool is_packed(std::string_view start);

// The contents, unpacked as they are read. This and the reading throw invalid_input if the file is
// damaged or too large, or if it is not clear which member is meant.
ChunkedFile unpack(ChunkedFile file, const Wanted& wanted);

}  // namespace benchd
