#include "client/output/csv.h"

#include <algorithm>

#include "client/output/text.h"

namespace benchd::client {

void print_csv_row(Console& console, std::vector<std::string> cells) {
  if (console.is_terminal()) {
    std::ranges::transform(cells, cells.begin(), printable);
  }
  console.raw() << csv_row(cells);
}

}  // namespace benchd::client
