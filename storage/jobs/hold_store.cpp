#include "storage/jobs/hold_store.h"

#include "storage/db/sql.h"

namespace benchd::storage {

std::vector<Hold> HoldStore::all() const {
  std::vector<Hold> holds;
  database_.read([&](Connection& connection) {
    Row row =
        query(connection, "SELECT name, created_by, created_at_us FROM holds ORDER BY seq", {});
    while (row.executeStep()) {
      holds.push_back({.name = row.getColumn(0).getString(),
                       .created_by = row.getColumn(1).getString(),
                       .created_at_us = row.getColumn(2).getInt64()});
    }
  });
  return holds;
}

void HoldStore::add(const Hold& hold) {
  database_.write([&](Connection& connection) {
    execute(connection,
            "INSERT OR IGNORE INTO holds (name, created_by, created_at_us) VALUES (?, ?, ?)",
            {hold.name, hold.created_by, hold.created_at_us});
  });
}

void HoldStore::remove(const std::string& name) {
  database_.write([&](Connection& connection) {
    execute(connection, "DELETE FROM holds WHERE name = ?", {name});
  });
}

}  // namespace benchd::storage
