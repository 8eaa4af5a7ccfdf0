#include "server/analysis/roofline/roofline.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace benchd::server {
namespace {

// A probe shows a ceiling if it comes this near to the best rate while it uses at most
// `slack_share` of the other resource. Otherwise the other resource may be what held it back.
constexpr double near_share = 0.9;
constexpr double slack_share = 0.25;
// Around the ridge a rate may still be rising, so there it must also have held while the intensity
// about doubled.
constexpr double ridge_share = 0.5;
constexpr double plateau_width = 1.9;
constexpr std::size_t most_points = 100;
// Keeps the curve short however many intensities were swept.
constexpr double curve_points_per_octave = 32;

double bandwidth_of(const v1::RooflinePoint& point) {
  return point.flops_per_s() / point.flops_per_byte();
}

std::optional<v1::RooflinePlacement> placement_of(const v1::RooflinePoint& point,
                                                  const v1::Roofline& roofline) {
  const auto ceiling =
      std::ranges::find(roofline.ceilings(), point.precision(), &v1::ComputeCeiling::precision);
  if (point.unit() != v1::COMPUTE_UNIT_VECTOR || ceiling == roofline.ceilings().end()) {
    return std::nullopt;
  }
  const double memory_roof = point.flops_per_byte() * roofline.bytes_per_s();
  v1::RooflinePlacement placement;
  placement.set_flops_per_byte(point.flops_per_byte());
  placement.set_flops_per_s(point.flops_per_s());
  placement.set_attainable_flops_per_s(std::min(memory_roof, ceiling->flops_per_s()));
  placement.set_share(point.flops_per_s() / placement.attainable_flops_per_s());
  placement.set_bound(memory_roof < ceiling->flops_per_s() ? v1::BOUND_MEMORY : v1::BOUND_COMPUTE);
  return placement;
}

v1::RooflinePoint with_share(v1::RooflinePoint point, const v1::Roofline& roofline) {
  if (const auto placement = placement_of(point, roofline)) {
    point.set_share(placement->share());
    point.set_bound(placement->bound());
  }
  return point;
}

void add_curve(std::span<const v1::RooflinePoint> probes, v1::Roofline& roofline) {
  std::map<std::pair<std::string, long>, const v1::RooflinePoint*> best;
  for (const v1::RooflinePoint& probe : probes) {
    const long place = std::lround(curve_points_per_octave * std::log2(probe.flops_per_byte()));
    const v1::RooflinePoint*& known = best[{probe.precision(), place}];
    if (known == nullptr || probe.flops_per_s() > known->flops_per_s()) {
      known = &probe;
    }
  }
  for (const auto& [place, probe] : best) {
    *roofline.add_curve() = with_share(*probe, roofline);
  }
}

void add_peaks(const v1::DeviceSpec& spec, v1::Roofline& roofline) {
  if (spec.has_peak_bytes_per_s()) {
    roofline.set_peak_bytes_per_s(spec.peak_bytes_per_s());
  }
  for (v1::ComputeCeiling& ceiling : *roofline.mutable_ceilings()) {
    if (spec.peak_flops_per_s().contains(ceiling.precision())) {
      ceiling.set_peak_flops_per_s(spec.peak_flops_per_s().at(ceiling.precision()));
    }
  }
}

v1::Roofline ceilings_shown_by(std::span<const v1::RooflinePoint> probes) {
  double bandwidth = 0;
  std::map<std::string, double> best_rates;
  for (const v1::RooflinePoint& probe : probes) {
    bandwidth = std::max(bandwidth, bandwidth_of(probe));
    double& best = best_rates[probe.precision()];
    best = std::max(best, probe.flops_per_s());
  }

  bool shows_bandwidth = false;
  std::map<std::string, double> shown_rates;
  std::map<std::string, double> plateau_starts;
  for (const v1::RooflinePoint& probe : probes) {
    if (probe.flops_per_s() >= near_share * best_rates.at(probe.precision())) {
      double& start = plateau_starts.emplace(probe.precision(), INFINITY).first->second;
      start = std::min(start, probe.flops_per_byte());
    }
  }
  for (const v1::RooflinePoint& probe : probes) {
    const double of_compute = probe.flops_per_s() / best_rates.at(probe.precision());
    const double of_memory = bandwidth_of(probe) / bandwidth;
    shows_bandwidth = shows_bandwidth || (of_memory >= near_share && of_compute <= slack_share);
    const bool has_held =
        probe.flops_per_byte() >= plateau_width * plateau_starts.at(probe.precision());
    if (of_compute >= near_share && of_memory <= (has_held ? ridge_share : slack_share)) {
      shown_rates[probe.precision()] = best_rates.at(probe.precision());
    }
  }

  v1::Roofline roofline;
  if (!shows_bandwidth || shown_rates.empty()) {
    return roofline;
  }
  roofline.set_bytes_per_s(bandwidth);
  v1::BandwidthCeiling& memory = *roofline.add_bandwidths();
  memory.set_level(v1::MEMORY_LEVEL_MAIN);
  memory.set_bytes_per_s(bandwidth);
  for (const auto& [precision, rate] : shown_rates) {
    v1::ComputeCeiling& ceiling = *roofline.add_ceilings();
    ceiling.set_unit(v1::COMPUTE_UNIT_VECTOR);
    ceiling.set_precision(precision);
    ceiling.set_flops_per_s(rate);
    ceiling.set_ridge_flops_per_byte(rate / bandwidth);
  }
  auto& ceilings = *roofline.mutable_ceilings();
  std::stable_sort(
      ceilings.pointer_begin(), ceilings.pointer_end(),
      [](const auto* a, const auto* b) { return a->flops_per_s() > b->flops_per_s(); });
  return roofline;
}

// Stale probes go once the others give a roofline without them.
std::vector<v1::RooflinePoint> probes_in_force(std::span<const storage::Probe> probes) {
  std::vector<v1::RooflinePoint> all;
  std::vector<v1::RooflinePoint> fresh;
  for (const storage::Probe& probe : probes) {
    all.push_back(probe.point);
    if (!probe.is_stale) {
      fresh.push_back(probe.point);
    }
  }
  return ceilings_shown_by(fresh).ceilings().empty() ? all : fresh;
}

v1::Roofline find_ceilings(std::span<const storage::Probe> probes) {
  return ceilings_shown_by(probes_in_force(probes));
}

}  // namespace

v1::Roofline describe_roofline(const v1::Device& device, const storage::RooflineStore& store,
                               v1::Regime regime) {
  const storage::DeviceOnNode key{device.node_id(), device.id(), regime};
  const std::vector<v1::RooflinePoint> probes = probes_in_force(store.probes(key));
  v1::Roofline roofline = ceilings_shown_by(probes);
  roofline.set_regime(regime);
  roofline.mutable_device()->set_id(device.id());
  roofline.mutable_device()->set_name(device.name());
  roofline.mutable_device()->set_model(device.model());
  roofline.set_node(device.node());
  add_peaks(device.spec(), roofline);
  add_curve(probes, roofline);
  if (!roofline.ceilings().empty()) {
    for (v1::RooflinePoint& point : store.other_points(key, most_points)) {
      *roofline.add_points() = with_share(std::move(point), roofline);
    }
  }
  return roofline;
}

std::optional<v1::RooflinePlacement> Placer::place(const storage::DeviceOnNode& device,
                                                   const v1::RooflinePoint& point) {
  const auto [known, is_new] = ceilings_by_device_.try_emplace(device);
  if (is_new) {
    known->second = store_.ceilings(device, find_ceilings);
  }
  return placement_of(point, known->second);
}

void Placer::place(v1::Result& result) {
  const auto point = storage::roofline_point(result);
  if (!point) {
    return;
  }
  const v1::Regime regime =
      result.regime() == v1::REGIME_SUSTAINED ? v1::REGIME_SUSTAINED : v1::REGIME_BURST;
  if (auto placement =
          place({storage::node_identity(result), result.device().id(), regime}, *point)) {
    *result.mutable_roofline() = *std::move(placement);
  }
}

void Placer::place(v1::JobEvent& event) {
  if (event.has_job() || event.result().work().probes_ceilings()) {
    ceilings_by_device_.clear();
  } else if (event.has_result()) {
    place(*event.mutable_result());
  }
}

}  // namespace benchd::server
