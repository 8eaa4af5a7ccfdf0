#include "storage/results/known_nodes.h"

#include <algorithm>
#include <vector>

#include "storage/db/sql.h"
#include "storage/results/roofline_store.h"

namespace benchd::storage {

KnownNodes known_nodes(Connection& connection) {
  KnownNodes nodes;
  std::map<std::string, std::vector<std::string>> listed_by_name;
  for (Row row = query(connection,
                       "SELECT id, name, id IN (SELECT id FROM fleet_nodes UNION SELECT id FROM "
                       "this_node), is_foreign, is_removed FROM known_nodes",
                       {});
       row.executeStep();) {
    const std::string id = row.getColumn(0).getString();
    const KnownNode& node = nodes[id] = {.name = row.getColumn(1).getString(),
                                         .machine = id,
                                         .is_listed = row.getColumn(2).getInt() != 0,
                                         .is_foreign = row.getColumn(3).getInt() != 0,
                                         .is_removed = row.getColumn(4).getInt() != 0};
    if (node.is_listed) {
      listed_by_name[node.name].push_back(id);
    }
  }
  // A machine has a new id after each reinstall, and one more for `benchctl run`, but one name.
  std::map<std::string, std::string> first_by_name;
  for (auto& [id, node] : nodes) {
    if (!node.is_listed && !node.is_foreign && !node.is_removed) {
      const std::vector<std::string>& listed = listed_by_name[node.name];
      node.machine =
          listed.size() == 1 ? listed.front() : first_by_name.emplace(node.name, id).first->second;
    }
  }
  return nodes;
}

void name_node(Connection& connection, const std::string& node_id, const std::string& name) {
  execute(connection, "INSERT OR IGNORE INTO node_names (name, node_id) VALUES (?, ?)",
          {name, node_id});
  execute(connection,
          "INSERT INTO known_nodes (id, name) VALUES (?1, ?2) "
          "ON CONFLICT (id) DO UPDATE SET name = ?2, is_removed = 0",
          {node_id, name});
}

void place_among_its_node(Connection& connection, v1::Result& result, Arrival arrival) {
  // Far beyond the year 9999, and far from overflowing.
  constexpr std::int64_t last_order = std::int64_t{1} << 60;
  const std::int64_t claimed = std::clamp<std::int64_t>(
      result.order() != 0 ? result.order() : microseconds(result.started_at()), 1, last_order);
  const bool is_in_order = arrival == Arrival::in_order;
  execute(connection, "INSERT OR IGNORE INTO node_names (name, node_id) VALUES (?, ?)",
          {result.node(), node_identity(result)});
  Row row = query(
      connection,
      "INSERT INTO known_nodes (id, name, last_order, is_foreign) VALUES (?1, ?2, ?3, ?4) "
      "ON CONFLICT (id) DO UPDATE SET name = iif(id IN (SELECT id FROM fleet_nodes), name, ?2), "
      "last_order = iif(?3 = 0, last_order, max(last_order + 1, ?3)), is_foreign = ?4, "
      "is_removed = 0 RETURNING last_order",
      {node_identity(result), result.node(), is_in_order ? claimed : 0,
       std::int64_t{std::ranges::count(result.flags(), "imported") > 0 ? 1 : 0}});
  row.executeStep();
  result.set_order(is_in_order ? row.getColumn(0).getInt64() : claimed);
}

}  // namespace benchd::storage
