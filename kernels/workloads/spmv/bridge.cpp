#include "kernels/workloads/spmv/bridge.h"

#include <cmath>

#include "kernels/workloads/spmv/assembly.h"

namespace benchd::spmv {
namespace {

constexpr double segment_m = 7.62;
constexpr double side_span_m = 345;
constexpr double deck_top_m = 78;
constexpr double tower_top_m = 260;
constexpr double lowest_cable_m = deck_top_m + 1;
constexpr double youngs_modulus_pa = 2e11;
constexpr double deck_area = 0.45;
constexpr double tower_area = 0.62;
constexpr double cable_area = 0.36;
constexpr double hanger_area = 0.06;
constexpr double load_n = -2e6;
constexpr double loaded_half_length_m = 450;

// The deck's nodes come first, four for each segment, in this order.
constexpr Index top_start = 0;
constexpr Index bottom_start = 1;
constexpr Index top_middle = 2;
constexpr Index bottom_middle = 3;
constexpr Index nodes_per_segment = 4;

Index segment_at(double x) { return static_cast<Index>(x / segment_m); }

Index segment_count(double span) { return segment_at(span + 2 * side_span_m) + 1; }

void add_deck(Truss& truss, double span) {
  const Index segments = segment_count(span);
  for (Index station = 0; station <= 2 * segments; ++station) {
    const double x = station * segment_m / 2;
    const bool is_bank = station == 0 || station == 2 * segments;
    const bool is_loaded = std::abs(x - side_span_m - span / 2) <= loaded_half_length_m;
    truss.nodes.push_back({x, deck_top_m, is_bank, is_loaded ? load_n : 0});
    truss.nodes.push_back({x, deck_top_m - segment_m, is_bank});
    const Index top = 2 * station;
    truss.bars.push_back({{top, top + 1}, deck_area});
    if (station > 0) {
      truss.bars.push_back({{top - 2, top}, deck_area});
      truss.bars.push_back({{top - 1, top + 1}, deck_area});
    }
  }
  for (Index first = 0; first < segments * nodes_per_segment; first += nodes_per_segment) {
    truss.bars.push_back({{first + top_middle, first + bottom_start}, deck_area});
    truss.bars.push_back({{first + top_middle, first + bottom_middle + 2}, deck_area});
  }
}

double cable_height(double x, double span) {
  const double from_middle = std::abs(x - side_span_m - span / 2);
  if (from_middle > span / 2) {
    return tower_top_m - (tower_top_m - deck_top_m) * (from_middle - span / 2) / side_span_m;
  }
  const double fraction = from_middle / (span / 2);
  return lowest_cable_m + (tower_top_m - lowest_cable_m) * fraction * fraction;
}

// Each segment hangs from a node of the cable, or from the tower that stands in it. The last one
// reaches past the bank, where the cable ends.
void add_suspension(Truss& truss, double span) {
  const auto add_node = [&](const Truss::Node& node) {
    truss.nodes.push_back(node);
    return static_cast<Index>(truss.nodes.size() - 1);
  };
  const Index segments = segment_count(span);
  Index previous = top_start;
  for (Index segment = 0; segment + 1 < segments; ++segment) {
    const double middle = (segment + 0.5) * segment_m;
    const double tower = middle < side_span_m + span / 2 ? side_span_m : side_span_m + span;
    const bool has_tower = segment == segment_at(tower);
    const double x = has_tower ? tower : middle;
    const Index node = add_node({x, cable_height(x, span)});
    if (has_tower) {
      truss.bars.push_back({{add_node({x, 0, true}), node}, tower_area});
    }
    truss.bars.push_back({{previous, node}, cable_area});
    truss.bars.push_back({{node, segment * nodes_per_segment + top_middle}, hanger_area});
    previous = node;
  }
  truss.bars.push_back({{previous, segments * nodes_per_segment + top_start}, cable_area});
}

// Row by row.
using Block2 = std::array<double, 4>;

void add_block(Triplets& triplets, Index row_node, Index column_node, const Block2& block,
               double factor) {
  for (Index k = 0; k < 4; ++k) {
    triplets.row.push_back(2 * row_node + k / 2);
    triplets.column.push_back(2 * column_node + k % 2);
    triplets.values.push_back(factor * block[k]);
  }
}

// EA/L times the outer product of the bar's direction.
Block2 bar_stiffness(const Truss& truss, const Truss::Bar& bar) {
  const double dx = truss.nodes[bar.ends[1]].x - truss.nodes[bar.ends[0]].x;
  const double dy = truss.nodes[bar.ends[1]].y - truss.nodes[bar.ends[0]].y;
  const double length_squared = dx * dx + dy * dy;
  const double scale = youngs_modulus_pa * bar.area / (length_squared * std::sqrt(length_squared));
  return {scale * dx * dx, scale * dx * dy, scale * dx * dy, scale * dy * dy};
}

}  // namespace

Truss make_bridge(double span) {
  Truss truss;
  add_deck(truss, span);
  add_suspension(truss, span);
  return truss;
}

Shape bridge_shape(double span) {
  const std::size_t segments = segment_count(span);
  const std::size_t nodes = 5 * segments + 3;
  const std::size_t bars = 10 * segments + 2;
  return {.rows = 2 * nodes, .columns = 2 * nodes, .entries = 4 * (nodes + 2 * bars)};
}

std::unique_ptr<CsrMatrix> stiffness_matrix(const Truss& truss) {
  std::vector<Triplets> pieces(1);
  Triplets& triplets = pieces.front();
  for (const Truss::Bar& bar : truss.bars) {
    const Block2 block = bar_stiffness(truss, bar);
    for (const Index row : bar.ends) {
      for (const Index column : bar.ends) {
        const bool is_held = truss.nodes[row].is_support || truss.nodes[column].is_support;
        const double sign = row == column ? 1 : -1;
        add_block(triplets, row, column, block, is_held ? 0 : sign);
      }
    }
  }
  for (Index node = 0; node < std::ssize(truss.nodes); ++node) {
    if (truss.nodes[node].is_support) {
      add_block(triplets, node, node, {1, 0, 0, 1}, 1);
    }
  }
  const std::size_t rows = 2 * truss.nodes.size();
  return assemble({.rows = rows, .columns = rows}, Symmetry::general, std::move(pieces));
}

Vector load_vector(const Truss& truss) {
  Vector loads;
  for (const Truss::Node& node : truss.nodes) {
    loads.push_back(0);
    loads.push_back(node.is_support ? 0 : node.vertical_load);
  }
  return loads;
}

}  // namespace benchd::spmv
