#include "tests/bench/sparse_sample.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <future>

#include "kernels/harness/base/random.h"

namespace benchd::bench {
namespace {

using harness::Random;
using Node = std::int64_t;
constexpr Node sample_entries = 10'000'000;

// A row's columns, in any order. Those that repeat or lie outside the matrix are dropped.
using Columns = std::vector<Node>;

struct SparseKind {
  std::string name;
  Node rows;
  Node columns;
  std::function<void(Node row, Random&, Columns&)> fill;
};

Node any_below(Random& random, Node bound) { return static_cast<Node>(random.below(bound)); }

// Each order of magnitude is as likely.
Node any_between(Random& random, double low, double high) {
  return std::lround(low * std::pow(high / low, random.unit()));
}

Node about_zero(Random& random, double spread) {
  return std::lround(spread * (random.symmetric() + random.symmetric() + random.symmetric()));
}

// A plane's junctions, with a few far links.
SparseKind roads(Random& draw) {
  const Node rows = sample_entries * 10 / 28;
  const Node width = any_between(draw, 1000, 4000);
  return {"roads", rows, rows, [=](Node row, Random& random, Columns& columns) {
            for (const Node side : {-1, 1}) {
              columns.push_back(random.unit() < 0.8 ? row + side : -1);
              columns.push_back(random.unit() < 0.57 ? row + side * width + about_zero(random, 20)
                                                     : -1);
            }
            columns.push_back(random.unit() < 0.06 ? any_below(random, rows) : -1);
          }};
}

// A solid, numbered layer by layer. Neighbours come in runs of `run` columns.
SparseKind solid_mesh(Random& draw, Node runs, Node run) {
  const Node rows = sample_entries / (runs * run);
  const Node layer = any_between(draw, 3000, 40000);
  return {fmt::format("mesh of {} a row", runs * run), rows, rows,
          [=](Node row, Random& random, Columns& columns) {
            for (Node k = 0; k < runs; ++k) {
              const Node first = row + (k % 3 - 1) * layer + about_zero(random, 150);
              for (Node i = 0; i < run; ++i) {
                columns.push_back(first + i);
              }
            }
          }};
}

// Mostly near links, some far ones, and supply nets that reach a large part of all nodes.
SparseKind circuit(Random& draw) {
  const Node rows = sample_entries / 5;
  const double far = 0.05 + 0.15 * draw.unit();
  const Node net = any_between(draw, 2e4, 2e5);
  return {"circuit", rows, rows, [=](Node row, Random& random, Columns& columns) {
            columns.push_back(row);
            columns.push_back(random.unit() < 0.3 ? any_below(random, 10) * rows / 10 : -1);
            const bool is_net = row % (rows / 10) == 0;
            for (Node k = is_net ? net : 1 + any_below(random, 5); k > 0; --k) {
              columns.push_back(is_net || random.unit() < far ? any_below(random, rows)
                                                              : row + about_zero(random, 200));
            }
          }};
}

// Chung and Lu's model, in which the rank k has k^-exponent of the links. Ranks are scattered.
SparseKind social_graph(Random& draw, double exponent) {
  const Node rows = any_between(draw, 5e5, 1.5e6);
  return {fmt::format("social graph, exponent {}", exponent), rows, rows,
          [=](Node row, Random& random, Columns& columns) {
            constexpr Node prime = 15'485'863;
            const auto count = static_cast<double>(rows);
            const double rank = static_cast<double>(row * prime % rows + 1) / count;
            const double length =
                sample_entries / count * (1 - exponent) / std::pow(rank, exponent);
            for (auto k = static_cast<Node>(length + random.unit()); k > 0; --k) {
              const double other = count * std::pow(random.unit(), 1 / (1 - exponent));
              columns.push_back(static_cast<Node>(other) * prime % rows);
            }
          }};
}

// Rows of about `length` entries, anywhere within `reach` of their share of the columns.
SparseKind scattered(const char* name, Node length, Node width, Node reach) {
  const Node rows = sample_entries / length;
  return {name, rows, width, [=](Node row, Random& random, Columns& columns) {
            const Node first = row * (width - reach) / rows;
            for (Node k = length / 2 + any_below(random, length + 1); k > 0; --k) {
              columns.push_back(first + any_below(random, reach));
            }
          }};
}

SampleMatrix write_sample(const SparseKind& kind, std::uint64_t seed) {
  Random random(seed);
  // The size line is filled in at the end.
  const std::string banner = "%%MatrixMarket matrix coordinate integer general\n";
  std::string text = banner + std::string(40, ' ') + '\n';
  text.reserve(20 * sample_entries);
  Node entries = 0;
  Columns columns;
  std::array<char, 64> line{};
  for (Node row = 0; row < kind.rows; ++row) {
    columns.clear();
    kind.fill(row, random, columns);
    std::erase_if(columns, [&](Node column) { return column < 0 || column >= kind.columns; });
    std::ranges::sort(columns);
    columns.erase(std::ranges::unique(columns).begin(), columns.end());
    for (const Node column : columns) {
      text.append(line.data(), fmt::format_to(line.data(), FMT_COMPILE("{} {} {}\n"), row + 1,
                                              column + 1, 1 + random.below(9)));
    }
    entries += std::ssize(columns);
  }
  const std::string size = fmt::format("{} {} {}", kind.rows, kind.columns, entries);
  text.replace(banner.size(), size.size(), size);
  return {fmt::format("{}, {} x {}", kind.name, kind.rows, kind.columns), std::move(text)};
}

}  // namespace

std::vector<SampleMatrix> sparse_sample(std::uint64_t seed) {
  Random draw(seed);
  const Node long_width = any_between(draw, 5e4, 1e6);
  const Node band = any_between(draw, 5e3, 3e4);
  const Node great_width = any_between(draw, 5e6, 4e7);
  const std::vector<SparseKind> kinds{
      roads(draw),
      solid_mesh(draw, any_between(draw, 7, 20), 1),
      solid_mesh(draw, 9, any_between(draw, 3, 9)),
      circuit(draw),
      social_graph(draw, 0.5),
      social_graph(draw, 0.75),
      scattered("long rows", any_between(draw, 500, 5000), long_width, long_width),
      scattered("long rows in a band", any_between(draw, 200, 1500), 2 * band, band),
      scattered("very wide", any_between(draw, 20, 500), great_width, great_width)};
  std::vector<std::future<SampleMatrix>> writing;
  writing.reserve(kinds.size());
  for (const SparseKind& kind : kinds) {
    writing.push_back(std::async(std::launch::async, write_sample, kind, draw.below(SIZE_MAX)));
  }
  std::vector<SampleMatrix> sample(kinds.size());
  std::ranges::transform(writing, sample.begin(), [](auto& future) { return future.get(); });
  return sample;
}

}  // namespace benchd::bench
