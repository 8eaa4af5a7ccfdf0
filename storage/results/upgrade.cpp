#include "storage/results/upgrade.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <vector>

#include "benchd/v1/fleet.pb.h"
#include "common/error.h"
#include "storage/files/digest.h"
#include "storage/results/known_nodes.h"
#include "storage/results/result_index.h"

namespace benchd::storage {
namespace {

// Drivers before R465 leave the maker out of the name.
bool is_nvidias(const std::string& model) {
  constexpr std::array names{"NVIDIA", "Tesla", "Quadro", "GeForce", "TITAN", "GRID", "A100"};
  return std::ranges::any_of(names,
                             [&](const char* name) { return boost::istarts_with(model, name); });
}

// Its messages are all that it recorded.
v1::FailureCause cause_in_words(const std::string& error) {
  const auto says = [&](const char* sign) { return error.find(sign) != std::string::npos; };
  if (says("of memory") || says("bad_alloc") || says("annot allocate")) {
    return v1::FAILURE_CAUSE_OUT_OF_MEMORY;
  }
  return says("by signal 15 ") ? v1::FAILURE_CAUSE_STOPPED : v1::FAILURE_CAUSE_DEVICE;
}

// It let any probe set a ceiling, even one on a single thread or with a small buffer.
bool had_whole_device(Connection& connection, const v1::Result& result) {
  const auto& params = result.params();
  if (params.contains("buffer-size") && result.work().bytes() < 0x1p27) {
    return false;
  }
  if (!params.contains("threads") || !params.contains("isa")) {
    return true;
  }
  v1::Device device;
  if (Row row = query(connection, "SELECT record FROM seen_devices WHERE device_id = ?",
                      {result.device().id()});
      row.executeStep()) {
    merge_column(row, 0, device);
  }
  return params.at("threads") == std::to_string(device.spec().compute_units()) &&
         boost::iequals(params.at("isa"), device.spec().architecture());
}

// Calls `change` with the message in `column` of each chosen row, and stores what that alters.
template <typename Record, typename Change>
void rewrite(Connection& connection, const std::string& table, const std::string& column,
             const std::string& chosen, const Change& change) {
  Row row = query(connection,
                  fmt::format("SELECT rowid, {} FROM {} WHERE {}", column, table, chosen), {});
  while (row.executeStep()) {
    Record record;
    merge_column(row, 1, record);
    const std::size_t size = record.ByteSizeLong();
    change(record);
    // A new id is shorter than a UUID.
    if (record.ByteSizeLong() != size) {
      execute(connection, fmt::format("UPDATE {} SET {} = ? WHERE rowid = ?", table, column),
              {&record, row.getColumn(0).getInt64()});
    }
  }
}

void upgrade_jobs_and_devices(Connection& connection) {
  const auto upgrade_one = [](auto& record) { upgrade(record); };
  rewrite<v1::Job>(connection, "jobs", "record", "1", upgrade_one);
  rewrite<v1::Job>(connection, "job_events", "state", "state IS NOT NULL", upgrade_one);
  rewrite<v1::Job>(connection, "log", "record", "kind = 'job'", upgrade_one);
  rewrite<v1::ListDevicesResponse>(connection, "fleet_nodes", "devices", "1", [&](auto& listed) {
    std::ranges::for_each(*listed.mutable_devices(), upgrade_one);
  });
  rewrite<v1::Device>(connection, "seen_devices", "record", "1", [&](v1::Device& device) {
    const std::string uuid = device.id();
    upgrade(device);
    execute(connection, "UPDATE seen_devices SET device_id = ? WHERE node_id = ? AND device_id = ?",
            {device.id(), device.node_id(), uuid});
  });
}

void upgrade_logged_result(Connection& connection, std::int64_t seq) {
  v1::Result result = load_result(connection, seq, false);
  const std::string series_key = result.series_key();
  upgrade(connection, result);
  if (result.series_key() != series_key) {
    execute(connection, "UPDATE baselines SET series_key = ? WHERE series_key = ? AND node_id = ?",
            {result.series_key(), series_key, result.node_id()});
  }
  // An imported result comes without its job, and in any order.
  const bool has_job =
      query(connection, "SELECT 1 FROM jobs WHERE id = ?", {result.job_id()}).executeStep();
  place_among_its_node(connection, result, has_job ? Arrival::in_order : Arrival::any_order);
  execute(connection, "UPDATE log SET record = ? WHERE seq = ?", {&result, seq});
  index_result(connection, seq, result);
}

// One that was copied from left its jobs here. If it was reinstalled, its name is still listed.
void mark_removed_nodes(Connection& connection) {
  const KnownNodes nodes = known_nodes(connection);
  for (const auto& [id, node] : nodes) {
    if (!nodes.at(node.machine).is_listed) {
      execute(connection,
              "UPDATE known_nodes SET is_removed = id IN (SELECT node_id FROM jobs) WHERE id = ?",
              {id});
    }
  }
}

}  // namespace

std::string fleet_wide_id(const std::string& uuid, const std::string& model,
                          const std::string& node_id) {
  const bool is_uuid = uuid.size() == 36 && std::ranges::count(uuid, '-') == 4;
  return !is_uuid || is_nvidias(model) ? uuid : sha256(node_id + "\n" + uuid).substr(0, 32);
}

std::string fleet_wide_series_key(const std::string& series_key, const std::string& node_id) {
  return series_key.empty() ? "" : sha256(node_id + "\n" + series_key).substr(0, 16);
}

void upgrade(v1::Device& device) {
  device.set_id(fleet_wide_id(device.id(), device.model(), device.node_id()));
  device.set_parent_id(fleet_wide_id(device.parent_id(), device.model(), device.node_id()));
}

void upgrade(v1::Job& job) {
  if (job.has_device()) {
    v1::DeviceRef& device = *job.mutable_device();
    device.set_id(fleet_wide_id(device.id(), device.model(), job.node_id()));
  }
}

void upgrade(Connection& connection, v1::Result& result) {
  const v1::DeviceRef& device = result.device();
  if (const std::string id = fleet_wide_id(device.id(), device.model(), result.node_id());
      id != device.id()) {
    result.mutable_device()->set_id(id);
    result.set_series_key(fleet_wide_series_key(result.series_key(), result.node_id()));
  }
  // Workers note a file's name among the details, which was all that was kept of it.
  for (const auto& [name, value] : result.params()) {
    if (is_sha256(value) && result.details().contains(name)) {
      result.mutable_input_names()->insert({value, result.details().at(name)});
    }
  }
  if (result.regime() != v1::REGIME_UNSPECIFIED) {
    return;
  }
  result.set_regime(result.params().contains("duration") ? v1::REGIME_SUSTAINED : v1::REGIME_BURST);
  if (result.status() == v1::RESULT_STATUS_FAILED &&
      result.failure_cause() == v1::FAILURE_CAUSE_UNSPECIFIED &&
      std::ranges::count(result.flags(), "imported") == 0) {
    result.set_failure_cause(cause_in_words(result.error()));
  }
  if (result.work().probes_ceilings() && !had_whole_device(connection, result)) {
    result.mutable_work()->set_probes_ceilings(false);
  }
}

void finish_migration(Connection& connection) {
  upgrade_jobs_and_devices(connection);
  std::vector<std::int64_t> seqs;
  for (Row row = query(connection, "SELECT seq FROM results WHERE series IS NULL ORDER BY seq", {});
       row.executeStep();) {
    seqs.push_back(row.getColumn(0).getInt64());
  }
  for (const std::int64_t seq : seqs) {
    upgrade_logged_result(connection, seq);
  }
  if (!seqs.empty()) {
    mark_removed_nodes(connection);
  }
}

}  // namespace benchd::storage
