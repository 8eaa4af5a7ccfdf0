#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/harness/io/text_reader.h"

namespace benchd::harness {

// Blanks separate the fields; there is no quoting.
std::vector<std::string_view> split_at_blanks(std::string_view line);

struct TableFormat {
  // In lower case, and in the order of the columns when no header names them.
  std::vector<std::string_view> quantities;
  // Whether a row may begin with an id.
  bool may_have_id = false;
};

// Reads a table of numbers as people and spreadsheets save it: with comments, a title or a header,
// and with blanks, commas or semicolons between the columns.
class TableReader {
 public:
  TableReader(const InputFile& file, TableFormat format);

  // A value for each quantity.
  std::optional<std::vector<double>> next_row();
  // Of that row. It points into the file, and is empty if there is none.
  [[nodiscard]] std::string_view id() const { return id_; }
  // For that row's line number, and to reject it.
  [[nodiscard]] const TextReader& text() const { return reader_; }

 private:
  using Fields = std::vector<std::string_view>;

  void note_header(const Fields& fields);
  void choose_columns();
  std::vector<double> read_row(const Fields& fields);
  [[nodiscard]] std::string usual_columns() const;

  TextReader reader_;
  TableFormat format_;
  Fields header_;
  std::size_t column_count_ = 0;
  // Where each quantity stands; empty before the first row.
  std::vector<std::size_t> columns_;
  std::optional<std::size_t> id_column_;
  std::string_view id_;
};

}  // namespace benchd::harness
