#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "kernels/harness/base/random.h"
#include "kernels/workloads/spmv/matrix.h"

namespace benchd::spmv {

// `length_of` gives a row's entries. One in `far_one_in` lies anywhere, and the others in a run.
template <typename Length>
std::unique_ptr<CsrMatrix> random_rows(std::size_t rows, std::size_t columns, bool is_complex,
                                       std::size_t far_one_in, const Length& length_of) {
  harness::Random random(rows);
  Pattern pattern{.row_start = {0}};
  for (std::size_t row = 0; row < rows; ++row) {
    std::set<Index> used;
    for (std::size_t k = 0; k < length_of(row); ++k) {
      const bool is_far = random.below(far_one_in) == 0;
      used.insert(static_cast<Index>(is_far ? random.below(columns)
                                            : (row * columns / rows + k) % columns));
    }
    pattern.column.insert(pattern.column.end(), used.begin(), used.end());
    pattern.row_start.push_back(static_cast<Index>(pattern.column.size()));
  }
  Vector values(pattern.column.size() * (is_complex ? 2 : 1));
  for (double& value : values) {
    value = random.symmetric();
  }
  return std::make_unique<CsrMatrix>(columns, is_complex, std::move(pattern), std::move(values));
}

// Between them they reach every branch of the tiles and the panels.
inline std::map<std::string, std::unique_ptr<CsrMatrix>> awkward_matrices(bool is_complex) {
  std::map<std::string, std::unique_ptr<CsrMatrix>> all;
  all["one entry"] = random_rows(1, 1, is_complex, 1, [](std::size_t) { return 1UL; });
  all["mostly empty"] = random_rows(20'000, 300, is_complex, 1,
                                    [](std::size_t row) { return row == 9000 ? 5UL : 0; });
  all["short rows among hubs"] = random_rows(9001, 200'000, is_complex, 5, [](std::size_t row) {
    const std::map<std::size_t, std::size_t> hubs{{0, 1030}, {70, 25},  {71, 800},
                                                  {72, 900}, {500, 90}, {9000, 9000}};
    return hubs.contains(row) ? hubs.at(row) : row % 7;
  });
  all["ever longer rows"] =
      random_rows(300, 5000, is_complex, 3, [](std::size_t row) { return row * row / 80; });
  all["too wide for a warp's codes"] =
      random_rows(40, 3'000'000, is_complex, 1, [](std::size_t) { return 10UL; });
  all["more slots than there is room for"] =
      random_rows(70'000, 70'000, is_complex, 50, [](std::size_t) { return 5UL; });
  return all;
}

}  // namespace benchd::spmv
