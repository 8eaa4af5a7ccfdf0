#include "storage/admin/memo_store.h"

#include "storage/db/sql.h"

namespace benchd::storage {

std::map<std::string, std::string> MemoStore::beginning_with(const std::string& prefix) const {
  std::map<std::string, std::string> memos;
  database_.read([&](Connection& connection) {
    Row row = query(connection, "SELECT name, text FROM memos WHERE instr(name, ?) = 1", {prefix});
    while (row.executeStep()) {
      memos[row.getColumn(0).getString()] = row.getColumn(1).getString();
    }
  });
  return memos;
}

void MemoStore::apply(const Changes& changes) {
  database_.write([&](Connection& connection) {
    for (const auto& [name, text] : changes) {
      if (text) {
        execute(connection, "REPLACE INTO memos VALUES (?, ?)", {name, *text});
      } else {
        execute(connection, "DELETE FROM memos WHERE name = ?", {name});
      }
    }
  });
}

}  // namespace benchd::storage
