#include "kernels/workloads/spmv/matrix_file.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "common/error.h"
#include "kernels/backends/cpu/share_out.h"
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

constexpr auto ends_word = [](char c) { return is_gap(c) || c == '\n' || c == '\r'; };

// Walks over text that ends with a line feed.
struct Cursor {
  const char* at;
  const char* end;

  void skip_gap() {
    while (is_gap(*at)) {
      ++at;
    }
  }

  // Each takes the gap that follows, too.
  bool take_index(std::size_t& index, std::size_t most) {
    index = 0;
    for (; *at >= '0' && *at <= '9' && index <= most; ++at) {
      index = 10 * index + (*at - '0');
    }
    const bool is_whole = ends_word(*at);
    skip_gap();
    return is_whole && index - 1 < most;
  }

  bool take_real(double& value) {
    const char* word = at;
    const auto [stop, error] = std::from_chars(word, end, value);
    at = stop;
    if (error != std::errc{} || !ends_word(*at)) {
      at = std::find_if(word, end, ends_word);
      value = harness::parse_real({word, at}).value_or(NAN);
    }
    skip_gap();
    return std::isfinite(value);
  }

  bool take_line_end() {
    const char* before = at;
    at += *at == '\r' ? 1 : 0;
    at += *at == '\n' ? 1 : 0;
    return at != before;
  }
};

// Counted from 1. A pattern's entries keep this value.
struct Entry {
  std::size_t row = 1;
  std::size_t column = 1;
  std::array<double, 2> value{1, 0};
};

// The entries of consecutive lines.
struct Stretch {
  Triplets triplets;
  // Entries that have a mirror image, and the first line with one on either side of the diagonal.
  std::size_t images = 0;
  std::size_t first_line_below = 0;
  std::size_t first_line_above = 0;
  std::size_t lines = 0;
};

// Whole lines, in shares for a thread each.
std::vector<std::string_view> share_lines(std::string_view text) {
  constexpr std::size_t share_bytes = std::size_t{64} << 10;
  text = text.substr(0, text.rfind('\n') + 1);
  std::vector<std::string_view> shares;
  while (!text.empty()) {
    shares.push_back(text.substr(0, text.find('\n', std::min(share_bytes, text.size() - 1)) + 1));
    text.remove_prefix(shares.back().size());
  }
  return shares;
}

// std::count is not vectorised at -O2, and would take a quarter of the time.
std::size_t count_feeds(std::string_view text) {
  unsigned count = 0;
#pragma omp simd reduction(+ : count)
  for (const char c : text) {
    count += c == '\n' ? 1 : 0;
  }
  return count;
}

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
    if (first_line_below_ > 0 && first_line_above_ > 0 && has_mirror_images(pieces_)) {
      fail(ErrorKind::invalid_input,
           "{}:{}: the banner promises one triangle, but both are given; if the file lists the "
           "whole matrix, its banner must say 'general'",
           reader_.name(), std::max(first_line_below_, first_line_above_));
    }
    return assemble(shape_, symmetry_, std::move(pieces_));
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
    Entry entry{.row = first_array_row(0) + 1};
    while (done_ < declared_) {
      if (index_fields_ != 2 || !read_plain_lines()) {
        read_any_lines(entry);
      }
    }
    if (next_data(reader_)) {
      reject("there are more entries than the {} that the size line declares", declared_);
    }
    if (is_array_ && symmetry_ == Symmetry::skew_symmetric) {
      Stretch diagonal;
      for (std::size_t i = 1; i <= shape_.rows; ++i) {
        add({.row = i, .column = i, .value = {0, 0}}, diagonal);
      }
      keep(diagonal, 0);
    }
  }

  // Nearly all lines of a large file hold just their numbers, and are read on all threads. Returns
  // false when it meets a share that needs read_any_lines, which alone words the errors.
  bool read_plain_lines() {
    const std::vector<std::string_view> shares = share_lines(reader_.ahead());
    std::vector<std::optional<Stretch>> stretches(shares.size());
    cpu::share_out(shares.size(), [&](std::size_t i) { stretches[i] = read_share(shares[i]); });
    for (std::size_t i = 0; i < shares.size(); ++i) {
      std::optional<Stretch>& stretch = stretches[i];
      if (!stretch || done_ + stretch->triplets.row.size() > declared_ || exceeds_limit(*stretch)) {
        return false;
      }
      keep(*stretch, reader_.line_number());
      reader_.skip_lines(stretch->lines, shares[i].size());
    }
    return !shares.empty();
  }

  [[nodiscard]] std::optional<Stretch> read_share(std::string_view text) const {
    // It may have a line that is too long.
    if (text.size() > std::size_t{1} << 19) {
      return std::nullopt;
    }
    Stretch stretch;
    const std::size_t room = std::min(declared_, count_feeds(text));
    stretch.triplets.row.reserve(room);
    stretch.triplets.column.reserve(room);
    stretch.triplets.values.reserve(room * shape_.parts());
    Entry entry;
    for (Cursor cursor{text.begin(), text.end()}; cursor.at != cursor.end;) {
      ++stretch.lines;
      cursor.skip_gap();
      if (cursor.take_line_end()) {
        continue;
      }
      const bool is_plain = cursor.take_index(entry.row, shape_.rows) &&
                            cursor.take_index(entry.column, shape_.columns) &&
                            (value_fields_ < 1 || cursor.take_real(entry.value[0])) &&
                            (value_fields_ < 2 || cursor.take_real(entry.value[1])) &&
                            cursor.take_line_end();
      if (!is_plain || fault_of(entry) != nullptr) {
        return std::nullopt;
      }
      add(entry, stretch);
    }
    return stretch;
  }

  // So many at once that a file of odd lines loses little to read_plain_lines.
  void read_any_lines(Entry& entry) {
    constexpr std::size_t most_entries = 1 << 16;
    Stretch stretch;
    for (std::size_t done = done_; done < std::min(declared_, done_ + most_entries); ++done) {
      const auto line = next_data(reader_);
      if (!line) {
        reject("the file ends after {} of the {} entries that it declares", done, declared_);
      }
      read_any_entry(*line, entry);
      if (const char* fault = fault_of(entry)) {
        reader_.reject(fault);
      }
      stretch.lines = reader_.line_number();
      add(entry, stretch);
      if (exceeds_limit(stretch)) {
        reject("once mirrored, the matrix has more entries than the limit of {}", max_entries);
      }
      if (is_array_ && ++entry.row > shape_.rows) {
        entry.row = first_array_row(entry.column++) + 1;
      }
    }
    keep(stretch, 0);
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

  [[nodiscard]] const char* fault_of(const Entry& entry) const {
    const auto [real, imaginary] = entry.value;
    if (symmetry_ == Symmetry::skew_symmetric && entry.row == entry.column &&
        (real != 0 || imaginary != 0)) {
      return "a skew-symmetric matrix has only zeros on its diagonal";
    }
    if (symmetry_ == Symmetry::hermitian && entry.row == entry.column && imaginary != 0) {
      return "a hermitian matrix has only real numbers on its diagonal";
    }
    return nullptr;
  }

  void add(const Entry& entry, Stretch& stretch) const {
    Triplets& triplets = stretch.triplets;
    triplets.row.push_back(static_cast<Index>(entry.row - 1));
    triplets.column.push_back(static_cast<Index>(entry.column - 1));
    triplets.values.push_back(entry.value[0]);
    if (shape_.is_complex) {
      triplets.values.push_back(entry.value[1]);
    }
    if (symmetry_ != Symmetry::general && entry.row != entry.column) {
      ++stretch.images;
      std::size_t& line =
          entry.row > entry.column ? stretch.first_line_below : stretch.first_line_above;
      line = line > 0 ? line : stretch.lines;
    }
  }

  [[nodiscard]] bool exceeds_limit(const Stretch& stretch) const {
    return done_ + images_ + stretch.triplets.row.size() + stretch.images > max_entries;
  }

  // The stretch has counted its lines from `lines_before`.
  void keep(Stretch& stretch, std::size_t lines_before) {
    if (first_line_below_ == 0 && stretch.first_line_below > 0) {
      first_line_below_ = lines_before + stretch.first_line_below;
    }
    if (first_line_above_ == 0 && stretch.first_line_above > 0) {
      first_line_above_ = lines_before + stretch.first_line_above;
    }
    done_ += stretch.triplets.row.size();
    images_ += stretch.images;
    pieces_.push_back(std::move(stretch.triplets));
  }

  harness::TextReader& reader_;
  bool is_vector_ = false;
  bool is_array_ = false;
  std::size_t index_fields_ = 0;
  std::size_t value_fields_ = 0;
  Symmetry symmetry_ = Symmetry::general;
  Shape shape_;
  std::size_t declared_ = 0;

  std::vector<Triplets> pieces_;
  // Entries so far, and their mirror images.
  std::size_t done_ = 0;
  std::size_t images_ = 0;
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
