#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "benchd/v1/fleet.pb.h"
#include "storage/db/database.h"

namespace benchd::storage {

struct CopyProgress {
  v1::LogCursor cursor;
  // Records that were malformed, or not the node's to give.
  std::uint64_t refused = 0;
  std::string last_refusal;
  // Records of kinds that only a later release knows. They are kept in the log.
  std::int64_t unknown = 0;
};

// A hub's copies of its nodes' results and jobs. They are read through the ordinary stores.
class CopyStore {
 public:
  explicit CopyStore(Database& database) : database_(database) {}

  [[nodiscard]] CopyProgress progress(const std::string& node_id) const;
  // Stores what is new in the batch and the progress that it makes, or neither.
  CopyProgress copy(const std::string& node_id, const v1::ReadLogResponse& batch);

  // Jobs that a node has just accepted, so that they can be named before its log tells of them.
  void expect_jobs(const std::string& node_id, const std::vector<v1::Job>& jobs);
  [[nodiscard]] std::set<std::string> open_jobs(const std::string& node_id) const;
  // Shows those that are still open as interrupted, until the node says otherwise.
  void give_up_jobs(const std::set<std::string>& ids, const std::string& reason);

 private:
  Database& database_;
};

}  // namespace benchd::storage
