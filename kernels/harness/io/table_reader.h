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
  // Of that row. It is valid until the next, and is empty if there is none.
  [[nodiscard]] std::string_view id() const { return id_; }
  // For that row's line number, and to reject it.
  [[nodiscard]] const TextReader& text() const { return reader_; }

 private:
  using Fields = std::vector<std::string_view>;

  // A line above the data, which may be a header.
  struct Heading {
    std::vector<std::string> names;
    std::size_t line = 0;
    std::size_t quantities_named = 0;
    bool is_comment = false;
    // Whether it has separators other than spaces.
    bool is_delimited = false;
  };

  [[nodiscard]] bool is_first_row(const Fields& fields) const;
  void allow_for_row_names(std::string_view first_row);
  void note_heading(Heading heading);
  bool is_pandas_header(const Fields& fields, bool is_delimited);
  void choose_columns(bool is_delimited);
  void choose_by_name(const Heading& header);
  void choose_by_position(bool has_index);
  double read_value(std::string_view field, bool has_semicolons);
  std::vector<double> read_row(const Fields& fields, bool has_semicolons);
  [[nodiscard]] std::string usual_columns() const;

  TextReader reader_;
  TableFormat format_;
  // The one that names most quantities, and the last that is no comment.
  Heading best_heading_;
  Heading last_heading_;
  // The last that names three axes, in whatever words.
  Heading axes_heading_;
  std::vector<std::string> listed_names_;
  // Of a first row "0 1 2", until the second has been seen.
  std::optional<std::size_t> counting_line_;
  // '.' or ',', once a value has had one.
  char decimal_mark_ = 0;
  std::size_t column_count_ = 0;
  // Where each quantity stands; empty before the first row.
  std::vector<std::size_t> columns_;
  std::optional<std::size_t> id_column_;
  std::string_view id_;
};

}  // namespace benchd::harness
