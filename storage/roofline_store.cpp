#include "storage/roofline_store.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "storage/result_search.h"
#include "storage/result_store.h"
#include "storage/sql.h"

namespace benchd::storage {

std::optional<v1::RooflinePoint> roofline_figures(const v1::Work& work, const v1::Timing& timing) {
  v1::RooflinePoint point;
  point.set_flops_per_byte(work.operations() / work.bytes());
  point.set_flops_per_s(work.operations() / timing.median_s());
  const auto is_sound = [](double figure) { return std::isnormal(figure) && figure > 0; };
  if (!is_sound(point.flops_per_byte()) || !is_sound(point.flops_per_s()) ||
      !is_sound(point.flops_per_s() / point.flops_per_byte())) {
    return std::nullopt;
  }
  point.set_unit(work.unit());
  return point;
}

std::optional<v1::RooflinePoint> roofline_point(const v1::Result& result) {
  std::optional<v1::RooflinePoint> point = roofline_figures(result.work(), result.timing());
  if (point) {
    point->set_result_id(result.id());
    point->set_workload(result.workload());
    point->set_backend(result.backend());
    point->set_variant(result.variant());
    point->set_precision(result.params().contains("precision") ? result.params().at("precision")
                                                               : "");
  }
  return point;
}

void index_ceiling_probe(Connection& connection, const v1::Result& result) {
  const bool is_doubtful = std::ranges::any_of(result.flags(), [](const std::string& flag) {
    return flag == "above_peak" || flag == "timer_mismatch";
  });
  const auto point = result.work().probes_ceilings() ? roofline_point(result) : std::nullopt;
  if (!point || point->unit() != v1::COMPUTE_UNIT_VECTOR || is_doubtful) {
    return;
  }
  execute(connection, "REPLACE INTO ceiling_probes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          {node_identity(result), result.device().id(), result.series_key(), result.id(),
           result.workload(), result.backend(), result.variant(), point->precision(),
           point->flops_per_byte(), point->flops_per_s()});
  execute(connection, "REPLACE INTO newest_probes VALUES (?, ?, ?)",
          {node_identity(result), result.device().id(), result.id()});
}

v1::Roofline RooflineStore::ceilings(const DeviceOnNode& device, FindCeilings find) const {
  const std::uint64_t write_count = database_.write_count();
  std::unique_lock lock(mutex_);
  if (const auto known = known_.find(device);
      known != known_.end() && known->second.write_count == write_count) {
    return known->second.roofline;
  }
  lock.unlock();
  std::string newest_probe;
  database_.read([&](Connection& connection) {
    Row row =
        query(connection, "SELECT result_id FROM newest_probes WHERE node_id = ? AND device_id = ?",
              {device.node_id, device.device_id});
    if (row.executeStep()) {
      newest_probe = row.getColumn(0).getString();
    }
  });
  lock.lock();
  auto known = known_.find(device);
  if (known == known_.end() || known->second.newest_probe != newest_probe) {
    known = known_
                .insert_or_assign(device, KnownCeilings{.newest_probe = newest_probe,
                                                        .roofline = find(probes(device))})
                .first;
  }
  known->second.write_count = write_count;
  return known->second.roofline;
}

std::vector<v1::RooflinePoint> RooflineStore::probes(const DeviceOnNode& device) const {
  std::vector<v1::RooflinePoint> points;
  database_.read([&](Connection& connection) {
    Row row = query(connection,
                    "SELECT result_id, workload, backend, variant, precision, flops_per_byte, "
                    "flops_per_s FROM ceiling_probes WHERE node_id = ? AND device_id = ?",
                    {device.node_id, device.device_id});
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

std::vector<v1::RooflinePoint> RooflineStore::other_points(const DeviceOnNode& device,
                                                           std::size_t limit) const {
  std::vector<v1::RooflinePoint> points;
  database_.read([&](Connection& connection) {
    v1::ResultFilter valid;
    valid.set_status(v1::RESULT_STATUS_OK);
    const ResultSearch search(connection, valid, literal_spelling);
    Row row =
        query(connection,
              "SELECT id FROM series WHERE node_id = ?1 AND device_id = ?2 AND workload NOT IN "
              "(SELECT workload FROM ceiling_probes WHERE node_id = ?1 AND device_id = ?2)",
              {device.node_id, device.device_id});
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
