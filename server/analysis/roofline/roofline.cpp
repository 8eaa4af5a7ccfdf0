#include "server/analysis/roofline/roofline.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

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
constexpr std::size_t most_points_of_a_workload = 30;
// Keeps the curve short however many intensities were swept.
constexpr double curve_points_per_octave = 32;

double bandwidth_of(const v1::RooflinePoint& point) {
  return point.flops_per_s() / point.flops_per_byte();
}

// The nearest cache that holds its data, or else the main memory.
std::pair<v1::MemoryLevel, double> level_of(const v1::RooflinePoint& point,
                                            const v1::Roofline& roofline) {
  for (const v1::BandwidthCeiling& level : roofline.bandwidths()) {
    const bool holds_it =
        point.level() == v1::MEMORY_LEVEL_UNSPECIFIED
            ? point.working_set_bytes() > 0 && point.working_set_bytes() <= level.size_bytes()
            : point.level() == level.level();
    if (holds_it && level.bytes_per_s() > roofline.bytes_per_s()) {
      return {level.level(), level.bytes_per_s()};
    }
  }
  return {v1::MEMORY_LEVEL_MAIN, roofline.bytes_per_s()};
}

std::optional<v1::RooflinePlacement> placement_of(const v1::RooflinePoint& point,
                                                  const v1::Roofline& roofline) {
  const auto ceiling = std::ranges::find_if(roofline.ceilings(), [&](const auto& one) {
    return one.unit() == point.unit() && one.precision() == point.precision();
  });
  if (ceiling == roofline.ceilings().end()) {
    return std::nullopt;
  }
  const auto [level, bandwidth] = level_of(point, roofline);
  const double memory_roof = point.flops_per_byte() * bandwidth;
  v1::RooflinePlacement placement;
  placement.set_flops_per_byte(point.flops_per_byte());
  placement.set_flops_per_s(point.flops_per_s());
  placement.set_attainable_flops_per_s(std::min(memory_roof, ceiling->flops_per_s()));
  placement.set_share(point.flops_per_s() / placement.attainable_flops_per_s());
  placement.set_bound(memory_roof < ceiling->flops_per_s() ? v1::BOUND_MEMORY : v1::BOUND_COMPUTE);
  placement.set_level(level);
  placement.set_unit(point.unit());
  return placement;
}

v1::RooflinePoint with_share(v1::RooflinePoint point, const v1::Roofline& roofline) {
  if (const auto placement = placement_of(point, roofline)) {
    point.set_share(placement->share());
    point.set_bound(placement->bound());
    point.set_level(placement->level());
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
    const auto& peaks = ceiling.unit() == v1::COMPUTE_UNIT_MATRIX ? spec.peak_matrix_flops_per_s()
                                                                  : spec.peak_flops_per_s();
    if (peaks.contains(ceiling.precision())) {
      ceiling.set_peak_flops_per_s(peaks.at(ceiling.precision()));
    }
  }
}

// Of the vector units and the main memory.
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
  for (const auto& [precision, rate] : shown_rates) {
    v1::ComputeCeiling& ceiling = *roofline.add_ceilings();
    ceiling.set_unit(v1::COMPUTE_UNIT_VECTOR);
    ceiling.set_precision(precision);
    ceiling.set_flops_per_s(rate);
  }
  return roofline;
}

// Stale probes go once the others give a roofline without them.
std::vector<v1::RooflinePoint> vector_probes(std::span<const storage::Probe> probes) {
  std::vector<v1::RooflinePoint> all;
  std::vector<v1::RooflinePoint> fresh;
  for (const auto& [point, memory, is_stale] : probes) {
    if (point && point->unit() == v1::COMPUTE_UNIT_VECTOR) {
      all.push_back(*point);
      if (!is_stale) {
        fresh.push_back(*point);
      }
    }
  }
  return ceilings_shown_by(fresh).ceilings().empty() ? all : fresh;
}

// Likewise, once the others of their kind show as many levels.
std::vector<MemoryProbe> memory_probes(std::span<const storage::Probe> probes) {
  std::vector<MemoryProbe> kept;
  for (const bool of_latency : {false, true}) {
    std::vector<MemoryProbe> fresh;
    std::vector<MemoryProbe> stale;
    for (const auto& [point, memory, is_stale] : probes) {
      if (memory && memory->point.has_latency_s() == of_latency) {
        (is_stale ? stale : fresh).push_back(*memory);
      }
    }
    std::vector<MemoryProbe> all = fresh;
    all.insert(all.end(), stale.begin(), stale.end());
    const bool is_enough =
        find_levels(fresh).size() >= std::max<std::size_t>(2, find_levels(all).size());
    std::ranges::copy(is_enough ? fresh : all, std::back_inserter(kept));
  }
  return kept;
}

// These probes need no memory, so one is enough for a ceiling.
void add_matrix_ceilings(std::span<const storage::Probe> probes, v1::Roofline& roofline) {
  std::map<std::string, std::pair<bool, const v1::RooflinePoint*>> best;
  for (const auto& [point, memory, is_stale] : probes) {
    if (point && point->unit() == v1::COMPUTE_UNIT_MATRIX) {
      auto& [is_fresh, known] = best[point->precision()];
      if (known == nullptr ||
          std::pair(!is_stale, point->flops_per_s()) > std::pair(is_fresh, known->flops_per_s())) {
        is_fresh = !is_stale;
        known = &*point;
      }
    }
  }
  for (const auto& [precision, found] : best) {
    v1::ComputeCeiling& ceiling = *roofline.add_ceilings();
    ceiling.set_unit(v1::COMPUTE_UNIT_MATRIX);
    ceiling.set_precision(precision);
    ceiling.set_flops_per_s(found.second->flops_per_s());
    if (found.second->has_clock_hz()) {
      ceiling.set_clock_hz(found.second->clock_hz());
    }
  }
}

v1::Roofline find_ceilings(std::span<const storage::Probe> probes) {
  v1::Roofline roofline = ceilings_shown_by(vector_probes(probes));
  std::vector<v1::BandwidthCeiling> levels = find_levels(memory_probes(probes));
  if (roofline.has_bytes_per_s() &&
      (levels.empty() || levels.back().level() != v1::MEMORY_LEVEL_MAIN)) {
    levels.emplace_back().set_level(v1::MEMORY_LEVEL_MAIN);
  }
  for (v1::BandwidthCeiling& level : levels) {
    // A cold probe cannot have had help from a cache, so it comes first.
    if (level.level() == v1::MEMORY_LEVEL_MAIN && roofline.has_bytes_per_s()) {
      level.set_bytes_per_s(roofline.bytes_per_s());
    }
    *roofline.add_bandwidths() = level;
  }
  if (levels.empty() || levels.back().level() != v1::MEMORY_LEVEL_MAIN ||
      levels.back().bytes_per_s() == 0) {
    return roofline;
  }
  add_matrix_ceilings(probes, roofline);
  auto& ceilings = *roofline.mutable_ceilings();
  for (v1::ComputeCeiling& ceiling : ceilings) {
    roofline.set_bytes_per_s(levels.back().bytes_per_s());
    ceiling.set_ridge_flops_per_byte(ceiling.flops_per_s() / roofline.bytes_per_s());
  }
  std::stable_sort(
      ceilings.pointer_begin(), ceilings.pointer_end(),
      [](const auto* a, const auto* b) { return a->flops_per_s() > b->flops_per_s(); });
  return roofline;
}

std::size_t count_distinct(std::span<const v1::RooflinePoint> points, const std::string& without) {
  std::set<std::map<std::string, std::string>> distinct;
  for (const v1::RooflinePoint& point : points) {
    std::map<std::string, std::string> params(point.params().begin(), point.params().end());
    params.erase(without);
    params[""] = point.backend() + ' ' + point.variant() + ' ' + point.precision();
    distinct.insert(std::move(params));
  }
  return distinct.size();
}

// Of one workload's points. A parameter that only some have stays if it tells two of them apart.
void keep_telling_params(std::span<v1::RooflinePoint> points) {
  const auto erase = [&](const std::string& name) {
    for (v1::RooflinePoint& point : points) {
      point.mutable_params()->erase(name);
    }
  };
  for (const char* name :
       {"precision", "max-time", "target-error", "duration", "energy", "sensors", "save"}) {
    erase(name);
  }
  std::map<std::string, std::multiset<std::string>> values;
  for (const v1::RooflinePoint& point : points) {
    for (const auto& [name, value] : point.params()) {
      values[name].insert(value);
    }
  }
  for (const auto& [name, all] : values) {
    const bool is_idle = all.size() == points.size()
                             ? *all.begin() == *all.rbegin()
                             : count_distinct(points, name) == count_distinct(points, "");
    if (is_idle) {
      erase(name);
    }
  }
}

// They come by workload, the fastest first.
void add_points(std::vector<v1::RooflinePoint> points, v1::Roofline& roofline) {
  for (auto first = points.begin(); first != points.end();) {
    const auto end = std::find_if(
        first, points.end(), [&](const auto& one) { return one.workload() != first->workload(); });
    keep_telling_params({first, end});
    std::set<std::pair<v1::ComputeUnit, std::string>> seen;
    for (; first != end; ++first) {
      first->set_is_best(seen.emplace(first->unit(), first->precision()).second);
      *roofline.add_points() = with_share(*first, roofline);
    }
  }
}

}  // namespace

v1::Roofline describe_roofline(const v1::Device& device, const storage::RooflineStore& store,
                               v1::Regime regime) {
  const storage::DeviceOnNode key{device.node_id(), device.id(), regime};
  const std::vector<storage::Probe> probes = store.probes(key);
  v1::Roofline roofline = find_ceilings(probes);
  roofline.set_regime(regime);
  roofline.mutable_device()->set_id(device.id());
  roofline.mutable_device()->set_name(device.name());
  roofline.mutable_device()->set_model(device.model());
  roofline.set_node(device.node());
  add_peaks(device.spec(), roofline);
  add_curve(vector_probes(probes), roofline);
  for (v1::MemoryPoint& point : memory_curve(memory_probes(probes))) {
    *roofline.add_memory_curve() = std::move(point);
  }
  if (!roofline.ceilings().empty()) {
    add_points(store.other_points(key, most_points_of_a_workload), roofline);
  }
  return roofline;
}

v1::Roofline measured_ceilings(const storage::RooflineStore& store,
                               const storage::DeviceOnNode& device) {
  return store.ceilings(device, find_ceilings);
}

std::optional<v1::RooflinePlacement> Placer::place(const storage::DeviceOnNode& device,
                                                   const v1::RooflinePoint& point) {
  const auto [known, is_new] = ceilings_by_device_.try_emplace(device);
  if (is_new) {
    known->second = measured_ceilings(store_, device);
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
