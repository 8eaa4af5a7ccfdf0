#include "kernels/workloads/spmv/matrix_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "common/error.h"
#include "kernels/harness/io/text_reader.h"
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

class Lines {
 public:
  Lines(const harness::InputFile& file, const Release& release)
      : pieces_(file, release), reader_(first_piece(file)) {}

  std::optional<std::string_view> next() {
    for (;;) {
      if (const auto line = reader_.next_line()) {
        return line;
      }
      const std::string_view piece = pieces_.next();
      if (piece.empty()) {
        return std::nullopt;
      }
      reader_.continue_with(piece);
    }
  }

  // Passes over comments.
  std::optional<std::string_view> next_data() {
    auto line = next();
    while (line && (line->front() == '%' || line->front() == '#')) {
      line = next();
    }
    return line;
  }

  [[nodiscard]] const harness::TextReader& reader() const { return reader_; }
  [[nodiscard]] std::uint64_t most_bytes() const { return pieces_.most_bytes(); }

 private:
  harness::InputFile first_piece(const harness::InputFile& file) {
    const std::string_view piece = pieces_.next();
    constexpr std::size_t tar_magic_offset = 257;
    if (piece.find('\0') < tar_magic_offset && piece.find("ustar") == tar_magic_offset) {
      fail(ErrorKind::invalid_input,
           "{}: this is a tar archive; unpack it with 'tar -xf', and give the .mtx file inside",
           file.name);
    }
    return {.name = file.name, .bytes = piece};
  }

  TextPieces pieces_;
  harness::TextReader reader_;
};

class MatrixReader {
 public:
  MatrixReader(const harness::InputFile& file, const Release& release)
      : name_(file.name), lines_(file, release) {}

  std::unique_ptr<CsrMatrix> read() {
    read_banner();
    read_size();
    read_entries();
    if (first_line_below_ > 0 && first_line_above_ > 0 && has_mirror_images(triplets_)) {
      fail(ErrorKind::invalid_input,
           "{}:{}: the banner promises one triangle, but both are given; if the file lists the "
           "whole matrix, its banner must say 'general'",
           name_, std::max(first_line_below_, first_line_above_));
    }
    return assemble(shape_, symmetry_, std::move(triplets_));
  }

 private:
  template <typename... Args>
  [[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) const {
    lines_.reader().reject(fmt::format(format, std::forward<Args>(args)...));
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

  void read_banner() {
    const std::string banner = banner_words(lines_.next().value_or(""));
    const auto [words, count] = split_fields(banner);
    if (words[0] != "matrixmarket" || words[1] != "matrix" || count < words.size()) {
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
    const double value = lines_.reader().real(field);
    if (value < 1 || value > static_cast<double>(most) || value != std::floor(value)) {
      reject("{} is {}, but must be a whole number from 1 to {}", what, harness::quote(field),
             most);
    }
    return static_cast<std::size_t>(value);
  }

  void read_size() {
    const auto [words, count] = split_fields(lines_.next_data().value_or(""));
    if (count != (is_array_ ? 2U : 3U)) {
      reject("expected the size line: {}", is_array_ ? "rows columns" : "rows columns entries");
    }
    shape_.rows = whole_number(words[0], "the number of rows", max_dimension);
    shape_.columns = whole_number(words[1], "the number of columns", max_dimension);
    if (symmetry_ != Symmetry::general && shape_.rows != shape_.columns) {
      reject("a matrix of {} x {} cannot have a symmetry", shape_.rows, shape_.columns);
    }
    if (!is_array_) {
      declared_ = whole_number(words[2], "the number of entries", max_entries);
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
    const std::size_t index_fields = is_array_ ? 0 : 2;
    // The size line is not trusted further than the file's length bears it out.
    const std::size_t room = std::min<std::uint64_t>(
        declared_, lines_.most_bytes() / (2 * (index_fields + value_fields_)));
    triplets_.row.reserve(room);
    triplets_.column.reserve(room);
    triplets_.values.reserve(room * shape_.parts());

    Entry entry{.row = first_array_row(0) + 1};
    for (std::size_t done = 0; done < declared_; ++done) {
      const auto line = lines_.next_data();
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
    if (lines_.next_data()) {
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
    if (is_array_ || !take_number(line, entry.row) || !take_number(line, entry.column)) {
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
    const std::size_t index_fields = is_array_ ? 0 : 2;
    const auto [words, count] = split_fields(line);
    if (count != index_fields + value_fields_) {
      reject("{} has {} fields, but the banner calls for {}, separated by spaces",
             harness::quote(line), count, index_fields + value_fields_);
    }
    if (!is_array_) {
      entry.row = whole_number(words[0], "the row", shape_.rows);
      entry.column = whole_number(words[1], "the column", shape_.columns);
    }
    for (std::size_t part = 0; part < value_fields_; ++part) {
      entry.value[part] = lines_.reader().real(words[index_fields + part]);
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
      line = lines_.reader().line_number();
    }
    if (++mirrored_ > max_entries) {
      reject("once mirrored, the matrix has more entries than the limit of {}", max_entries);
    }
  }

  std::string name_;
  Lines lines_;
  bool is_array_ = false;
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

Vector read_bare_numbers(const harness::InputFile& file, const Shape& matrix) {
  Lines lines(file, {});
  Vector values;
  while (const auto line = lines.next_data()) {
    if (values.size() == matrix.rows * matrix.parts()) {
      lines.reader().reject(fmt::format("more values than the matrix's {} rows", matrix.rows));
    }
    values.push_back(lines.reader().real(*line));
    values.resize(values.size() + matrix.parts() - 1);
  }
  return values;
}

Vector read_dense_vector(const harness::InputFile& file, const Shape& matrix) {
  const auto given = read_matrix_market(file);
  const Shape& shape = given->shape();
  if (shape.rows != 1 && shape.columns != 1) {
    fail(ErrorKind::invalid_input, "{} is {} x {}, but a right-hand side is one row or column",
         file.name, shape.rows, shape.columns);
  }
  if (shape.is_complex && !matrix.is_complex) {
    fail(ErrorKind::invalid_input, "{} is complex, but the matrix is real", file.name);
  }
  Vector values(shape.rows * shape.columns * matrix.parts());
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
                                              const Release& release) {
  return MatrixReader(file, release).read();
}

Vector read_right_hand_side(const harness::InputFile& file, const Shape& matrix) {
  const bool has_banner =
      banner_words(Lines(file, {}).next().value_or("")).starts_with("matrixmarket");
  Vector values = has_banner ? read_dense_vector(file, matrix) : read_bare_numbers(file, matrix);
  if (values.size() != matrix.rows * matrix.parts()) {
    fail(ErrorKind::invalid_input, "{} has {} values, but the matrix has {} rows", file.name,
         values.size() / matrix.parts(), matrix.rows);
  }
  return values;
}

}  // namespace benchd::spmv
