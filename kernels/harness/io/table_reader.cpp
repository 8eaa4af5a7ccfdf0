#include "kernels/harness/io/table_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <numeric>

namespace benchd::harness {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::string_view blanks = " \t";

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

// Commas separate only where blanks do not, so that "0,5 1,5" is seen to have decimal commas.
Fields split_fields(std::string_view line) {
  Fields fields = split_at(line, line.find(';') == std::string_view::npos ? "," : ";");
  const auto numbers = static_cast<std::size_t>(
      std::ranges::count_if(fields, [](auto field) { return parse_real(field).has_value(); }));
  const bool is_spreadsheet_row = fields.size() > 2 && 2 * numbers > fields.size();
  if (fields.size() == 1 ||
      (!is_spreadsheet_row && std::ranges::any_of(fields, has_blank_before_number))) {
    fields = split_at(line, blanks);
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

// It begins like a comment, and its row would vanish with it.
bool is_spreadsheet_error(std::string_view line) {
  constexpr std::array errors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return std::ranges::any_of(errors, [&](const char* error) { return line.starts_with(error); });
}

// "V_x [km/s]" is "vx".
std::string quantity_named_by(std::string_view heading) {
  std::string name =
      boost::to_lower_copy(std::string(heading.substr(0, heading.find_first_of("(["))));
  std::erase_if(name, [](char c) { return c == '_' || c == ' '; });
  return name == "m" ? "mass" : name;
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
    if (is_spreadsheet_error(*line)) {
      reader_.reject(
          fmt::format("{} begins with a spreadsheet's error, not a number", quote(*line)));
    }
    // Headers are often written as comments.
    const bool is_comment = line->starts_with('#') || line->starts_with("\"#");
    const Fields fields = split_fields(is_comment ? line->substr(line->starts_with('#') ? 1 : 0)
                                                  : line->substr(0, line->find('#')));
    const bool is_above_data = columns_.empty();
    if (fields.empty() || (is_comment && !is_above_data)) {
      continue;
    }
    if (is_above_data && (is_comment || !resembles_data(fields, format_.quantities.size()))) {
      note_header(fields);
      continue;
    }
    if (is_above_data) {
      column_count_ = fields.size();
      choose_columns();
    }
    return read_row(fields);
  }
  return std::nullopt;
}

void TableReader::note_header(const Fields& fields) {
  const bool names_columns = std::ranges::any_of(fields, [&](auto field) {
    return std::ranges::count(format_.quantities, quantity_named_by(field)) > 0;
  });
  if (names_columns && fields.size() >= format_.quantities.size()) {
    header_ = fields;
  }
}

// A header that names every quantity decides the order of the columns.
void TableReader::choose_columns() {
  const Fields& quantities = format_.quantities;
  std::vector<std::string> names;
  std::ranges::transform(header_, std::back_inserter(names), quantity_named_by);
  // "# columns: id mass ..." has a word in front.
  if (names.size() > column_count_ && names.front().ends_with(':')) {
    names.erase(names.begin());
  }
  const auto column_of = [&](std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  };
  const auto is_named = [&](std::string_view name) { return column_of(name) < names.size(); };

  const bool names_all = std::ranges::all_of(quantities, is_named);
  if (names.size() != column_count_) {
    if (names_all) {
      reader_.reject(fmt::format("the header names {} columns, but this line has {} values",
                                 names.size(), column_count_));
    }
    names.clear();
  }

  columns_.resize(quantities.size());
  if (names_all) {
    std::ranges::transform(quantities, columns_.begin(), column_of);
    id_column_ =
        format_.may_have_id && is_named("id") ? std::optional(column_of("id")) : std::nullopt;
    return;
  }
  const std::size_t most = quantities.size() + (format_.may_have_id ? 1 : 0);
  if (column_count_ < quantities.size() || column_count_ > most) {
    reader_.reject(fmt::format("expected {}{} columns ({}), found {}{}", quantities.size(),
                               format_.may_have_id ? fmt::format(" or {}", most) : "",
                               usual_columns(), column_count_,
                               column_count_ > most ? "; are these decimal commas?" : ""));
  }
  const std::size_t first = column_count_ - quantities.size();
  std::iota(columns_.begin(), columns_.end(), first);
  id_column_ = first == 1 ? std::optional<std::size_t>(0) : std::nullopt;
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    if (is_named(quantities[i]) && column_of(quantities[i]) != columns_[i]) {
      reader_.reject(
          fmt::format("the header puts {} in column {}; for another order, name all of {}",
                      quantities[i], column_of(quantities[i]) + 1, fmt::join(quantities, " ")));
    }
  }
}

std::vector<double> TableReader::read_row(const Fields& fields) {
  if (fields.size() != column_count_) {
    const bool cut_off = reader_.at_end() && fields.size() < column_count_;
    reader_.reject(fmt::format("expected {} columns as above, found {}{}", column_count_,
                               fields.size(), cut_off ? "; is the file truncated?" : ""));
  }
  std::vector<double> values(columns_.size());
  std::ranges::transform(columns_, values.begin(),
                         [&](std::size_t column) { return reader_.real(fields[column]); });
  id_ = id_column_ ? fields[*id_column_] : "";
  if (const auto number = parse_real(id_); number && *number != std::floor(*number)) {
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
