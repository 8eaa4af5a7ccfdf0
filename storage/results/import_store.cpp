#include "storage/results/import_store.h"

#include "storage/db/sql.h"
#include "storage/results/record_store.h"
#include "storage/results/result_store.h"

namespace benchd::storage {

std::uint32_t ImportStore::add_new(std::vector<v1::Result> results, Arrival arrival,
                                   std::uint32_t* once_deleted) {
  std::uint32_t added = 0;
  database_.write([&](Connection& connection) {
    for (v1::Result& result : results) {
      const std::optional<std::string> deletion = deletion_of(connection, result.id());
      if (deletion && once_deleted != nullptr) {
        ++*once_deleted;
      }
      // What a node pushes stays deleted. A file comes only because somebody chose to import it.
      if (deletion && arrival == Arrival::any_order) {
        forget_deletion_of(connection, result.id());
        result.set_overrides_deletion(*deletion);
      }
      if (!is_logged(connection, result.id())) {
        append_result(connection, std::move(result), arrival);
        ++added;
      }
    }
  });
  return added;
}

std::vector<std::string> ImportStore::names_of_node(const std::string& node_id) const {
  return texts("SELECT name FROM node_names WHERE node_id = ?", node_id);
}

std::vector<std::string> ImportStore::nodes_with_device(const std::string& device_id) const {
  return texts("SELECT DISTINCT node_id FROM series WHERE device_id = ?", device_id);
}

std::vector<std::string> ImportStore::nodes_with_job(const std::string& job_id) const {
  return texts("SELECT node_id FROM jobs WHERE id = ?", job_id);
}

std::vector<std::string> ImportStore::texts(const std::string& select,
                                            const std::string& key) const {
  std::vector<std::string> found;
  database_.read([&](Connection& connection) {
    Row row = query(connection, select, {key});
    while (row.executeStep()) {
      found.push_back(row.getColumn(0).getString());
    }
  });
  return found;
}

}  // namespace benchd::storage
