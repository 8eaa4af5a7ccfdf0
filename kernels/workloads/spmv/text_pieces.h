#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "kernels/harness/io/input_file.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's name

namespace benchd::spmv {

inline constexpr std::uint64_t max_unpacked_bytes = std::uint64_t{16} << 30;

// Called with the part of a file that will not be read again.
using Release = std::function<void(std::string_view)>;

// Gives the pages of a file from harness::map_input_file back to the system.
void release_mapped_pages(std::string_view start_of_file);

// A plain or gzipped file's text, a few MiB of whole lines at a time, so that a large file is never
// in memory at once.
class TextPieces {
 public:
  TextPieces(const harness::InputFile& file, Release release);

  // Valid until the next call. Empty at the end.
  std::string_view next();
  [[nodiscard]] std::uint64_t most_bytes() const;

 private:
  struct EndStream {
    void operator()(z_stream_s* stream) const;
  };

  void unpack_more();

  const harness::InputFile& file_;
  Release release_;
  std::string_view unread_;
  // Null for a plain file.
  std::unique_ptr<z_stream_s, EndStream> stream_;
  bool within_member_ = false;
  std::string unpacked_;
  std::size_t handed_out_ = 0;
  std::uint64_t total_unpacked_ = 0;
};

}  // namespace benchd::spmv
