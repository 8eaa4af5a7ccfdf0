#include "common/model/memory_levels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "common/text/units.h"

namespace benchd {
namespace {

constexpr std::array cache_levels{v1::MEMORY_LEVEL_L1, v1::MEMORY_LEVEL_L2, v1::MEMORY_LEVEL_L3};
constexpr std::array all_levels{v1::MEMORY_LEVEL_SHARED, v1::MEMORY_LEVEL_L1, v1::MEMORY_LEVEL_L2,
                                v1::MEMORY_LEVEL_L3, v1::MEMORY_LEVEL_MAIN};
// A plateau spans about an octave or more. Latency also rises within a level, as the TLB misses.
constexpr double least_plateau_span = 1.9;
constexpr double bandwidth_flatness = 1.15;
constexpr double latency_flatness = 1.3;
// Where a device claims no caches, the first is taken to hold this and the last not to.
constexpr double within_any_cache_bytes = 16 << 10;
constexpr double past_any_cache_bytes = 128 << 20;

using Claims = std::map<v1::MemoryLevel, std::uint64_t>;

// Seconds a load, or seconds a byte: either grows in proportion to the misses.
double cost_of(const v1::MemoryPoint& point) {
  return point.has_latency_s() ? point.latency_s() : 1 / point.bytes_per_s();
}

struct SizeCost {
  double bytes;
  double cost;
};
using Plateau = std::span<const SizeCost>;

double span_of(Plateau plateau) {
  return plateau.empty() ? 0 : plateau.back().bytes / plateau.front().bytes;
}

double median_cost(Plateau plateau) { return plateau[plateau.size() / 2].cost; }

// The widest stretch that is flat, and then those to either side of it.
void find_plateaus(Plateau curve, double flatness, std::vector<Plateau>& found) {
  Plateau widest;
  for (auto first = curve.begin(); first != curve.end(); ++first) {
    const Plateau stretch(
        first,
        std::ranges::upper_bound(first, curve.end(), flatness * first->cost, {}, &SizeCost::cost));
    widest = span_of(stretch) >= span_of(widest) ? stretch : widest;
  }
  if (span_of(widest) >= least_plateau_span) {
    const auto before = static_cast<std::size_t>(widest.data() - curve.data());
    find_plateaus(curve.first(before), flatness, found);
    found.push_back(widest);
    find_plateaus(curve.subspan(before + widest.size()), flatness, found);
  }
}

// The device's word only names them: each is the first cache that could hold its middle.
std::map<v1::MemoryLevel, Plateau> name_plateaus(Plateau curve, std::span<const Plateau> plateaus,
                                                 const Claims& claims, double flatness) {
  double largest = 0;
  for (const auto& [level, bytes] : claims) {
    largest = std::max(largest, static_cast<double>(bytes));
  }
  const double past_caches = largest > 0 ? 4 * largest : past_any_cache_bytes;
  std::map<v1::MemoryLevel, Plateau> named;
  const bool reaches_memory = !curve.empty() && curve.back().bytes >= past_caches;
  if (reaches_memory) {
    named[v1::MEMORY_LEVEL_MAIN] = curve.last(1);
  }
  for (std::size_t place = 0; place < plateaus.size(); ++place) {
    const Plateau plateau = plateaus[place];
    const double middle = std::sqrt(plateau.front().bytes * plateau.back().bytes);
    const auto* cache = std::ranges::find_if(cache_levels, [&](v1::MemoryLevel level) {
      return claims.contains(level) && middle <= static_cast<double>(claims.at(level));
    });
    // A cache that is claimed, and is no faster than the memory, is not there.
    if (reaches_memory && flatness * median_cost(plateau) > curve.back().cost) {
      cache = cache_levels.end();
    } else if (largest == 0) {
      if (place >= cache_levels.size() || plateaus.front().front().bytes > within_any_cache_bytes) {
        continue;
      }
      cache = &cache_levels.at(place);
    }
    Plateau& known = named[cache == cache_levels.end() ? v1::MEMORY_LEVEL_MAIN : *cache];
    known = span_of(plateau) >= span_of(known) ? plateau : known;
  }
  return named;
}

struct FoundLevel {
  double cost = 0;
  // 0 where unknown.
  std::uint64_t bytes = 0;
  std::uint64_t claimed_bytes = 0;
};

std::map<v1::MemoryLevel, FoundLevel> levels_of_kind(std::span<const MemoryProbe> probes,
                                                     bool of_latency) {
  Claims claims;
  for (const MemoryProbe& probe : probes) {
    if (probe.point.has_latency_s() == of_latency) {
      claims.insert(probe.claims.begin(), probe.claims.end());
    }
  }
  std::map<v1::MemoryLevel, FoundLevel> levels;
  std::vector<SizeCost> curve;
  for (const v1::MemoryPoint& point : memory_curve(probes)) {
    if (point.has_latency_s() != of_latency) {
      continue;
    }
    if (point.level() == v1::MEMORY_LEVEL_SHARED) {
      levels[point.level()].cost = cost_of(point);
    } else {
      curve.push_back({static_cast<double>(point.working_set_bytes()), cost_of(point)});
    }
  }
  // A larger buffer is never really faster, and noise only ever slows a point down.
  for (std::size_t i = curve.size(); i > 1; --i) {
    curve[i - 2].cost = std::min(curve[i - 2].cost, curve[i - 1].cost);
  }
  std::vector<Plateau> plateaus;
  const double flatness = of_latency ? latency_flatness : bandwidth_flatness;
  find_plateaus(curve, flatness, plateaus);
  const auto named = name_plateaus(curve, plateaus, claims, flatness);
  FoundLevel* nearer = nullptr;
  for (const v1::MemoryLevel level : all_levels) {
    if (!named.contains(level)) {
      continue;
    }
    const double cost = median_cost(named.at(level));
    if (nearer != nullptr) {
      // The last size at which half of the loads still hit. A level in between may have been
      // missed.
      const double halfway = std::clamp((nearer->cost + cost) / 2, nearer->cost, 2 * nearer->cost);
      const auto past = std::ranges::upper_bound(curve, halfway, {}, &SizeCost::cost);
      nearer->bytes = static_cast<std::uint64_t>(std::prev(past)->bytes);
    }
    nearer = &(levels[level] = {.cost = cost});
  }
  for (auto& [level, found] : levels) {
    found.claimed_bytes = claims.contains(level) ? claims.at(level) : 0;
  }
  return levels;
}

}  // namespace

std::optional<MemoryProbe> memory_probe(const v1::Result& result) {
  const v1::Work& work = result.work();
  if (work.operations() != 0 || work.working_set_bytes() == 0) {
    return std::nullopt;
  }
  MemoryProbe probe;
  probe.point.set_result_id(result.id());
  probe.point.set_working_set_bytes(work.working_set_bytes());
  probe.point.set_level(work.level() == v1::MEMORY_LEVEL_SHARED ? work.level()
                                                                : v1::MEMORY_LEVEL_UNSPECIFIED);
  if (work.dependent_loads() > 0) {
    probe.point.set_latency_s(result.timing().median_s() / work.dependent_loads());
  } else {
    probe.point.set_bytes_per_s(work.bytes() / result.timing().median_s());
  }
  for (const v1::MemoryLevel level : all_levels) {
    const auto claim = result.details().find(level_name(level) + "_bytes");
    const double bytes =
        claim == result.details().end() ? 0 : parse_number(claim->second).value_or(0);
    if (bytes >= 1 && bytes < 0x1p62) {
      probe.claims[level] = static_cast<std::uint64_t>(bytes);
    }
  }
  const double cost = cost_of(probe.point);
  return std::isnormal(cost) && cost > 0 ? std::optional(probe) : std::nullopt;
}

std::vector<v1::MemoryPoint> memory_curve(std::span<const MemoryProbe> probes) {
  std::map<std::tuple<std::uint64_t, v1::MemoryLevel, bool>, const v1::MemoryPoint*> best;
  for (const auto& [point, claims] : probes) {
    const auto*& known = best[{point.working_set_bytes(), point.level(), point.has_latency_s()}];
    known = known == nullptr || cost_of(point) < cost_of(*known) ? &point : known;
  }
  std::vector<v1::MemoryPoint> curve;
  curve.reserve(best.size());
  for (const auto& [place, point] : best) {
    curve.push_back(*point);
  }
  return curve;
}

std::vector<v1::BandwidthCeiling> find_levels(std::span<const MemoryProbe> probes) {
  const auto by_bandwidth = levels_of_kind(probes, false);
  const auto by_latency = levels_of_kind(probes, true);
  std::vector<v1::BandwidthCeiling> levels;
  for (const v1::MemoryLevel level : all_levels) {
    v1::BandwidthCeiling ceiling;
    ceiling.set_level(level);
    const auto if_known = [&](auto set, std::uint64_t bytes) {
      if (bytes > 0) {
        (ceiling.*set)(bytes);
      }
    };
    if (const auto found = by_bandwidth.find(level); found != by_bandwidth.end()) {
      ceiling.set_bytes_per_s(1 / found->second.cost);
      if_known(&v1::BandwidthCeiling::set_size_bytes, found->second.bytes);
      if_known(&v1::BandwidthCeiling::set_claimed_bytes, found->second.claimed_bytes);
    }
    if (const auto found = by_latency.find(level); found != by_latency.end()) {
      ceiling.set_latency_s(found->second.cost);
      if_known(&v1::BandwidthCeiling::set_core_size_bytes, found->second.bytes);
      if_known(&v1::BandwidthCeiling::set_claimed_core_bytes, found->second.claimed_bytes);
    }
    if (ceiling.bytes_per_s() > 0 || ceiling.has_latency_s()) {
      levels.push_back(std::move(ceiling));
    }
  }
  return levels;
}

std::string level_name(v1::MemoryLevel level) {
  if (const auto* cache = std::ranges::find(cache_levels, level); cache != cache_levels.end()) {
    return {'L', static_cast<char>('1' + (cache - cache_levels.begin()))};
  }
  return level == v1::MEMORY_LEVEL_SHARED ? "shared" : "memory";
}

}  // namespace benchd
