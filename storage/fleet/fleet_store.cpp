#include "storage/fleet/fleet_store.h"

#include <algorithm>

#include "storage/db/sql.h"
#include "storage/results/known_nodes.h"

namespace benchd::storage {
namespace {

FleetStore::Labels labels_of_node(Connection& connection, const std::string& node_id) {
  FleetStore::Labels labels;
  Row row = query(connection, "SELECT name, value FROM node_labels WHERE node_id = ?", {node_id});
  while (row.executeStep()) {
    labels[row.getColumn(0).getString()] = row.getColumn(1).getString();
  }
  return labels;
}

void add_missing_devices(Connection& connection, v1::FleetNode& node) {
  Row row = query(connection,
                  "SELECT record, missing_since_s FROM seen_devices "
                  "WHERE node_id = ? AND missing_since_s > 0 + strftime('%s', 'now', '-30 days')",
                  {node.id()});
  while (row.executeStep()) {
    v1::MissingDevice& missing = *node.add_missing_devices();
    merge_column(row, 0, *missing.mutable_device());
    missing.mutable_since()->set_seconds(row.getColumn(1).getInt64());
  }
}

// By node id.
std::map<std::string, std::uint32_t> count_jobs(Connection& connection, v1::JobState state) {
  std::map<std::string, std::uint32_t> counts;
  Row row = query(connection, "SELECT node_id, count(*) FROM jobs WHERE state = ? GROUP BY node_id",
                  {std::int64_t{state}});
  while (row.executeStep()) {
    counts[row.getColumn(0).getString()] = row.getColumn(1).getUInt();
  }
  return counts;
}

// As its results show them. Of two devices that had one name, the later is taken.
void add_measured_devices(Connection& connection, const std::string& node_id, v1::FleetNode& node) {
  Row row = query(connection,
                  "SELECT device_id, device_name, device_model, max(newest_seq) FROM series "
                  "WHERE node_id = ? GROUP BY device_name",
                  {node_id});
  while (row.executeStep()) {
    const v1::Result newest = load_result(connection, row.getColumn(3).getInt64(), false);
    if (newest.started_at().seconds() > node.last_contact().seconds()) {
      *node.mutable_last_contact() = newest.started_at();
      const auto version = newest.environment().find("benchd_version");
      node.set_version(version == newest.environment().end() ? "" : version->second);
    }
    const std::string name = row.getColumn(1).getString();
    if (std::ranges::count(node.devices(), name, &v1::Device::name) == 0) {
      v1::Device& device = *node.add_devices();
      device.set_id(row.getColumn(0).getString());
      device.set_name(name);
      device.set_model(row.getColumn(2).getString());
      device.set_kind(name == "cpu" ? v1::DEVICE_KIND_CPU : v1::DEVICE_KIND_GPU);
      device.set_node(node.name());
      device.set_node_id(node_id);
    }
  }
}

}  // namespace

std::vector<StoredNode> FleetStore::nodes() const {
  std::vector<StoredNode> found;
  database_.read([&](Connection& connection) {
    Row row = query(connection,
                    "SELECT token, endpoint, record, devices, workloads, copied_at_s "
                    "FROM fleet_nodes LEFT JOIN copy_progress ON node_id = id",
                    {});
    while (row.executeStep()) {
      StoredNode& stored = found.emplace_back();
      stored.token = row.getColumn(0).getString();
      merge_column(row, 1, stored.endpoint);
      merge_column(row, 2, stored.node);
      merge_column(row, 3, stored.devices);
      merge_column(row, 4, stored.workloads);
      if (const std::int64_t copied_at_s = row.getColumn(5).getInt64();
          copied_at_s > stored.node.last_contact().seconds()) {
        stored.node.mutable_last_contact()->set_seconds(copied_at_s);
      }
    }
  });
  return found;
}

void FleetStore::save(const StoredNode& stored) {
  database_.write([&](Connection& connection) {
    execute(connection,
            "INSERT INTO fleet_nodes (id, token, endpoint, record, devices, workloads) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (id) DO UPDATE "
            "SET token = ?2, endpoint = ?3, record = ?4, devices = ?5, workloads = ?6",
            {stored.node.id(), stored.token, &stored.endpoint, &stored.node, &stored.devices,
             &stored.workloads});
    name_node(connection, stored.node.id(), stored.node.name());
  });
}

void FleetStore::remove(const std::string& node_id) {
  database_.write([&](Connection& connection) {
    execute(connection, "DELETE FROM fleet_nodes WHERE id = ?", {node_id});
    execute(connection, "DELETE FROM node_labels WHERE node_id = ?", {node_id});
    execute(connection, "DELETE FROM seen_devices WHERE node_id = ?", {node_id});
  });
}

void FleetStore::retire(const std::string& node_id) {
  database_.write([&](Connection& connection) {
    for (const auto& [id, node] : known_nodes(connection)) {
      if (node.machine == node_id) {
        execute(connection, "UPDATE known_nodes SET is_removed = 1 WHERE id = ?", {id});
      }
    }
  });
}

std::vector<v1::FleetNode> FleetStore::pushed_nodes() const {
  std::map<std::string, v1::FleetNode> by_name;
  database_.read([&](Connection& connection) {
    const KnownNodes nodes = known_nodes(connection);
    for (const auto& [id, known] : nodes) {
      if (!nodes.at(known.machine).is_listed && !known.is_foreign && !known.is_removed) {
        v1::FleetNode& node = by_name[known.name];
        node.set_id(known.machine);
        node.set_name(known.name);
        node.set_state(v1::NODE_STATE_PUSHED);
        add_measured_devices(connection, id, node);
      }
    }
  });
  std::vector<v1::FleetNode> found;
  for (auto& [name, node] : by_name) {
    if (!node.devices().empty()) {
      found.push_back(std::move(node));
    }
  }
  return found;
}

FleetStore::Labels FleetStore::labels(const std::string& node_id) const {
  Labels labels;
  database_.read([&](Connection& connection) { labels = labels_of_node(connection, node_id); });
  return labels;
}

void FleetStore::set_labels(const std::string& node_id, const Labels& labels) {
  database_.write([&](Connection& connection) {
    execute(connection, "DELETE FROM node_labels WHERE node_id = ?", {node_id});
    for (const auto& [name, value] : labels) {
      execute(connection, "INSERT INTO node_labels (node_id, name, value) VALUES (?, ?, ?)",
              {node_id, name, value});
    }
  });
}

void FleetStore::note_name(const std::string& node_id, const std::string& name) {
  database_.write([&](Connection& connection) { name_node(connection, node_id, name); });
}

void FleetStore::note_devices(const std::string& node_id, const std::vector<v1::Device>& devices) {
  database_.write([&](Connection& connection) {
    execute(connection,
            "UPDATE seen_devices SET missing_since_s = strftime('%s') "
            "WHERE node_id = ? AND missing_since_s IS NULL",
            {node_id});
    for (const v1::Device& device : devices) {
      execute(connection, "REPLACE INTO seen_devices (node_id, device_id, record) VALUES (?, ?, ?)",
              {node_id, device.id(), &device});
    }
  });
}

void FleetStore::complete(v1::ListNodesResponse& listed) const {
  database_.read([&](Connection& connection) {
    auto queued = count_jobs(connection, v1::JOB_STATE_QUEUED);
    auto running = count_jobs(connection, v1::JOB_STATE_RUNNING);
    for (v1::FleetNode& node : *listed.mutable_nodes()) {
      const Labels labels = labels_of_node(connection, node.id());
      node.mutable_labels()->insert(labels.begin(), labels.end());
      add_missing_devices(connection, node);
      node.set_queued_jobs(queued[node.id()]);
      node.set_running_jobs(running[node.id()]);
    }
  });
}

}  // namespace benchd::storage
