#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/text/units.h"
#include "server/analysis/acceptance/examination.h"
#include "server/analysis/health/robust.h"

namespace benchd::server {
namespace {

// Of what the hardware says that it can do. Sound GPUs reach 75% to 95% of the first two, and the
// host bounds a copy as much as the link does.
constexpr double least_share_of_bandwidth = 0.6;
constexpr double least_share_of_arithmetic = 0.7;
constexpr double least_share_of_link = 0.35;
// Of the peers' median. At its power limit one sound chip is some 10% faster than another, and a
// GPU may be far from the memory that it copies.
constexpr double least_share_of_peers = 0.9;
constexpr double least_share_of_hot_peers = 0.85;
constexpr double least_share_of_copying_peers = 0.7;
constexpr double least_share_of_cpu_peers = 0.7;

struct Limit {
  double value = 0;
  std::string source;
};

struct Speed {
  std::string name;
  Limit own;
  double share_of_peers;
  const char* remedy;
  // In place of the headline.
  bool is_bandwidth = false;

  [[nodiscard]] double rate_of(const v1::Result& result) const {
    return is_bandwidth ? value_in(result.metrics(), "bytes_per_s") : result.headline().value();
  }
};

Limit share_of(double share, double whole, const std::string& what) {
  return {share * whole, fmt::format("{:.0f}% of {}", 100 * share, what)};
}

// Empty if nothing got in its way.
std::string disturbance_of(const v1::Result& result) {
  if (has_flag(result, "contended")) {
    return "other work used the device meanwhile";
  }
  if (std::ranges::count(result.telemetry().throttle_reasons(), "cpu_quota") > 0) {
    return "a CPU quota held it back";
  }
  return result.device().name() == "cpu" && has_flag(result, "noisy")
             ? "its timing was noisy, as that of a shared CPU is"
             : "";
}

bool is_peer(const v1::Result& one, const v1::Result& other) {
  const auto setting = [](const v1::Result& result) {
    return std::tuple(result.device().model(), result.backend(), result.platform(),
                      result.variant(), result.variant_revision(), result.regime(),
                      value_in(result.params(), "threads"), value_in(result.params(), "isa"));
  };
  return other.has_headline() && other.problem_key() == one.problem_key() &&
         other.device().id() != one.device().id() && setting(one) == setting(other) &&
         disturbance_of(other).empty();
}

Limit limit_from_peers(const v1::NodeAcceptance& acceptance, const v1::Result& result,
                       const Speed& speed, double share, const FindPeers& find_peers) {
  std::set<std::string> devices;
  std::vector<double> rates;
  const auto take = [&](const auto& results) {
    for (const v1::Result& other : results) {
      if (is_peer(result, other) && devices.insert(other.device().id()).second) {
        rates.push_back(speed.rate_of(other));
      }
    }
  };
  take(acceptance.results());
  take(find_peers(result));
  if (rates.empty()) {
    return {};
  }
  return share_of(share, median_level(rates),
                  rates.size() == 1 ? "the other of its model"
                                    : fmt::format("the {} others of its model", rates.size()));
}

Limit arithmetic_limit(const v1::DeviceSpec& spec, const v1::Result* result) {
  const double peak = value_in(spec.peak_flops_per_s(), "fp32");
  const double clock_hz = result != nullptr ? result->telemetry().clock_hz() : 0;
  // A card with a low power limit runs far under its highest clock.
  if (clock_hz <= 0 || spec.clock_hz() <= 0) {
    return share_of(least_share_of_arithmetic / 2, peak, "its units at their highest clock");
  }
  return share_of(least_share_of_arithmetic, peak * std::min(1.0, clock_hz / spec.clock_hz()),
                  "its units at " + format_rate(clock_hz, "Hz"));
}

Limit link_limit(const v1::Result& result) {
  // In one direction, less the encoding.
  constexpr std::array lane_bytes_per_s{0.0, 0.25e9, 0.5e9, 0.985e9, 1.97e9, 3.94e9, 7.56e9};
  const double generation =
      parse_number(value_in(result.environment(), "pcie_generation")).value_or(0);
  const double width = parse_number(value_in(result.environment(), "pcie_width")).value_or(0);
  const auto known = static_cast<std::size_t>(std::clamp<double>(generation, 0, 6));
  return share_of(least_share_of_link, width * lane_bytes_per_s.at(known),
                  fmt::format("PCIe {} x{}", generation, width));
}

class Speeds {
 public:
  Speeds(v1::NodeAcceptance& acceptance, const Candidate& candidate, const FindPeers& find_peers)
      : acceptance_(acceptance), candidate_(candidate), find_peers_(find_peers) {}

  void examine(const v1::Result* result, const Speed& speed) {
    examined_.insert(result);
    Examination check(acceptance_, speed.name, &candidate_.device);
    if (!check.has_valid(result)) {
      return;
    }
    const double rate = speed.rate_of(*result);
    const std::string unit = speed.is_bandwidth ? "B/s" : result->headline().unit();
    const std::string seen = format_rate(rate, unit);
    const double share = candidate_.is_gpu() ? speed.share_of_peers : least_share_of_cpu_peers;
    const bool is_rate = result->headline().direction() != v1::DIRECTION_LOWER_IS_BETTER;
    const Limit limit = std::ranges::max(
        {speed.own,
         is_rate ? limit_from_peers(acceptance_, *result, speed, share, find_peers_) : Limit{},
         Limit{result->minimum(), "the suite's minimum"}},
        {}, &Limit::value);
    if (limit.value <= 0 || !result->has_headline()) {
      check.leave_untested(seen + ", but it states no peak and has no peer to be held to");
      return;
    }
    check.hold_to(rate, limit.value, unit, limit.source);
    const std::string finding =
        fmt::format("{}; the limit is {}, {}", seen, format_rate(limit.value, unit), limit.source);
    if (rate >= limit.value) {
      check.pass(finding);
    } else if (const std::string why = disturbance_of(*result); !why.empty()) {
      check.leave_untested(fmt::format("{}; but {}", finding, why));
    } else {
      check.fail(finding, speed.remedy);
    }
  }

  // Those of the entries that the submitter added.
  void examine_the_rest() {
    for (const v1::Result* result : candidate_.results) {
      if (!examined_.contains(result) && result != candidate_.result_of("burn") &&
          result != candidate_.result_of("memtest")) {
        examine(result, {result->suite_entry(),
                         {},
                         least_share_of_peers,
                         "compare its circumstances with a sound node's, in 'benchctl show'"});
      }
    }
  }

 private:
  v1::NodeAcceptance& acceptance_;
  const Candidate& candidate_;
  const FindPeers& find_peers_;
  std::set<const v1::Result*> examined_;
};

}  // namespace

void examine_speeds(v1::NodeAcceptance& acceptance, const Candidate& candidate,
                    const FindPeers& find_peers) {
  Speeds speeds(acceptance, candidate, find_peers);
  const v1::DeviceSpec& spec = candidate.device.spec();
  speeds.examine(
      candidate.result_of("mixbench-memory"),
      {"memory bandwidth",
       share_of(least_share_of_bandwidth, spec.peak_bytes_per_s(), "its bus at its clock"),
       least_share_of_peers,
       candidate.is_gpu() ? "its memory runs slowly: look for a locked memory clock or hot memory"
                          : "a channel may be empty or a module slow: compare the modules and the "
                            "BIOS settings with a sound node's",
       /*is_bandwidth=*/true});
  const v1::Result* arithmetic = candidate.result_of("mixbench-compute");
  const char* held_back = "it is held back: check its power limit, its clocks and its cooling";
  speeds.examine(arithmetic, {"fp32 speed", arithmetic_limit(spec, arithmetic),
                              least_share_of_peers, held_back});
  if (const v1::Result* burn = candidate.result_of("burn");
      burn != nullptr && burn->has_headline() && candidate.is_gpu()) {
    speeds.examine(burn, {"speed at full power", {}, least_share_of_hot_peers, held_back});
  }
  if (candidate.is_gpu() && candidate.result_of("transfer") == nullptr) {
    speeds.examine(nullptr, {.name = "copies"});
  }
  for (const v1::Result* result : candidate.results) {
    if (result->suite_entry() == "transfer") {
      speeds.examine(result, {"copies " + value_in(result->params(), "operation"),
                              link_limit(*result), least_share_of_copying_peers,
                              "check the slot, any riser or switch, and the IOMMU's settings"});
    }
  }
  speeds.examine_the_rest();
}

}  // namespace benchd::server
