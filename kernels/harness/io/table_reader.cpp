#include "kernels/harness/io/table_reader.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

namespace benchd::harness {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::string_view blanks = " \t";
constexpr std::string_view header_or_values =
    "this may be pandas' header or a row of values; remove it, or write its first with .0";

std::string_view unquoted(std::string_view field) {
  field = trim(field);
  const bool quoted = field.size() >= 2 && field.starts_with('"') && field.ends_with('"');
  return quoted ? trim(field.substr(1, field.size() - 2)) : field;
}

Fields split_at(std::string_view line, std::string_view separators) {
  Fields fields;
  std::size_t begin = 0;
  bool in_quotes = false;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i == line.size() || (!in_quotes && std::ranges::count(separators, line[i]) > 0)) {
      fields.push_back(unquoted(line.substr(begin, i - begin)));
      begin = i + 1;
    } else if (line[i] == '"') {
      in_quotes = !in_quotes;
    }
  }
  return fields;
}

bool is_unit(std::string_view field) {
  return (field.starts_with('[') && field.ends_with(']')) ||
         (field.starts_with('(') && field.ends_with(')'));
}

bool has_blank_before_number(std::string_view field) {
  return std::ranges::adjacent_find(field, [](char one, char next) {
           return (one == ' ' || one == '\t') && ((next >= '0' && next <= '9') || next == '-');
         }) != field.end();
}

bool begins_like_number(std::string_view field) {
  return field.find_first_of("0123456789+-.") == 0;
}

// Commas separate only where blanks do not, so that "0,5 1,5" is seen to have decimal commas.
Fields split_fields(std::string_view line) {
  Fields fields = split_at(line, line.find(';') == std::string_view::npos ? "," : ";");
  const auto numbers = static_cast<std::size_t>(
      std::ranges::count_if(fields, [](auto field) { return parse_real(field).has_value(); }));
  const bool is_spreadsheet_row = fields.size() > 2 && 2 * numbers > fields.size();
  if (fields.size() == 1 ||
      (!is_spreadsheet_row && std::ranges::any_of(fields, begins_like_number) &&
       std::ranges::any_of(fields, has_blank_before_number))) {
    // Between tabs, a column's name may have several words.
    fields = split_at(line, "\t");
    if (fields.size() < 3 || std::ranges::any_of(fields, begins_like_number)) {
      fields = split_at(line, blanks);
    }
    // In a header, a unit in brackets is no column.
    std::erase_if(fields, [](auto field) { return field.empty() || is_unit(field); });
  }
  // A spreadsheet pads every row to the widest.
  while (!fields.empty() && fields.back().empty()) {
    fields.pop_back();
  }
  return fields;
}

bool resembles_number(std::string_view field) {
  const std::string lower = boost::to_lower_copy(std::string(field));
  // The last three bytes are those of a typographer's minus sign.
  return lower.ends_with("nan") || lower.ends_with("inf") ||
         (lower.find_first_not_of("0123456789+-.,ed()[]\xe2\x88\x92") == std::string::npos &&
          lower.find_first_of("0123456789") != std::string::npos);
}

// Generous, so that a damaged first row is reported and not skipped as a title.
bool resembles_data(const Fields& fields, std::size_t quantity_count) {
  const auto numerals = static_cast<std::size_t>(std::ranges::count_if(fields, resembles_number));
  return fields.size() < std::min<std::size_t>(4, quantity_count)
             ? numerals == fields.size() && parse_real(fields[0])
             : 2 * numerals > fields.size() || numerals >= quantity_count;
}

// It begins like a comment, and the rest of its row would vanish with it.
bool is_spreadsheet_error(std::string_view line) {
  constexpr std::array errors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return std::ranges::any_of(errors, [&](const char* error) { return line.starts_with(error); });
}

// "V_x [km/s]" is "vx", and so is "4:vx".
std::string bare_name(std::string_view heading) {
  if (const std::size_t colon = heading.find_first_not_of("0123456789");
      colon != std::string_view::npos && heading[colon] == ':') {
    heading.remove_prefix(colon + 1);
  }
  std::string name =
      boost::to_lower_copy(std::string(heading.substr(0, heading.find_first_of("(["))));
  std::erase_if(name, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return name;
}

// The quantity that a name stands for, and whether it is a spelling that may mean something else.
std::pair<std::string, bool> meaning_of(const std::string& name) {
  static const auto spellings = [] {
    std::map<std::string, std::pair<std::string, bool>> all{
        {"mass", {"mass", false}}, {"masses", {"mass", false}}, {"m", {"mass", true}},
        {"u", {"vx", true}},       {"v", {"vy", true}},         {"w", {"vz", true}}};
    for (const std::string axis : {"x", "y", "z"}) {
      for (const std::string word : {"", "pos", "position", "coord", "coordinate"}) {
        all[word + axis] = all[axis + word] = {axis, false};
      }
      for (const std::string word : {"v", "vel", "velocity"}) {
        all[word + axis] = all[axis + word] = {"v" + axis, false};
      }
      all["r" + axis] = all["p" + axis] = {axis, true};
      const std::string number = std::to_string(axis[0] - 'x' + 1);
      all["x" + number] = all["r" + number] = {axis, true};
      all["v" + number] = {"v" + axis, true};
    }
    return all;
  }();
  const auto found = spellings.find(name);
  return found == spellings.end() ? std::pair(std::string(), true) : found->second;
}

// The same for a heading, which may end in a unit: "vx_km_s".
std::pair<std::string, bool> quantity_named_by(std::string_view heading) {
  constexpr std::size_t longest_heading = 64;
  heading = heading.substr(0, longest_heading);
  auto meaning = meaning_of(bare_name(heading));
  for (std::size_t cut = 0;
       meaning.first.empty() && (cut = heading.find_last_of("_/ ")) != std::string_view::npos;) {
    heading = heading.substr(0, cut);
    meaning.first = meaning_of(bare_name(heading)).first;
  }
  return meaning;
}

// The columns that have the best claim to a quantity.
std::vector<std::size_t> columns_naming(std::string_view quantity,
                                        const std::vector<std::string>& headings) {
  std::vector<std::size_t> sure;
  std::vector<std::size_t> doubtful;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const auto [meant, is_doubtful] = quantity_named_by(headings[column]);
    if (bare_name(headings[column]) == quantity || (meant == quantity && !is_doubtful)) {
      sure.push_back(column);
    } else if (meant == quantity) {
      doubtful.push_back(column);
    }
  }
  return sure.empty() ? doubtful : sure;
}

// As pandas, R and spreadsheets head columns that have no names: "0,1,2" or "V1,V2,V3". The row's
// number may come first, under no heading.
bool only_numbers_columns(const std::vector<std::string>& headings) {
  const std::size_t first = !headings.empty() && headings[0].empty() ? 1 : 0;
  if (headings.size() < first + 2 || headings[first].empty()) {
    return false;
  }
  const std::string word = headings[first].substr(0, headings[first].size() - 1);
  const std::size_t base = headings[first].ends_with('1') ? 1 : 0;
  for (std::size_t column = first; column < headings.size(); ++column) {
    if (headings[column] != word + std::to_string(base + column - first)) {
      return false;
    }
  }
  return true;
}

// As "qx qy qz" and "pos[0] pos[1] pos[2]" do, and prose does not.
bool names_three_axes(const std::vector<std::string>& words) {
  const auto follows = [](const std::string& one, std::string next) {
    const auto differing = std::ranges::mismatch(one, next).in2;
    if (differing != next.end()) {
      --*differing;
    }
    return differing != next.end() && one == next;
  };
  for (std::size_t i = 2; i < words.size(); ++i) {
    if (follows(words[i - 2], words[i - 1]) && follows(words[i - 1], words[i])) {
      return true;
    }
  }
  return false;
}

// Each of 0 to n - 1, or of 1 to n, once.
bool counts_in_any_order(const Fields& fields) {
  const std::size_t base = std::ranges::count(fields, "0") == 0 ? 1 : 0;
  return std::ranges::all_of(std::views::iota(base, base + fields.size()), [&](std::size_t number) {
    return std::ranges::count(fields, std::to_string(number)) == 1;
  });
}

// A title may have as many words as the table has columns.
bool resembles_sentence(const std::vector<std::string>& words) {
  const auto is_capital = [](const std::string& word) {
    return !word.empty() && std::isupper(static_cast<unsigned char>(word[0])) != 0;
  };
  return (is_capital(words.front()) && !std::ranges::all_of(words, is_capital)) ||
         std::ranges::any_of(words, resembles_number);
}

std::string with_decimal_point(std::string_view field) {
  return boost::replace_first_copy(std::string(field), ",", ".");
}

}  // namespace

std::vector<std::string_view> split_at_blanks(std::string_view line) {
  Fields fields;
  for (line = trim(line); !line.empty(); line = trim(line.substr(fields.back().size()))) {
    fields.push_back(line.substr(0, line.find_first_of(blanks)));
  }
  return fields;
}

TableReader::TableReader(const InputFile& file, TableFormat format)
    : reader_(file), format_(std::move(format)) {}

std::optional<std::vector<double>> TableReader::next_row() {
  while (const auto line = reader_.next_line()) {
    if (is_spreadsheet_error(line->substr(std::min(line->size(), line->find('#'))))) {
      reader_.reject(fmt::format("{} has a spreadsheet's error, not a number", quote(*line)));
    }
    // Headers are often written as comments.
    const bool has_mark = line->starts_with('#') || line->starts_with("% ");
    const bool is_comment = has_mark || line->starts_with("\"#");
    const Fields fields = split_fields(is_comment ? line->substr(has_mark ? 1 : 0)
                                                  : line->substr(0, line->find('#')));
    const bool is_above_data = columns_.empty();
    if (fields.empty() || (is_comment && !is_above_data)) {
      continue;
    }
    const std::string_view cells = line->substr(0, line->find('#', 1));
    if (is_above_data) {
      const bool is_delimited = cells.find_first_of(",;\t") != std::string_view::npos;
      if (is_comment || !is_first_row(fields) || is_pandas_header(fields, is_delimited)) {
        note_heading({.names = {fields.begin(), fields.end()},
                      .line = reader_.line_number(),
                      .is_comment = is_comment,
                      .is_delimited = is_delimited});
        continue;
      }
      column_count_ = fields.size();
      allow_for_row_names(*line);
      choose_columns(is_delimited);
    }
    return read_row(fields, cells.find(';') != std::string_view::npos);
  }
  return std::nullopt;
}

// R gives no heading to the names of the rows, which it quotes.
void TableReader::allow_for_row_names(std::string_view first_row) {
  for (Heading* heading : {&best_heading_, &last_heading_}) {
    if (first_row.starts_with('"') && heading->names.size() + 1 == column_count_) {
      heading->names.emplace(heading->names.begin());
    }
  }
}

bool TableReader::is_first_row(const Fields& fields) const {
  return resembles_data(fields, format_.quantities.size()) ||
         (best_heading_.quantities_named == format_.quantities.size() &&
          best_heading_.names.size() == fields.size() && parse_real(fields[0]));
}

void TableReader::note_heading(Heading heading) {
  // A header may also take a line for each column: "# column 3: z".
  const std::size_t at =
      heading.names.size() > 2 && bare_name(heading.names[0]) == "column" ? 1 : 0;
  if (heading.is_comment && heading.names.size() > at + 1 &&
      boost::trim_right_copy_if(heading.names[at], boost::is_any_of(":.)")) ==
          std::to_string(listed_names_.size() + 1)) {
    listed_names_.push_back(heading.names[at + 1]);
    // No table that we read has more, and each line costs as much as all before it.
    constexpr std::size_t most_listed = 256;
    listed_names_.resize(std::min(listed_names_.size(), most_listed));
    heading.names = listed_names_;
  }
  if (!only_numbers_columns(heading.names)) {
    if (names_three_axes(heading.names)) {
      axes_heading_ = heading;
    }
    heading.quantities_named =
        static_cast<std::size_t>(std::ranges::count_if(format_.quantities, [&](auto name) {
          return !columns_naming(name, heading.names).empty();
        }));
  }
  if (!heading.is_comment) {
    last_heading_ = heading;
  }
  if (heading.quantities_named >= best_heading_.quantities_named) {
    best_heading_ = std::move(heading);
  }
}

// No body is "0,1,2,3,4,5,6", but a point may well be "0,1,2".
bool TableReader::is_pandas_header(const Fields& fields, bool is_delimited) {
  const bool has_index = fields.size() > 1 && fields[0].empty();
  const bool is_below_header = best_heading_.quantities_named == format_.quantities.size() ||
                               only_numbers_columns(last_heading_.names);
  constexpr std::size_t most_by_chance = 4;
  if (is_below_header) {
    return false;
  }
  if (fields[has_index ? 1 : 0] != "0" || !only_numbers_columns({fields.begin(), fields.end()})) {
    if (fields.size() > most_by_chance && fields.size() <= format_.quantities.size() + 1 &&
        counts_in_any_order(fields)) {
      counting_line_ = reader_.line_number();
    }
    return false;
  }
  if (has_index || (is_delimited && fields.size() > most_by_chance)) {
    return true;
  }
  if (is_delimited) {
    reader_.reject(std::string(header_or_values));
  }
  counting_line_ = reader_.line_number();
  return false;
}

// Under a header, only its names count. A title or a comment must not be taken for one.
void TableReader::choose_columns(bool is_delimited) {
  Heading& best = best_heading_;
  // "# columns: id mass ..." has a word in front.
  if (best.names.size() > column_count_ && best.names.front().ends_with(':')) {
    best.names.erase(best.names.begin());
  }
  const std::size_t wanted = format_.quantities.size();
  const bool names_most = 2 * best.quantities_named > wanted;
  const Heading& last = last_heading_;
  const bool last_fits = last.names.size() == column_count_;
  if (best.quantities_named == wanted || (names_most && best.names.size() == column_count_)) {
    choose_by_name(best);
    return;
  }
  if (only_numbers_columns(last.names)) {
    choose_by_position(last_fits && last.names[0].empty());
  } else if (last_fits && (last.is_delimited ? is_delimited : !resembles_sentence(last.names))) {
    choose_by_name(last);
  } else if (names_most && !best.is_comment && !resembles_sentence(best.names)) {
    choose_by_name(best);
  } else if (axes_heading_.names.size() == column_count_) {
    choose_by_name(axes_heading_);
  } else {
    choose_by_position(false);
  }
}

void TableReader::choose_by_name(const Heading& header) {
  Fields missing;
  for (const std::string_view quantity : format_.quantities) {
    const std::vector<std::size_t> columns = columns_naming(quantity, header.names);
    if (columns.size() > 1) {
      reader_.reject_at(header.line, fmt::format("the header has {} in both columns {} and {}",
                                                 quantity, columns[0] + 1, columns[1] + 1));
    }
    if (columns.empty()) {
      missing.push_back(quantity);
    } else {
      columns_.push_back(columns[0]);
    }
  }
  if (!missing.empty()) {
    reader_.reject_at(
        header.line,
        fmt::format("the header has no column for {}; name all of {}, or remove the "
                    "line if the columns are {}",
                    fmt::join(missing, ", "), fmt::join(format_.quantities, " "), usual_columns()));
  }
  if (header.names.size() != column_count_) {
    reader_.reject(fmt::format("the header names {} columns, but this line has {} values",
                               header.names.size(), column_count_));
  }
  const auto id = std::ranges::find(header.names, "id", bare_name);
  if (format_.may_have_id && id != header.names.end()) {
    id_column_ = static_cast<std::size_t>(id - header.names.begin());
  } else if (format_.may_have_id && column_count_ == columns_.size() + 1 &&
             std::ranges::min(columns_) == 1 && bare_name(header.names[0]) == "name") {
    id_column_ = 0;
  }
}

void TableReader::choose_by_position(bool has_index) {
  const std::size_t fewest = format_.quantities.size();
  const std::size_t most = fewest + (format_.may_have_id ? 1 : 0);
  const std::size_t count = column_count_ - (has_index ? 1 : 0);
  if (count < fewest || count > most) {
    reader_.reject(fmt::format("expected {}{} columns ({}), found {}{}", fewest,
                               format_.may_have_id ? fmt::format(" or {}", most) : "",
                               usual_columns(), count,
                               count > most ? "; are these decimal commas?" : ""));
  }
  columns_.resize(fewest);
  std::iota(columns_.begin(), columns_.end(), column_count_ - fewest);
  if (format_.may_have_id && columns_[0] > 0) {
    id_column_ = columns_[0] - 1;
  }
}

// Where both marks occur, one of them may separate thousands.
double TableReader::read_value(std::string_view field, bool has_semicolons) {
  const std::size_t mark = field.find_first_of(".,");
  if (!has_semicolons || mark == std::string_view::npos) {
    return reader_.real(field);
  }
  if (field.find_first_of(".,", mark + 1) != std::string_view::npos ||
      (decimal_mark_ != 0 && decimal_mark_ != field[mark])) {
    reader_.reject(fmt::format(
        "{} is ambiguous; write one kind of decimal mark, and no separator of thousands",
        quote(field)));
  }
  decimal_mark_ = field[mark];
  const auto value = parse_real(with_decimal_point(field));
  return value ? *value : reader_.real(field);
}

std::vector<double> TableReader::read_row(const Fields& fields, bool has_semicolons) {
  // Whole numbers above fractions are hardly of their kind.
  const auto has_point = [&](std::size_t column) {
    return column < fields.size() && fields[column].find_first_of(".e") != std::string_view::npos;
  };
  if (counting_line_ && *counting_line_ != reader_.line_number()) {
    if (std::ranges::any_of(columns_, has_point)) {
      reader_.reject_at(*counting_line_, std::string(header_or_values));
    }
    counting_line_.reset();
  }
  if (fields.size() != column_count_) {
    const bool cut_off = reader_.at_end() && fields.size() < column_count_;
    reader_.reject(fmt::format("expected {} columns as above, found {}{}", column_count_,
                               fields.size(), cut_off ? "; is the file truncated?" : ""));
  }
  std::vector<double> values(columns_.size());
  std::ranges::transform(columns_, values.begin(), [&](std::size_t column) {
    return read_value(fields[column], has_semicolons);
  });
  id_ = id_column_ ? fields[*id_column_] : "";
  if (const auto number = parse_real(with_decimal_point(id_));
      number && *number != std::floor(*number)) {
    reader_.reject(fmt::format(
        "the id {} is not a whole number; the columns must be {}, or be named in a header",
        quote(id_), usual_columns()));
  }
  for (const std::string_view summary : {"total", "sum", "mean", "average"}) {
    if (boost::istarts_with(id_, summary) && id_.size() <= summary.size() + 1) {
      reader_.reject(
          fmt::format("{} looks like a summary of the rows above; remove it", quote(id_)));
    }
  }
  return values;
}

std::string TableReader::usual_columns() const {
  return fmt::format("{}{}", format_.may_have_id ? "[id] " : "",
                     fmt::join(format_.quantities, " "));
}

}  // namespace benchd::harness
