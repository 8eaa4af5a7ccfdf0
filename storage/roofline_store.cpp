#include "storage/roofline_store.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "storage/result_search.h"
#include "storage/result_store.h"
#include "storage/sql.h"

namespace benchd::storage {
namespace {

// Whether it is from one of a hub's nodes, about a device that only other nodes have.
bool is_about_foreign_device(Connection& connection, const v1::Result& result) {
  return query(connection,
               "SELECT 1 FROM seen_devices WHERE device_id = ?1 AND missing_since_s IS NULL "
               "AND ?2 IN (SELECT id FROM fleet_nodes) "
               "GROUP BY device_id HAVING sum(node_id = ?2) = 0",
               {result.device().id(), result.node_id()})
      .executeStep();
}

}  // namespace

std::optional<v1::RooflinePoint> roofline_point(const v1::Result& result) {
  v1::RooflinePoint point;
  point.set_flops_per_byte(result.work().operations() / result.work().bytes());
  point.set_flops_per_s(result.work().operations() / result.timing().median_s());
  const auto is_sound = [](double figure) { return std::isnormal(figure) && figure > 0; };
  if (!is_sound(point.flops_per_byte()) || !is_sound(point.flops_per_s()) ||
      !is_sound(point.flops_per_s() / point.flops_per_byte())) {
    return std::nullopt;
  }
  point.set_result_id(result.id());
  point.set_workload(result.workload());
  point.set_backend(result.backend());
  point.set_variant(result.variant());
  point.set_precision(result.params().contains("precision") ? result.params().at("precision") : "");
  point.set_unit(result.work().unit());
  return point;
}

void index_ceiling_probe(Connection& connection, const v1::Result& result) {
  const bool is_doubtful = std::ranges::any_of(result.flags(), [](const std::string& flag) {
    return flag == "above_peak" || flag == "timer_mismatch";
  });
  const auto point = result.work().probes_ceilings() ? roofline_point(result) : std::nullopt;
  if (!point || point->unit() != v1::COMPUTE_UNIT_VECTOR || is_doubtful ||
      is_about_foreign_device(connection, result)) {
    return;
  }
  execute(
      connection, "REPLACE INTO ceiling_probes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {result.device().id(), result.series_key(), result.id(), result.workload(), result.backend(),
       result.variant(), point->precision(), point->flops_per_byte(), point->flops_per_s()});
  execute(connection, "REPLACE INTO newest_probes VALUES (?, ?)",
          {result.device().id(), result.id()});
}

v1::Roofline RooflineStore::ceilings(const std::string& device_id, FindCeilings find) const {
  std::string newest_probe;
  database_.read([&](Connection& connection) {
    Row row =
        query(connection, "SELECT result_id FROM newest_probes WHERE device_id = ?", {device_id});
    if (row.executeStep()) {
      newest_probe = row.getColumn(0).getString();
    }
  });
  const std::scoped_lock lock(mutex_);
  auto known = known_.find(device_id);
  if (known == known_.end() || known->second.newest_probe != newest_probe) {
    known = known_
                .insert_or_assign(device_id, KnownCeilings{.newest_probe = newest_probe,
                                                           .roofline = find(probes(device_id))})
                .first;
  }
  return known->second.roofline;
}

std::vector<v1::RooflinePoint> RooflineStore::probes(const std::string& device_id) const {
  std::vector<v1::RooflinePoint> points;
  database_.read([&](Connection& connection) {
    Row row = query(connection,
                    "SELECT result_id, workload, backend, variant, precision, flops_per_byte, "
                    "flops_per_s FROM ceiling_probes WHERE device_id = ?",
                    {device_id});
    while (row.executeStep()) {
      v1::RooflinePoint& point = points.emplace_back();
      point.set_result_id(row.getColumn(0).getString());
      point.set_workload(row.getColumn(1).getString());
      point.set_backend(row.getColumn(2).getString());
      point.set_variant(row.getColumn(3).getString());
      point.set_precision(row.getColumn(4).getString());
      point.set_flops_per_byte(row.getColumn(5).getDouble());
      point.set_flops_per_s(row.getColumn(6).getDouble());
      point.set_unit(v1::COMPUTE_UNIT_VECTOR);
    }
  });
  return points;
}

std::vector<v1::RooflinePoint> RooflineStore::other_points(const std::string& device_id,
                                                           std::size_t limit) const {
  std::vector<v1::RooflinePoint> points;
  database_.read([&](Connection& connection) {
    v1::ResultFilter valid;
    valid.set_status(v1::RESULT_STATUS_OK);
    const ResultSearch search(connection, valid, literal_spelling);
    Row row = query(connection,
                    "SELECT id FROM series WHERE device_id = ?1 AND "
                    "workload NOT IN (SELECT workload FROM ceiling_probes WHERE device_id = ?1)",
                    {device_id});
    std::set<std::int64_t, std::greater<>> newest;
    while (row.executeStep()) {
      search.walk_history(row.getColumn(0).getInt64(), {}, [&](const Run& run) {
        newest.insert(run.seq);
        return false;
      });
    }
    for (auto seq = newest.begin(); seq != newest.end() && points.size() < limit; ++seq) {
      if (auto point = roofline_point(load_result(connection, *seq, false))) {
        points.push_back(*std::move(point));
      }
    }
  });
  return points;
}

}  // namespace benchd::storage
