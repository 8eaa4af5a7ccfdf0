#pragma once

#include <map>
#include <optional>
#include <string>

#include "storage/db/database.h"

namespace benchd::storage {

// What an unattended daemon must remember across a restart, by name.
class MemoStore {
 public:
  // Nothing removes the memo.
  using Changes = std::map<std::string, std::optional<std::string>>;

  explicit MemoStore(Database& database) : database_(database) {}

  [[nodiscard]] std::map<std::string, std::string> beginning_with(const std::string& prefix) const;
  // All of them or none.
  void apply(const Changes& changes);

 private:
  Database& database_;
};

}  // namespace benchd::storage
