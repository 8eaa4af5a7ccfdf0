#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/output/console.h"

namespace benchd::client {

// Aligned columns. One that is empty in every row is left out.
class Table {
 public:
  // Text in a `wrapped` column, which must be the last, is folded to fit the terminal.
  enum class Layout : std::uint8_t { left, right, wrapped };
  struct Column {
    std::string title;
    Layout layout = Layout::left;
    // On a terminal too narrow for the table, columns go in this order from 1 up. 0 never goes.
    int drop_order = 0;
  };

  explicit Table(std::vector<Column> columns, std::size_t indent = 0);

  void add_row(Line cells);
  // Prints the rows added since the last call. Titles, if any, are printed again only when the
  // new rows have widened a column.
  void print(Console& console);

 private:
  void fit_rows();
  void print_marked_up(bool has_titles, Console& console) const;
  void fit_terminal(std::size_t terminal_width);
  void print_row(const Line& cells, Console& console) const;

  std::vector<Column> columns_;
  std::size_t indent_;
  std::vector<std::size_t> widths_;
  std::vector<Line> rows_;
};

// Indented, untitled rows of a name and its explanation or value.
Table definition_table(std::size_t indent = 2);

}  // namespace benchd::client
