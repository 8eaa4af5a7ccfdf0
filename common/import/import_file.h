#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "benchd/v1/result.pb.h"
#include "common/archive/unpack.h"

namespace benchd {

// A text file, or standard input for "-", plain or packed, read in bounded memory.
class ImportFile {
 public:
  explicit ImportFile(const std::string& path);
  // Plain text that is in memory already.
  ImportFile(std::string name, std::string text);

  [[nodiscard]] const std::string& name() const { return name_; }
  // Of the last character taken, from 1.
  [[nodiscard]] std::size_t line() const { return line_; }
  // What comes next: at least 4 KiB, or all that is left.
  std::string_view ahead();
  // `ahead` must not be empty.
  char take();
  // Returns whether anything follows them.
  bool skip_blanks();
  // Without its line break or the blanks around it. Blank lines are passed over.
  std::optional<std::string> take_line();

  // Throws Error with the file's name and the present line.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  void fill();
  void refuse_binary();
  void skip_byte_order_mark();

  std::string name_;
  // Empty once all has been read.
  Chunks chunks_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::size_t line_ = 0;
  bool at_line_start_ = true;
};

// Takes each result with the line on which it begins.
using ResultSink = std::function<void(v1::Result, std::size_t line)>;

}  // namespace benchd
