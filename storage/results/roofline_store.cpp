#include "storage/results/roofline_store.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "storage/db/sql.h"
#include "storage/results/series_store.h"

namespace benchd::storage {
namespace {

constexpr std::int64_t probe_lifetime_us = std::int64_t{30} * 86'400'000'000;
constexpr std::size_t jobs_that_outdate = 10;

// Run::traits & this tells the regime.
constexpr auto regime_mask = static_cast<std::int64_t>(Trait::sustained);

std::int64_t regime_traits(const DeviceOnNode& device) {
  return device.regime == v1::REGIME_SUSTAINED ? regime_mask : 0;
}

// What the undisturbed runs of a series' last ten jobs come to.
struct ProbedSeries {
  // Its workload, back end, platform and variant.
  std::string code;
  // Of the fastest, from the newest precise one on: an imprecise run may have been held back.
  std::int64_t best_seq = 0;
  std::int64_t newest_order = 0;
  // Of the newest run before those jobs; 0 if there is none.
  std::int64_t horizon = 0;
};

ProbedSeries read_probes(Connection& connection, std::int64_t series, const DeviceOnNode& device) {
  constexpr auto sets_ceilings = static_cast<std::int64_t>(Trait::sets_ceilings);
  constexpr auto imprecise =
      static_cast<std::int64_t>(Trait::noisy) | static_cast<std::int64_t>(Trait::few_samples);
  Row row = query(
      connection,
      "SELECT r.seq, place, flops_per_s, traits & ?4, ifnull(nullif(job_id, ''), r.seq) "
      "FROM runs r CROSS JOIN results USING (seq) WHERE r.series = ?1 AND "
      "traits & ?2 = ?3 ORDER BY place DESC, r.seq DESC",
      {series, sets_ceilings | regime_mask, sets_ceilings | regime_traits(device), imprecise});
  ProbedSeries probed;
  std::set<std::string> jobs;
  double best = -1;
  for (bool is_settled = false; row.executeStep();) {
    const std::int64_t order = row.getColumn(1).getInt64();
    jobs.insert(row.getColumn(4).getString());
    if (jobs.size() > jobs_that_outdate) {
      probed.horizon = order;
      break;
    }
    probed.newest_order = std::max(probed.newest_order, order);
    if (!is_settled && row.getColumn(2).getDouble() > best) {
      best = row.getColumn(2).getDouble();
      probed.best_seq = row.getColumn(0).getInt64();
    }
    is_settled = is_settled || row.getColumn(3).getInt() == 0;
  }
  return probed;
}

}  // namespace

std::optional<v1::RooflinePoint> roofline_point(const v1::Result& result) {
  const v1::Work& work = result.work();
  v1::RooflinePoint point;
  point.set_flops_per_byte(work.operations() / work.bytes());
  point.set_flops_per_s(work.operations() /
                        (work.has_seconds() ? work.seconds() : result.timing().median_s()));
  const auto is_sound = [](double figure) { return std::isnormal(figure) && figure > 0; };
  if (!is_sound(point.flops_per_byte()) || !is_sound(point.flops_per_s()) ||
      !is_sound(point.flops_per_s() / point.flops_per_byte())) {
    return std::nullopt;
  }
  point.set_unit(work.unit());
  point.set_level(work.level());
  if (!result.params().contains("cache") || result.params().at("cache") != "cold") {
    const auto traffic = static_cast<std::uint64_t>(std::clamp(work.bytes(), 0.0, 0x1p62));
    point.set_working_set_bytes(work.working_set_bytes() > 0 ? work.working_set_bytes() : traffic);
  }
  if (work.has_clock_hz()) {
    point.set_clock_hz(work.clock_hz());
  }
  point.set_result_id(result.id());
  point.set_workload(result.workload());
  point.set_backend(result.backend());
  point.set_variant(result.variant());
  point.set_precision(result.params().contains("precision") ? result.params().at("precision")
                                                            : work.precision());
  return point;
}

bool may_set_ceilings(const v1::Result& result) {
  constexpr std::array doubts{"above_peak", "timer_mismatch", "contended", "throttled"};
  const bool is_rationed =
      result.device().name() == "cpu" && result.environment().contains("cpu_quota");
  return result.work().probes_ceilings() && !is_rationed &&
         std::ranges::find_first_of(result.flags(), doubts) == result.flags().end() &&
         (roofline_point(result).has_value() || memory_probe(result).has_value());
}

v1::Roofline RooflineStore::ceilings(const DeviceOnNode& device, FindCeilings find) const {
  const std::uint64_t write_count = database_.write_count();
  std::unique_lock lock(mutex_);
  if (const auto known = known_.find(device);
      known != known_.end() && known->second.write_count == write_count) {
    return known->second.roofline;
  }
  lock.unlock();
  std::int64_t probe_seq = 0;
  database_.read([&](Connection& connection) {
    Row row =
        query(connection, "SELECT max(probe_seq) FROM series WHERE node_id = ? AND device_id = ?",
              {device.node_id, device.device_id});
    row.executeStep();
    probe_seq = row.getColumn(0).getInt64();
  });
  lock.lock();
  KnownCeilings& known = known_[device];
  if (known.probe_seq != probe_seq) {
    known = {.probe_seq = probe_seq, .roofline = find(probes(device))};
  }
  known.write_count = write_count;
  return known.roofline;
}

std::vector<Probe> RooflineStore::probes(const DeviceOnNode& device) const {
  std::vector<Probe> found;
  database_.read([&](Connection& connection) {
    Row row = query(connection,
                    "SELECT id, json_array(workload, backend, platform, variant) FROM series "
                    "WHERE node_id = ? AND device_id = ? AND probe_seq > 0",
                    {device.node_id, device.device_id});
    std::vector<ProbedSeries> all;
    std::int64_t oldest = 0;
    // Runs of slower code say nothing of what the best can still reach.
    std::map<std::string, std::int64_t> horizons;
    while (row.executeStep()) {
      ProbedSeries probed = read_probes(connection, row.getColumn(0).getInt64(), device);
      if (probed.best_seq != 0) {
        probed.code = row.getColumn(1).getString();
        oldest = std::max(oldest, probed.newest_order - probe_lifetime_us);
        horizons[probed.code] = std::max(horizons[probed.code], probed.horizon);
        all.push_back(std::move(probed));
      }
    }
    for (const ProbedSeries& probed : all) {
      const v1::Result result = load_result(connection, probed.best_seq, false);
      found.push_back(
          {.point = roofline_point(result),
           .memory = memory_probe(result),
           .is_stale = probed.newest_order < std::max(oldest, horizons.at(probed.code))});
    }
  });
  return found;
}

std::vector<v1::RooflinePoint> RooflineStore::other_points(const DeviceOnNode& device,
                                                           std::size_t limit) const {
  std::vector<v1::RooflinePoint> points;
  database_.read([&](Connection& connection) {
    Row row = query(
        connection,
        "WITH newest AS (SELECT seq, workload, flops_per_s, row_number() OVER (PARTITION BY "
        "workload, backend, variant, precision ORDER BY flops_per_s DESC) AS rank FROM series s "
        "CROSS JOIN runs ON series = s.id AND (place, seq) = (SELECT place, seq FROM runs WHERE "
        "series = s.id AND status = ?3 AND traits & ?4 = ?5 ORDER BY place DESC, seq DESC LIMIT 1) "
        "WHERE node_id = ?1 AND device_id = ?2 AND flops_per_s > 0 AND workload NOT IN (SELECT "
        "workload FROM series WHERE node_id = ?1 AND device_id = ?2 AND probe_seq > 0)) "
        "SELECT seq FROM (SELECT *, row_number() OVER (PARTITION BY workload ORDER BY rank, "
        "flops_per_s DESC) AS turn FROM newest) WHERE turn <= ?6 ORDER BY workload, flops_per_s "
        "DESC",
        {device.node_id, device.device_id, std::int64_t{v1::RESULT_STATUS_OK}, regime_mask,
         regime_traits(device), static_cast<std::int64_t>(limit)});
    while (row.executeStep()) {
      const v1::Result result = load_result(connection, row.getColumn(0).getInt64(), false);
      if (auto point = roofline_point(result)) {
        for (const auto& [name, value] : result.params()) {
          const auto file = result.input_names().find(value);
          (*point->mutable_params())[name] =
              file == result.input_names().end() ? value : file->second;
        }
        points.push_back(*std::move(point));
      }
    }
  });
  return points;
}

}  // namespace benchd::storage
