#include "server/analysis/predict/inference.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

namespace benchd::server::predict {
namespace {

// Two to solve for operations and bytes, and one to check them.
constexpr std::size_t fewest_models = 3;
// Models with the same balance of arithmetic and bandwidth cannot tell the two apart.
constexpr double least_spread_of_ridges = 1.4;
constexpr double worst_factor_accepted = 2;

// Seconds for one operation and for one byte; or how many there are of each.
struct Pair {
  double operation = 0;
  double byte = 0;

  [[nodiscard]] double dot(const Pair& other) const {
    return operation * other.operation + byte * other.byte;
  }
};

std::optional<Pair> costs_on(const Profile& profile, const std::string& precision) {
  const std::optional<double> operation_s = vector_operation_s(profile.figures(), precision);
  if (!operation_s) {
    return std::nullopt;
  }
  return Pair{*operation_s, 1 / profile.figures().bandwidths().rbegin()->bytes_per_s()};
}

// Each row is a model's costs over its time, so the right amounts bring each to 1. They are found
// by least squares, and neither may be negative.
Pair fit_amounts(std::span<const Pair> rows) {
  Pair sums;
  Pair squares;
  double mixed = 0;
  for (const Pair& row : rows) {
    sums = {sums.operation + row.operation, sums.byte + row.byte};
    squares = {squares.operation + row.operation * row.operation,
               squares.byte + row.byte * row.byte};
    mixed += row.operation * row.byte;
  }
  const double determinant = squares.operation * squares.byte - mixed * mixed;
  const Pair both{(sums.operation * squares.byte - sums.byte * mixed) / determinant,
                  (sums.byte * squares.operation - sums.operation * mixed) / determinant};
  if (determinant > 1e-9 * mixed * mixed && both.operation >= 0 && both.byte >= 0) {
    return both;
  }
  const Pair operations{sums.operation / squares.operation, 0};
  const Pair bytes{0, sums.byte / squares.byte};
  return operations.dot(sums) > bytes.dot(sums) ? operations : bytes;
}

Inference infer_in(const std::string& precision, const Source& source,
                   std::span<const Profile* const> known) {
  std::vector<Pair> rows;
  std::vector<double> ridges;
  for (const Profile* profile : known) {
    const v1::ReferenceRun* run =
        profile == source.profile ? &source.run : profile->twin_of(source.run);
    const std::optional<Pair> costs = costs_on(*profile, precision);
    if (run != nullptr && costs) {
      // A program that prints its rate may run for as long on every device.
      const bool has_rates = run->useful_work() > 0 && source.run.useful_work() > 0;
      const double seconds =
          run->median_s() * (has_rates ? source.run.useful_work() / run->useful_work() : 1);
      rows.push_back({costs->operation / seconds, costs->byte / seconds});
      ridges.push_back(costs->byte / costs->operation);
    }
  }
  Inference made{.model_count = rows.size()};
  if (rows.size() < fewest_models ||
      std::ranges::max(ridges) < least_spread_of_ridges * std::ranges::min(ridges)) {
    made.refusal = fmt::format(
        "it has run on too few kinds of device to infer them: that takes {} models with a "
        "roofline, which differ in their balance of arithmetic and bandwidth, and there {} {}",
        fewest_models, rows.size() == 1 ? "is" : "are",
        rows.size() < fewest_models ? fmt::to_string(rows.size()) : "only like ones");
    return made;
  }
  for (std::size_t turn = 0; turn < rows.size(); ++turn) {
    std::ranges::rotate(rows, rows.begin() + 1);
    const double ratio = fit_amounts(std::span(rows).subspan(1)).dot(rows.front());
    made.worst_factor = std::max({made.worst_factor, ratio, 1 / ratio});
  }
  if (made.worst_factor > worst_factor_accepted) {
    made.refusal = fmt::format(
        "they cannot be inferred, since its times on {} models do not "
        "follow their ceilings",
        rows.size());
  }
  const Pair amounts = fit_amounts(rows);
  made.work.set_precision(precision);
  made.work.set_operations(amounts.operation);
  made.work.set_bytes(amounts.byte);
  return made;
}

}  // namespace

Inference infer_work(const Source& source, std::span<const Profile* const> known) {
  if (source.run.precision().starts_with("fp")) {
    return infer_in(source.run.precision(), source, known);
  }
  return std::ranges::min({infer_in("fp32", source, known), infer_in("fp64", source, known)}, {},
                          [](const Inference& one) {
                            return std::tuple(!one.refusal.empty(),
                                              -static_cast<int>(one.model_count), one.worst_factor);
                          });
}

std::optional<v1::Prediction> predict_inferred(const Inference& inference, const Profile& target) {
  const std::optional<Pair> costs = costs_on(target, inference.work.precision());
  if (!costs) {
    return std::nullopt;
  }
  const double compute_s = costs->operation * inference.work.operations();
  const double memory_s = costs->byte * inference.work.bytes();
  v1::Prediction prediction;
  prediction.set_median_s(compute_s + memory_s);
  prediction.set_bound(compute_s > memory_s ? "compute" : "memory");
  prediction.set_basis(v1::PREDICTION_BASIS_INFERRED);
  prediction.set_unit(v1::COMPUTE_UNIT_VECTOR);
  if (target.figures().has_busy_power_w()) {
    prediction.set_energy_j(target.figures().busy_power_w() * prediction.median_s());
  }
  return prediction;
}

}  // namespace benchd::server::predict
