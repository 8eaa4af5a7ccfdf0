#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "benchd/v1/record.pb.h"
#include "storage/results/result_store.h"

// Deleting and retagging. Each is a record in the log, which is then applied to the index.
namespace benchd::storage {

// Of results, in the log.
using Places = std::vector<std::int64_t>;
using ResultGroups = google::protobuf::RepeatedPtrField<v1::ResultGroup>;

// These four work inside the caller's transaction.

// Each appends the record and applies it: to the results of `owner` alone, unless that is empty.
void append_change(Connection& connection, const v1::ResultDeletion& deletion,
                   const std::string& owner);
void append_change(Connection& connection, const v1::ResultRetagging& retagging,
                   const std::string& owner);
// The id of the deletion that took this result away, if one did.
std::optional<std::string> deletion_of(Connection& connection, const std::string& result_id);
// Makes room in the log for a deleted result to be appended again.
void forget_deletion_of(Connection& connection, const std::string& result_id);

// As the retagging would leave it.
void change_tags(const v1::ResultRetagging& retagging, v1::Result& result);

class RecordStore {
 public:
  explicit RecordStore(Database& database) : database_(database) {}

  // Throws for an id that is unknown. The filter's job_id must be whole.
  [[nodiscard]] Places choose(const v1::ResultChoice& choice, const Spellings& spellings) const;
  [[nodiscard]] ResultGroups describe(const Places& places) const;
  // Such a job counts on its results, so they cannot be deleted yet.
  [[nodiscard]] std::optional<std::string> open_job_among(const Places& places) const;

  // These two take a record without its id and its results. Many results make several records.
  // Returns how many went, which a stop or another deletion makes fewer.
  std::size_t erase(const Places& places, const v1::ResultDeletion& deletion,
                    const std::stop_token& stop);
  // Changes all or none: `check` sees each result first, and may throw.
  void retag(const Places& places, const v1::ResultRetagging& retagging,
             const std::function<void(const v1::Result&)>& check);

  [[nodiscard]] v1::ListDeletionsResponse deletions(const v1::ListDeletionsRequest& request) const;

 private:
  Database& database_;
};

}  // namespace benchd::storage
