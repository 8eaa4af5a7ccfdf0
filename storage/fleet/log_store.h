#pragma once

#include <cstdint>
#include <string>

#include "benchd/v1/fleet.pb.h"
#include "storage/db/database.h"

namespace benchd::storage {

// How far a reader has come, in the log and in the changes of the jobs that have not ended.
struct LogPosition {
  std::int64_t record = 0;
  std::int64_t job_event = 0;
};

// This node's own records, as it gives them to a hub.
class LogStore {
 public:
  explicit LogStore(Database& database) : database_(database) {}

  // After the cursor's record; before the first record if the log has no such one.
  [[nodiscard]] LogPosition find(const v1::LogCursor& cursor) const;
  // Adds a batch of records or open jobs, says whether that was all, and moves the position on.
  void read(LogPosition& position, v1::ReadLogResponse& batch) const;

 private:
  Database& database_;
};

}  // namespace benchd::storage
