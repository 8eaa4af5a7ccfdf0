#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/archive/unpack.h"
#include "kernels/harness/io/input_file.h"

namespace benchd::harness {

// A finite number as C or Fortran prints it: "1.", ".5", "+1", "1E-3", "1.5D-02", "0.125-101".
std::optional<double> parse_real(std::string_view field);

// A field in quotes, cut short and with anything but printable ASCII escaped, for a message.
std::string quote(std::string_view field);

std::string_view trim(std::string_view text);

// Called with the part of a file that will not be read again.
using Release = std::function<void(std::string_view)>;

// Gives the pages of a file from map_input_file back to the system.
void release_mapped_pages(std::string_view start_of_file);

struct ReadOptions {
  Wanted wanted;
  Release release;
  bool may_be_binary = false;
};

// Reads a plain or packed file a line at a time, whatever its line ends, and holds only a few MiB
// of it. What it hands out is valid until it reads on. Its errors are invalid_input and begin
// "FILE:LINE: ", or "FILE, byte N: " once binary data has been read.
class TextReader {
 public:
  // Refuses a file that is empty, or is not text unless it may be binary.
  explicit TextReader(const InputFile& file, ReadOptions options = {});
  TextReader(const TextReader&) = delete;
  TextReader& operator=(const TextReader&) = delete;

  // With the member, for an archive.
  [[nodiscard]] const std::string& name() const { return name_; }

  // The next line that is not blank, trimmed.
  std::optional<std::string_view> next_line();
  [[nodiscard]] std::size_t line_number() const { return line_number_; }
  [[nodiscard]] bool at_end() const { return rest_.empty() && !has_more_; }

  // What comes next: over 1 MiB, or all that is left.
  std::string_view ahead();
  // Passes over whole lines of what is ahead, which the caller has read for itself.
  void skip_lines(std::size_t lines, std::size_t bytes) {
    line_number_ += lines;
    rest_.remove_prefix(bytes);
  }
  // Up to 1 MiB; fewer than `count` only at the end.
  std::string_view next_bytes(std::size_t count);
  [[nodiscard]] bool looks_binary() const;
  void require_text() const;

  // The current line, or the offset of the last bytes read.
  [[nodiscard]] std::size_t place() const { return last_offset_.value_or(line_number_); }
  // "line 7" or "byte 112".
  [[nodiscard]] std::string describe(std::size_t place) const;

  // Parses a field of the current line, or says what is wrong with it.
  [[nodiscard]] double real(std::string_view field) const;
  [[noreturn]] void reject(const std::string& cause) const { reject_at(place(), cause); }
  [[noreturn]] void reject_at(std::size_t place, const std::string& cause) const;

 private:
  void read_more();

  std::string name_;
  std::string_view file_;
  Release release_;
  // Both are empty for a plain file.
  Chunks chunks_;
  std::string unpacked_;
  // What has not been handed out, and the offset of its end.
  std::string_view rest_;
  std::size_t end_offset_ = 0;
  bool has_more_ = true;
  std::size_t line_number_ = 0;
  std::optional<std::size_t> last_offset_;
};

}  // namespace benchd::harness
