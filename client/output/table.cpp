#include "client/output/table.h"

#include <algorithm>

#include "client/output/markup.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

constexpr std::size_t column_gap = 2;
constexpr std::size_t least_folded_width = 16;

}  // namespace

Table::Table(std::vector<Column> columns, std::size_t indent)
    : columns_(std::move(columns)), indent_(indent), widths_(columns_.size()) {}

void Table::add_row(Line cells) {
  cells.resize(columns_.size());
  for (Span& cell : cells) {
    cell.text = printable(cell.text);
  }
  rows_.push_back(std::move(cells));
}

void Table::print(Console& console) {
  const bool has_titles =
      std::ranges::any_of(columns_, [](const Column& column) { return !column.title.empty(); });
  const std::vector<std::size_t> widths_before = widths_;
  fit_rows();
  if (console.markup() != Markup::none) {
    print_marked_up(has_titles, console);
    rows_.clear();
    return;
  }
  if (const auto width = console.width()) {
    fit_terminal(*width);
  }
  if (has_titles && widths_ != widths_before) {
    Line titles;
    for (const Column& column : columns_) {
      titles.push_back({printable(column.title), Style::faint});
    }
    print_row(titles, console);
  }
  for (const Line& row : rows_) {
    print_row(row, console);
  }
  rows_.clear();
}

void Table::print_marked_up(bool has_titles, Console& console) const {
  if (!has_titles || rows_.empty()) {
    std::ranges::for_each(rows_, [&](const Line& row) { console.print(row); });
    return;
  }
  std::vector<Line> shown(rows_.size() + 1);
  std::string alignments;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (widths_[i] > 0) {
      alignments += columns_[i].layout == Layout::right ? 'r' : 'l';
      shown[0].push_back({columns_[i].title});
      for (std::size_t row = 0; row < rows_.size(); ++row) {
        shown[row + 1].push_back(rows_[row][i]);
      }
    }
  }
  console.raw() << marked_up_table(shown, alignments, console.markup());
}

void Table::fit_rows() {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    for (const Line& row : rows_) {
      widths_[i] = std::max(widths_[i], display_width(row[i].text));
    }
    if (widths_[i] > 0) {
      widths_[i] = std::max(widths_[i], display_width(printable(columns_[i].title)));
    }
  }
}

void Table::fit_terminal(std::size_t terminal_width) {
  const auto needed = [&] {
    std::size_t total = indent_;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const bool folds = columns_[i].layout == Layout::wrapped;
      if (widths_[i] > 0) {
        total += column_gap + (folds ? std::min(widths_[i], least_folded_width) : widths_[i]);
      }
    }
    return total;
  };
  const int last = std::ranges::max(columns_, {}, &Column::drop_order).drop_order;
  for (int order = 1; order <= last && needed() > terminal_width + column_gap; ++order) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      widths_[i] = columns_[i].drop_order == order ? 0 : widths_[i];
    }
  }
}

void Table::print_row(const Line& cells, Console& console) const {
  Line line;
  std::size_t used = 0;         // columns that `line` fills
  std::size_t start = indent_;  // of the current column
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (widths_[i] == 0) {
      continue;
    }
    std::vector<std::string> parts{cells[i].text};
    if (const auto width = console.width(); width && columns_[i].layout == Layout::wrapped) {
      parts = wrap_to_width(cells[i].text, std::max(*width, start + 1) - start);
    }
    for (std::size_t part = 0; part < parts.size() && !cells[i].text.empty(); ++part) {
      if (part > 0) {
        console.print(std::exchange(line, {}));
        used = 0;
      }
      const std::size_t length = display_width(parts[part]);
      const std::size_t at =
          start + (columns_[i].layout == Layout::right ? widths_[i] - length : 0);
      line.push_back({std::string(at - used, ' ')});
      line.push_back({parts[part], cells[i].style});
      used = at + length;
    }
    start += widths_[i] + column_gap;
  }
  console.print(line);
}

Table definition_table(std::size_t indent) {
  return Table({{}, {.layout = Table::Layout::wrapped}}, indent);
}

}  // namespace benchd::client
