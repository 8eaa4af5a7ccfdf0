#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "benchd/v1/service.pb.h"
#include "storage/db/database.h"

namespace benchd::storage {

// The canonical values that the text of a parameter filter may stand for.
using Spellings = std::function<std::vector<std::string>(const std::string&)>;
inline std::vector<std::string> literal_spelling(const std::string& text) { return {text}; }

// How the results of one node come here.
enum class Arrival : std::uint8_t {
  in_order,  // of their measuring, whatever their dates say
  any_order,
};

// These three work inside the caller's transaction.

// Appends a result of any node to the log and indexes it. Its id must be new; its job need not be
// known. Returns its place.
std::int64_t append_result(Connection& connection, v1::Result result,
                           Arrival arrival = Arrival::in_order);
// Whether the log holds a record with this whole id, or held one that was deleted.
bool is_logged(Connection& connection, const std::string& id);
v1::Result load_result(Connection& connection, std::int64_t seq, bool with_samples);

class ResultStore {
 public:
  explicit ResultStore(Database& database) : database_(database) {}

  // With its samples, trace and timeline.
  [[nodiscard]] v1::Result get(const std::string& id_or_prefix) const;
  // By its place in the log, and without them.
  [[nodiscard]] v1::Result at(std::int64_t seq) const;
  // The whole id of a job of this node, or of any job that has results here.
  [[nodiscard]] std::string resolve_job(const std::string& id_or_prefix) const;
  // The filter's job_id must be whole.
  [[nodiscard]] v1::QueryResultsResponse find(const v1::QueryResultsRequest& request,
                                              const Spellings& spellings) const;
  // Whether any result of the workload has the parameter. An empty workload stands for all.
  [[nodiscard]] bool has_parameter(const std::string& workload, const std::string& name) const;
  // Whether any result has a "tag", or an entry in its "environment", of this name.
  [[nodiscard]] bool has_label(const std::string& kind, const std::string& name) const;
  // These two are sorted. The first, of "workload" or "suite", may hold those of deleted results.
  [[nodiscard]] std::vector<std::string> values_of_field(const std::string& field) const;
  [[nodiscard]] std::vector<std::string> tag_names() const;

 private:
  Database& database_;
};

}  // namespace benchd::storage
