#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "storage/db/database.h"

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

struct Acceptance {
  std::string id;
  std::uint32_t series_count = 0;
};

// What verdicts rest on beside the results.
class BaselineStore {
 public:
  explicit BaselineStore(Database& database) : database_(database) {}

  [[nodiscard]] Baselines all() const;
  // Each replaces that of its series. Returns the id of the acceptance.
  std::string accept(const Baselines& baselines);
  // Without an id, the last one that stands. Throws if there is none.
  Acceptance undo(const std::string& id);

  // Makes these jobs of a hub's nodes official here.
  void vouch_for(const std::vector<std::string>& job_ids);
  // The places of their results in the log, in ascending order.
  [[nodiscard]] std::vector<std::int64_t> vouched_runs() const;

  // Differs after any change to all this, or to the log.
  [[nodiscard]] std::string version() const;

 private:
  Database& database_;
};

}  // namespace benchd::storage
