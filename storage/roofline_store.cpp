#include "storage/roofline_store.h"

#include <algorithm>
#include <cmath>

#include "storage/result_store.h"
#include "storage/sql.h"

namespace benchd::storage {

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
  if (!point || point->unit() != v1::COMPUTE_UNIT_VECTOR || is_doubtful) {
    return;
  }
  Row insert = query(connection, "REPLACE INTO ceiling_probes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                     {result.device().id(), result.series_key(), result.id(), result.workload(),
                      result.backend(), result.variant(), point->precision()});
  insert.bind(8, point->flops_per_byte());
  insert.bind(9, point->flops_per_s());
  insert.exec();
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
    Row row = query(connection,
                    "SELECT max(seq) FROM results WHERE device_id = ?1 AND status = ?2 AND "
                    "workload NOT IN (SELECT workload FROM ceiling_probes WHERE device_id = ?1) "
                    "GROUP BY series_key ORDER BY 1 DESC",
                    {device_id, std::int64_t{v1::RESULT_STATUS_OK}});
    while (points.size() < limit && row.executeStep()) {
      if (auto point =
              roofline_point(load_result(connection, row.getColumn(0).getInt64(), false))) {
        points.push_back(*std::move(point));
      }
    }
  });
  return points;
}

}  // namespace benchd::storage
