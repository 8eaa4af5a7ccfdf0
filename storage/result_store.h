#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "benchd/v1/service.pb.h"
#include "storage/database.h"

namespace benchd::storage {

// The canonical values that the text of a parameter filter may stand for.
using Spellings = std::function<std::vector<std::string>(const std::string&)>;

// Appends a result to the log and indexes it, inside the caller's transaction. Returns its place.
std::int64_t append_result(Connection& connection, v1::Result result);
v1::Result load_result(Connection& connection, std::int64_t seq, bool with_samples);

class ResultStore {
 public:
  explicit ResultStore(Database& database) : database_(database) {}

  // With its samples and trace.
  [[nodiscard]] v1::Result get(const std::string& id_or_prefix) const;
  // The filter's job_id must be whole.
  [[nodiscard]] v1::QueryResultsResponse find(const v1::QueryResultsRequest& request,
                                              const Spellings& spellings) const;

 private:
  Database& database_;
};

}  // namespace benchd::storage
