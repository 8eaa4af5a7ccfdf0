#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "storage/database.h"

namespace benchd::storage {

// What somebody has accepted as normal for a series.
struct Baseline {
  // Places in the log: the first run of the normal level, and the newest run at the time.
  std::int64_t first_seq = 0;
  std::int64_t last_seq = 0;
  // The logarithm of its speed over that of its peers.
  double peer_difference = 0;
  // It is not judged until it has a run after last_seq.
  bool forgotten = false;
  std::string accepted_by;
  std::string note;
};

// By series_key and node id.
using Baselines = std::map<std::pair<std::string, std::string>, Baseline>;

class BaselineStore {
 public:
  explicit BaselineStore(Database& database) : database_(database) {}

  [[nodiscard]] Baselines all() const;
  // Each replaces that of its series.
  void accept(const Baselines& baselines);

 private:
  Database& database_;
};

}  // namespace benchd::storage
