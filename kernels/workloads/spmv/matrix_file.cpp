#include "kernels/workloads/spmv/matrix_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "common/error.h"
#include "kernels/workloads/spmv/assembly.h"

namespace benchd::spmv {
namespace {

// The words of a line. Those past the fifth are only counted.
struct Fields {
  std::array<std::string_view, 5> words;
  std::size_t count = 0;
};

constexpr auto is_gap = [](char c) { return c == ' ' || c == '\t'; };

Fields split_fields(std::string_view line) {
  Fields fields;
  const char* at = std::ranges::find_if_not(line, is_gap);
  while (at != line.end() && *at != '%') {
    const char* end = std::find_if(at, line.end(), is_gap);
    if (fields.count < fields.words.size()) {
      fields.words[fields.count] = {at, end};
    }
    ++fields.count;
    at = std::find_if_not(end, line.end(), is_gap);
  }
  return fields;
}

// Removes a number, and the gap that must follow it, from the front of a line.
template <typename Number>
bool take_number(std::string_view& line, Number& number) {
  const auto [end, error] = std::from_chars(line.begin(), line.end(), number);
  const char* next = std::find_if_not(end, line.end(), is_gap);
  line = {next, line.end()};
  return error == std::errc{} && (next != end || line.empty());
}

// Counted from 1. A pattern's entries keep this value.
struct Entry {
  std::size_t row = 1;
  std::size_t column = 1;
  std::array<double, 2> value{1, 0};
};

// In lower case, without the % in front.
std::string banner_words(std::string_view line) {
  std::string text(line.substr(std::min(line.size(), line.find_first_not_of("% \t"))));
  std::ranges::transform(text, text.begin(),
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return text;
}

// SuiteSparse's NAME.tar.gz has the matrix in NAME/NAME.mtx, and a right-hand side in NAME_b.mtx.
Wanted matrix_market_member(std::string_view main_ending) {
  return {.extensions = {".mtx", ".mm"},
          .main_ending = main_ending,
          .most_bytes = std::uint64_t{16} << 30};
}

bool is_comment(std::string_view line) { return line.front() == '%' || line.front() == '#'; }

std::optional<std::string_view> next_data(harness::TextReader& reader) {
  auto line = reader.next_line();
  while (line && is_comment(*line)) {
    line = reader.next_line();
  }
  return line;
}

void require_length(const std::string& name, std::size_t values, const Shape& matrix) {
  if (values != matrix.rows) {
    fail(ErrorKind::invalid_input, "{} has {} values, but the matrix has {} rows", name, values,
         matrix.rows);
  }
}

class MatrixReader {
 public:
  // Reads as far as the size line, and allocates nothing.
  MatrixReader(harness::TextReader& reader, const std::string& banner) : reader_(reader) {
    read_banner(banner);
    read_size();
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] bool is_vector() const { return is_vector_; }

  std::unique_ptr<CsrMatrix> read() {
    read_entries();
    if (first_line_below_ > 0 && first_line_above_ > 0 && has_mirror_images(triplets_)) {
      fail(ErrorKind::invalid_input,
           "{}:{}: the banner promises one triangle, but both are given; if the file lists the "
           "whole matrix, its banner must say 'general'",
           reader_.name(), std::max(first_line_below_, first_line_above_));
    }
    return assemble(shape_, symmetry_, std::move(triplets_));
  }

 private:
  template <typename... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) const {
    reader_.reject(fmt::format(format, std::forward<Args>(args)...));
  }

  // Its place among the choices.
  std::size_t choose(std::string_view word, std::initializer_list<std::string_view> choices) const {
    const auto* found = std::ranges::find(choices, word);
    if (found == choices.end()) {
      std::string listed;
      for (const std::string_view choice : choices) {
        listed += fmt::format("{}{}", listed.empty() ? "" : ", ", choice);
      }
      reject("the banner has {} where it needs one of: {}", harness::quote(word), listed);
    }
    return found - choices.begin();
  }

  void read_banner(const std::string& banner) {
    auto [words, count] = split_fields(banner);
    is_vector_ = words[1] == "vector";
    if (is_vector_ && count == words.size() - 1) {
      words[count++] = "general";
    }
    if (words[0] != "matrixmarket" || (words[1] != "matrix" && !is_vector_) ||
        count < words.size()) {
      reject("a Matrix Market file begins like '%%MatrixMarket matrix coordinate real general'");
    }
    is_array_ = choose(words[2], {"coordinate", "array"}) == 1;
    choose(words[3], {"real", "double", "integer", "unsigned-integer", "complex", "pattern"});
    shape_.is_complex = words[3] == "complex";
    value_fields_ = words[3] == "pattern" ? 0 : shape_.parts();
    symmetry_ = static_cast<Symmetry>(
        choose(words[4], {"general", "symmetric", "skew-symmetric", "hermitian"}));
    if (is_array_ && value_fields_ == 0) {
      reject("an array cannot be a pattern");
    }
  }

  // From 1 to `most`.
  [[nodiscard]] std::size_t whole_number(std::string_view field, const char* what,
                                         std::size_t most) const {
    std::size_t digits = 0;
    const bool is_plain = std::from_chars(field.begin(), field.end(), digits).ptr == field.end();
    if (is_plain && digits >= 1 && digits <= most) {
      return digits;
    }
    const double value = reader_.real(field);
    if (value < 1 || value > static_cast<double>(most) || value != std::floor(value)) {
      reject("{} is {}, but must be a whole number from 1 to {}", what, harness::quote(field),
             most);
    }
    return static_cast<std::size_t>(value);
  }

  void read_size() {
    const auto [words, count] = split_fields(next_data(reader_).value_or(""));
    // A vector usually gives no column, here and in its entries.
    const std::size_t matrix_count = is_array_ ? 2 : 3;
    const bool has_columns = !is_vector_ || count == matrix_count;
    if (count != matrix_count - (has_columns ? 0 : 1)) {
      reject("expected the size line: rows{}{}", has_columns ? " columns" : "",
             is_array_ ? "" : " entries");
    }
    shape_.rows = whole_number(words[0], "the number of rows", max_dimension);
    shape_.columns =
        has_columns ? whole_number(words[1], "the number of columns", max_dimension) : 1;
    if (symmetry_ != Symmetry::general && shape_.rows != shape_.columns) {
      reject("a matrix of {} x {} cannot have a symmetry", shape_.rows, shape_.columns);
    }
    if (!is_array_) {
      index_fields_ = count - 1;
      declared_ = whole_number(words[count - 1], "the number of entries", max_entries);
      return;
    }
    declared_ = shape_.rows * shape_.columns;
    if (declared_ > max_entries) {
      reject("the array has {} entries; the limit is {}", declared_, max_entries);
    }
    if (symmetry_ != Symmetry::general) {
      declared_ = (declared_ + shape_.rows) / 2 - first_array_row(0) * shape_.rows;
    }
  }

  [[nodiscard]] std::size_t first_array_row(std::size_t column) const {
    if (symmetry_ == Symmetry::general) {
      return 0;
    }
    return symmetry_ == Symmetry::skew_symmetric ? column + 1 : column;
  }

  void read_entries() {
    // The size line is not trusted further than the file's length bears it out.
    const std::size_t room = std::min<std::uint64_t>(
        declared_, reader_.likely_bytes() / (2 * (index_fields_ + value_fields_)));
    triplets_.row.reserve(room);
    triplets_.column.reserve(room);
    triplets_.values.reserve(room * shape_.parts());

    Entry entry{.row = first_array_row(0) + 1};
    for (std::size_t done = 0; done < declared_; ++done) {
      const auto line = next_data(reader_);
      if (!line) {
        reject("the file ends after {} of the {} entries that it declares", done, declared_);
      }
      if (!read_plain_entry(*line, entry)) {
        read_any_entry(*line, entry);
      }
      add(entry);
      if (is_array_ && ++entry.row > shape_.rows) {
        entry.row = first_array_row(entry.column++) + 1;
      }
    }
    if (next_data(reader_)) {
      reject("there are more entries than the {} that the size line declares", declared_);
    }
    if (is_array_ && symmetry_ == Symmetry::skew_symmetric) {
      for (std::size_t i = 0; i < shape_.rows; ++i) {
        triplets_.values.resize(triplets_.values.size() + shape_.parts());
        add_position(i, i);
      }
    }
  }

  // Nearly every line of a large file is numbers as C prints them, which need no splitting first.
  bool read_plain_entry(std::string_view line, Entry& entry) const {
    if (index_fields_ != 2 || !take_number(line, entry.row) || !take_number(line, entry.column)) {
      return false;
    }
    for (std::size_t part = 0; part < value_fields_; ++part) {
      if (!take_number(line, entry.value[part]) || !std::isfinite(entry.value[part])) {
        return false;
      }
    }
    return line.empty() && entry.row - 1 < shape_.rows && entry.column - 1 < shape_.columns;
  }

  void read_any_entry(std::string_view line, Entry& entry) const {
    const auto [words, count] = split_fields(line);
    if (count != index_fields_ + value_fields_) {
      reject("{} has {} fields, but the banner calls for {}, separated by spaces",
             harness::quote(line), count, index_fields_ + value_fields_);
    }
    if (index_fields_ > 0) {
      entry.row = whole_number(words[0], "the row", shape_.rows);
    }
    if (index_fields_ > 1) {
      entry.column = whole_number(words[1], "the column", shape_.columns);
    }
    for (std::size_t part = 0; part < value_fields_; ++part) {
      entry.value[part] = reader_.real(words[index_fields_ + part]);
    }
  }

  void add(const Entry& entry) {
    const auto [real, imaginary] = entry.value;
    if (entry.row == entry.column) {
      if (symmetry_ == Symmetry::skew_symmetric && (real != 0 || imaginary != 0)) {
        reject("a skew-symmetric matrix has only zeros on its diagonal");
      }
      if (symmetry_ == Symmetry::hermitian && imaginary != 0) {
        reject("a hermitian matrix has only real numbers on its diagonal");
      }
    }
    triplets_.values.push_back(real);
    if (shape_.is_complex) {
      triplets_.values.push_back(imaginary);
    }
    add_position(entry.row - 1, entry.column - 1);
  }

  void add_position(std::size_t row, std::size_t column) {
    triplets_.row.push_back(static_cast<Index>(row));
    triplets_.column.push_back(static_cast<Index>(column));
    ++mirrored_;
    if (symmetry_ == Symmetry::general || row == column) {
      return;
    }
    if (std::size_t& line = row > column ? first_line_below_ : first_line_above_; line == 0) {
      line = reader_.line_number();
    }
    if (++mirrored_ > max_entries) {
      reject("once mirrored, the matrix has more entries than the limit of {}", max_entries);
    }
  }

  harness::TextReader& reader_;
  bool is_vector_ = false;
  bool is_array_ = false;
  std::size_t index_fields_ = 0;
  std::size_t value_fields_ = 0;
  Symmetry symmetry_ = Symmetry::general;
  Shape shape_;
  std::size_t declared_ = 0;

  Triplets triplets_;
  // Entries so far, with their mirror images.
  std::size_t mirrored_ = 0;
  std::size_t first_line_below_ = 0;
  std::size_t first_line_above_ = 0;
};

Vector read_bare_numbers(harness::TextReader& reader, std::string_view first_line,
                         const Shape& matrix) {
  Vector values;
  auto line = first_line.empty() || is_comment(first_line) ? next_data(reader) : first_line;
  for (; line; line = next_data(reader)) {
    if (values.size() == matrix.rows * matrix.parts()) {
      reader.reject(fmt::format("more values than the matrix's {} rows", matrix.rows));
    }
    values.push_back(reader.real(*line));
    values.resize(values.size() + matrix.parts() - 1);
  }
  require_length(reader.name(), values.size() / matrix.parts(), matrix);
  return values;
}

Vector read_dense_vector(MatrixReader reader, const std::string& name, const Shape& matrix) {
  const Shape shape = reader.shape();
  if (shape.rows != 1 && shape.columns != 1) {
    fail(ErrorKind::invalid_input, "{} is {} x {}, but a right-hand side is one row or column",
         name, shape.rows, shape.columns);
  }
  if (shape.is_complex && !matrix.is_complex) {
    fail(ErrorKind::invalid_input, "{} is complex, but the matrix is real", name);
  }
  require_length(name, shape.rows * shape.columns, matrix);
  const auto given = reader.read();
  Vector values(matrix.rows * matrix.parts());
  RowBuffer buffer;
  for (std::size_t i = 0; i < shape.rows; ++i) {
    const Row row = given->row(i, buffer);
    for (std::size_t k = 0; k < row.columns.size(); ++k) {
      std::copy_n(&row.values[k * shape.parts()], shape.parts(),
                  &values[(i + row.columns[k]) * matrix.parts()]);
    }
  }
  return values;
}

}  // namespace

std::unique_ptr<CsrMatrix> read_matrix_market(const harness::InputFile& file,
                                              const harness::Release& release) {
  harness::TextReader text(file, {.wanted = matrix_market_member(".mtx"), .release = release});
  MatrixReader reader(text, banner_words(text.next_line().value_or("")));
  if (reader.is_vector()) {
    fail(ErrorKind::invalid_input, "{}:1: this is a vector, not a matrix; is it meant for --rhs?",
         text.name());
  }
  return reader.read();
}

Vector read_right_hand_side(const harness::InputFile& file, const Shape& matrix) {
  harness::TextReader text(file, {.wanted = matrix_market_member("_b.mtx")});
  const std::string_view first_line = text.next_line().value_or("");
  const std::string banner = banner_words(first_line);
  return banner.starts_with("matrixmarket")
             ? read_dense_vector(MatrixReader(text, banner), text.name(), matrix)
             : read_bare_numbers(text, first_line, matrix);
}

}  // namespace benchd::spmv
