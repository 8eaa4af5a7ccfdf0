#include "kernels/workloads/spmv/assembly.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace benchd::spmv {
namespace {

// CSR whose rows may still be out of order and hold duplicates.
struct LooseRows {
  Pattern pattern;
  Vector values;
  std::size_t parts;
};

LooseRows group_by_row(const Shape& shape, Symmetry symmetry, const Triplets& triplets) {
  const auto is_mirrored = [&](std::size_t k) {
    return symmetry != Symmetry::general && triplets.row[k] != triplets.column[k];
  };
  const std::size_t parts = shape.parts();
  LooseRows rows{.parts = parts};
  // Filling a row moves next[row + 1] from its start to its end, which is the next row's start.
  std::vector<Index>& next = rows.pattern.row_start;
  next.resize(shape.rows + 2);
  for (std::size_t k = 0; k < triplets.row.size(); ++k) {
    ++next[triplets.row[k] + 2];
    if (is_mirrored(k)) {
      ++next[triplets.column[k] + 2];
    }
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  rows.pattern.column.resize(next.back());
  rows.values.resize(next.back() * parts);
  next.pop_back();

  const auto place = [&](Index row, Index column, std::size_t k, std::array<double, 2> signs) {
    const std::size_t to = next[row + 1]++;
    rows.pattern.column[to] = column;
    for (std::size_t part = 0; part < parts; ++part) {
      rows.values[to * parts + part] = signs[part] * triplets.values[k * parts + part];
    }
  };
  const std::array<double, 2> mirror_signs{symmetry == Symmetry::skew_symmetric ? -1.0 : 1.0,
                                           symmetry == Symmetry::symmetric ? 1.0 : -1.0};
  for (std::size_t k = 0; k < triplets.row.size(); ++k) {
    // Files are mostly in the order of their columns, so every entry may go to a distant row.
    if (constexpr std::size_t ahead = 16; k + 2 * ahead < triplets.row.size()) {
      __builtin_prefetch(&next[triplets.row[k + 2 * ahead] + 1]);
      const std::size_t soon = next[triplets.row[k + ahead] + 1];
      __builtin_prefetch(&rows.pattern.column[soon]);
      __builtin_prefetch(&rows.values[soon * parts]);
    }
    place(triplets.row[k], triplets.column[k], k, {1, 1});
    if (is_mirrored(k)) {
      place(triplets.column[k], triplets.row[k], k, mirror_signs);
    }
  }
  return rows;
}

class RowSorter {
 public:
  // Entries of one column keep their order, so that their sum is the same everywhere.
  void sort(std::span<Index> columns, std::span<double> values) {
    if (std::ranges::is_sorted(columns)) {
      return;
    }
    const std::size_t parts = values.size() / columns.size();
    keys_.resize(columns.size());
    for (std::size_t k = 0; k < columns.size(); ++k) {
      keys_[k] = static_cast<std::uint64_t>(columns[k]) << 32 | k;
    }
    std::ranges::sort(keys_);
    unsorted_.assign(values.begin(), values.end());
    for (std::size_t k = 0; k < columns.size(); ++k) {
      columns[k] = static_cast<Index>(keys_[k] >> 32);
      for (std::size_t part = 0; part < parts; ++part) {
        values[k * parts + part] = unsorted_[static_cast<std::uint32_t>(keys_[k]) * parts + part];
      }
    }
  }

 private:
  std::vector<std::uint64_t> keys_;
  Vector unsorted_;
};

void sort_and_merge(LooseRows& rows) {
  auto& [row_start, column] = rows.pattern;
  const std::size_t parts = rows.parts;
  RowSorter sorter;
  std::size_t kept = 0;
  std::size_t first = 0;
  for (Index& row_end : std::span(row_start).subspan(1)) {
    const std::size_t end = row_end;
    sorter.sort(std::span(column).subspan(first, end - first),
                std::span(rows.values).subspan(first * parts, (end - first) * parts));
    for (std::size_t k = first; k < end; ++k) {
      const bool is_new = k == first || column[k] != column[kept - 1];
      if (is_new) {
        column[kept++] = column[k];
      }
      for (std::size_t part = 0; part < parts; ++part) {
        double& sum = rows.values[(kept - 1) * parts + part];
        sum = rows.values[k * parts + part] + (is_new ? 0 : sum);
      }
    }
    row_end = static_cast<Index>(kept);
    first = end;
  }
  column.resize(kept);
  rows.values.resize(kept * parts);
}

}  // namespace

bool has_mirror_images(const Triplets& triplets) {
  std::vector<std::pair<Index, Index>> above;
  for (std::size_t k = 0; k < triplets.row.size(); ++k) {
    if (triplets.row[k] < triplets.column[k]) {
      above.emplace_back(triplets.row[k], triplets.column[k]);
    }
  }
  std::ranges::sort(above);
  for (std::size_t k = 0; k < triplets.row.size(); ++k) {
    if (triplets.row[k] > triplets.column[k] &&
        std::ranges::binary_search(above, std::pair(triplets.column[k], triplets.row[k]))) {
      return true;
    }
  }
  return false;
}

std::unique_ptr<CsrMatrix> assemble(const Shape& shape, Symmetry symmetry, Triplets triplets) {
  LooseRows rows = group_by_row(shape, symmetry, triplets);
  triplets = {};
  sort_and_merge(rows);
  return std::make_unique<CsrMatrix>(shape.columns, shape.is_complex, std::move(rows.pattern),
                                     std::move(rows.values));
}

}  // namespace benchd::spmv
