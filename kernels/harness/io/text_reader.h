#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/harness/io/input_file.h"

namespace benchd::harness {

// A finite number as C or Fortran prints it: "1.", ".5", "+1", "1E-3", "1.5D-02".
std::optional<double> parse_real(std::string_view field);

// A field in quotes, cut short and with anything but printable ASCII escaped, for a message.
std::string quote(std::string_view field);

std::string_view trim(std::string_view text);

// Reads a text file a line at a time, whatever its line ends. Its errors are invalid_input and
// begin "FILE:LINE: ".
class TextReader {
 public:
  // Refuses a file that is empty or is not text.
  explicit TextReader(const InputFile& file);

  // The next line that is not blank, trimmed.
  std::optional<std::string_view> next_line();
  [[nodiscard]] std::size_t line_number() const { return line_number_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  // For a text that comes in pieces of whole lines: goes on to the next piece.
  void continue_with(std::string_view piece) { rest_ = piece; }

  // Parses a field of the current line, or says what is wrong with it.
  [[nodiscard]] double real(std::string_view field) const;
  [[noreturn]] void reject(const std::string& cause) const;

 private:
  std::string name_;
  std::string_view rest_;
  std::size_t line_number_ = 0;
};

}  // namespace benchd::harness
