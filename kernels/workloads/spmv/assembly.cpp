#include "kernels/workloads/spmv/assembly.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "kernels/backends/cpu/buffer.h"
#include "kernels/backends/cpu/share_out.h"

namespace benchd::spmv {
namespace {

// CSR whose rows may still be out of order and hold duplicates.
struct LooseRows {
  Pattern pattern;
  Vector values;
  std::size_t parts;
};

template <typename T>
void fill_with_zeros(std::vector<T>& values, std::size_t size) {
  values.reserve(size);
  cpu::prefer_huge_pages(values.data(), size * sizeof(T));
  values.resize(size);
}

// Each thread owns a range of rows, and picks their entries out of all. So no two threads meet, and
// a row's entries stay in the order given.
class RowOwners {
 public:
  // An entry of a piece, or its mirror image.
  struct Pick {
    Index row;
    Index column;
    Index entry;
    Index is_mirrored;
  };

  RowOwners(std::size_t rows, bool has_mirror, std::span<const Triplets> pieces)
      : rows_(rows), has_mirror_(has_mirror), pieces_(pieces), reach_(pieces.size()) {
    cpu::share_out(pieces.size(), [&](std::size_t i) {
      auto [low, high] = Reach{};
      for (std::size_t k = 0; k < pieces[i].row.size(); ++k) {
        const Index row = pieces[i].row[k];
        const Index image = has_mirror ? pieces[i].column[k] : row;
        const auto [lower, higher] = std::minmax(row, image);
        low = std::min(low, lower);
        high = std::max(high, higher);
      }
      reach_[i] = {low, high};
    });
  }

  // Calls `visit` with a piece and some of its picks.
  template <typename Visit>
  void visit_all(const Visit& visit) const {
    const std::size_t owners = pieces_.size() > 1 ? omp_get_max_threads() : 1;
    cpu::share_out(owners, [&](std::size_t owner) {
      const auto first = static_cast<Index>(rows_ * owner / owners);
      const auto end = static_cast<Index>(rows_ * (owner + 1) / owners);
      for (std::size_t i = 0; i < pieces_.size(); ++i) {
        if (reach_[i].low < end && reach_[i].high >= first) {
          visit_piece(pieces_[i], first, end - first, visit);
        }
      }
    });
  }

 private:
  struct Reach {
    Index low = max_dimension;
    Index high = -1;
  };

  template <typename Visit>
  void visit_piece(const Triplets& piece, Index first, unsigned rows, const Visit& visit) const {
    const auto owned = [&](Index row) {
      const auto offset = static_cast<unsigned>(row - first);
      return static_cast<std::size_t>(offset < rows);
    };
    constexpr std::size_t batch = 512;
    std::array<Pick, 2 * batch> picks;
    for (std::size_t begin = 0; begin < piece.row.size(); begin += batch) {
      // Without branches, which scattered rows would defeat.
      std::size_t count = 0;
      for (std::size_t k = begin; k < std::min(begin + batch, piece.row.size()); ++k) {
        const Index row = piece.row[k];
        const Index column = piece.column[k];
        picks[count] = {row, column, static_cast<Index>(k), 0};
        count += owned(row);
        if (has_mirror_ && row != column) {
          picks[count] = {column, row, static_cast<Index>(k), 1};
          count += owned(column);
        }
      }
      visit(piece, std::span(picks).first(count));
    }
  }

  std::size_t rows_;
  bool has_mirror_;
  std::span<const Triplets> pieces_;
  std::vector<Reach> reach_;
};

LooseRows group_by_row(const Shape& shape, Symmetry symmetry, std::span<const Triplets> pieces) {
  using Picks = std::span<const RowOwners::Pick>;
  const RowOwners owners(shape.rows, symmetry != Symmetry::general, pieces);
  const std::size_t parts = shape.parts();
  LooseRows rows{.parts = parts};
  // Filling a row moves next[row + 1] from its start to its end, which is the next row's start.
  std::vector<Index>& next = rows.pattern.row_start;
  fill_with_zeros(next, shape.rows + 2);
  owners.visit_all([&](const Triplets& /*piece*/, Picks picks) {
    for (const RowOwners::Pick& pick : picks) {
      ++next[pick.row + 2];
    }
  });
  std::partial_sum(next.begin(), next.end(), next.begin());
  fill_with_zeros(rows.pattern.column, next.back());
  fill_with_zeros(rows.values, next.back() * parts);
  next.pop_back();

  const std::array<std::array<double, 2>, 2> signs{
      {{1, 1},
       {symmetry == Symmetry::skew_symmetric ? -1.0 : 1.0,
        symmetry == Symmetry::symmetric ? 1.0 : -1.0}}};
  owners.visit_all([&](const Triplets& piece, Picks picks) {
    for (std::size_t k = 0; k < picks.size(); ++k) {
      // Files are mostly in the order of their columns, so every entry may go to a distant row.
      if (constexpr std::size_t ahead = 16; k + 2 * ahead < picks.size()) {
        __builtin_prefetch(&next[picks[k + 2 * ahead].row + 1]);
        const std::size_t soon = next[picks[k + ahead].row + 1];
        __builtin_prefetch(&rows.pattern.column[soon]);
        __builtin_prefetch(&rows.values[soon * parts]);
      }
      const auto [row, column, entry, is_mirrored] = picks[k];
      const std::size_t to = next[row + 1]++;
      rows.pattern.column[to] = column;
      for (std::size_t part = 0; part < parts; ++part) {
        // Adding zero takes the sign off one.
        rows.values[to * parts + part] =
            signs[is_mirrored][part] * piece.values[entry * parts + part] + 0.0;
      }
    }
  });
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

// Returns whether some position is there twice.
bool sort_rows(LooseRows& rows) {
  const std::vector<Index>& row_start = rows.pattern.row_start;
  const std::size_t count = row_start.size() - 1;
  const std::size_t shares = std::min(count, rows.values.size() / (1 << 16) + 1);
  std::atomic<bool> has_duplicates = false;
  cpu::share_out(shares, [&](std::size_t share) {
    RowSorter sorter;
    for (std::size_t row = count * share / shares; row < count * (share + 1) / shares; ++row) {
      const std::size_t first = row_start[row];
      const auto columns =
          std::span(rows.pattern.column).subspan(first, row_start[row + 1] - first);
      sorter.sort(columns,
                  std::span(rows.values).subspan(first * rows.parts, columns.size() * rows.parts));
      if (!has_duplicates && std::ranges::adjacent_find(columns) != columns.end()) {
        has_duplicates = true;
      }
    }
  });
  return has_duplicates;
}

void merge_duplicates(LooseRows& rows) {
  auto& [row_start, column] = rows.pattern;
  const std::size_t parts = rows.parts;
  std::size_t kept = 0;
  std::size_t first = 0;
  for (Index& row_end : std::span(row_start).subspan(1)) {
    const std::size_t end = row_end;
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

bool has_mirror_images(std::span<const Triplets> pieces) {
  std::vector<std::pair<Index, Index>> above;
  for (const auto& [row, column, values] : pieces) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      if (row[k] < column[k]) {
        above.emplace_back(row[k], column[k]);
      }
    }
  }
  std::ranges::sort(above);
  for (const auto& [row, column, values] : pieces) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      if (row[k] > column[k] && std::ranges::binary_search(above, std::pair(column[k], row[k]))) {
        return true;
      }
    }
  }
  return false;
}

std::unique_ptr<CsrMatrix> assemble(const Shape& shape, Symmetry symmetry,
                                    std::vector<Triplets> pieces) {
  LooseRows rows = group_by_row(shape, symmetry, pieces);
  pieces.clear();
  if (sort_rows(rows)) {
    merge_duplicates(rows);
  }
  return std::make_unique<CsrMatrix>(shape.columns, shape.is_complex, std::move(rows.pattern),
                                     std::move(rows.values));
}

}  // namespace benchd::spmv
