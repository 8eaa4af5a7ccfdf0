#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/db/database.h"

namespace benchd::storage {

struct Hold {
  std::string name;
  std::string created_by;
  std::int64_t created_at_us = 0;
};

class HoldStore {
 public:
  explicit HoldStore(Database& database) : database_(database) {}

  // The oldest first.
  [[nodiscard]] std::vector<Hold> all() const;
  // One of the same name is left as it is.
  void add(const Hold& hold);
  void remove(const std::string& name);

 private:
  Database& database_;
};

}  // namespace benchd::storage
