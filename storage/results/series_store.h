#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <unordered_map>
#include <vector>

#include "benchd/v1/service.pb.h"
#include "storage/db/database.h"
#include "storage/results/result_store.h"

namespace benchd::storage {

// The values are stored.
enum class Trait : std::uint16_t {
  in_suite = 1U << 0U,
  // The flags of these names, and any other flag.
  contended = 1U << 1U,
  throttled = 1U << 2U,
  noisy = 1U << 3U,
  imported = 1U << 4U,
  few_samples = 1U << 9U,
  unofficial = 1U << 10U,
  sustained = 1U << 11U,
  sets_ceilings = 1U << 12U,
  // It read a buffer that a cache may hold in part, so its rate turns on where the pages fell.
  probes_caches = 1U << 13U,
  other_flag = 1U << 5U,
  // Among the reasons for throttling.
  thermal = 1U << 6U,
  hardware_slowdown = 1U << 7U,
  power_brake = 1U << 8U,
};

// What analyses need to know of one result.
struct Run {
  static constexpr double absent = std::numeric_limits<double>::quiet_NaN();

  std::int64_t seq = 0;  // its place in the log: see ResultStore::at
  std::int64_t started_at_us = 0;
  std::int64_t order = 0;   // as in Result
  double value = absent;    // the headline, of a valid result
  double minimum = absent;  // the least value that its suite accepts
  // These three are 0 where unknown. The last two place it in the roofline.
  float work_per_j = 0;
  float flops_per_s = 0;
  float flops_per_byte = 0;
  // The interval of its median time, over that time; 0 where there is none.
  float time_ci95_low = 0;
  float time_ci95_high = 0;
  // Equal where the code, the parameters, the suite and the status are.
  std::uint32_t setup = 0;
  std::int32_t uncorrected_ecc_errors_total = -1;  // -1 where unknown
  std::uint16_t uncorrected_ecc_errors = 0;
  std::uint16_t traits = 0;
  v1::ResultStatus status = v1::RESULT_STATUS_UNSPECIFIED;
  v1::FailureCause failure_cause = v1::FAILURE_CAUSE_UNSPECIFIED;
  float thermal_share = 0;
};

inline bool has_trait(const Run& run, Trait trait) {
  return (run.traits & static_cast<std::uint16_t>(trait)) != 0;
}

// The results of one node that share a series_key. A GPU that moves to another node keeps its keys
// and begins new series.
struct Series {
  std::int64_t id = 0;  // lasts as long as the database
  std::string series_key;
  std::string problem_key;
  std::string node;  // names are the newest known
  std::string node_id;
  // A node id that is the same for all the ids that one machine has had: the listed one, if any.
  std::string machine;
  bool is_removed = false;  // its node, from the hub
  std::string device_id;
  std::string device_name;
  std::string device_model;
  std::string workload;
  std::string backend;
  std::string platform;
  std::string variant;
  std::string precision;
  // Run::setup of its first run.
  std::uint32_t params_id = 0;
  std::uint32_t variant_revision = 0;
  std::uint32_t harness_revision = 0;
  // Of the headline. Empty until a run has had one.
  std::string metric;
  std::string unit;
  v1::Direction direction = v1::DIRECTION_UNSPECIFIED;
  // Of the run that was stored last, whatever the query.
  std::int64_t newest_seq = 0;
  std::string newest_result_id;
};

struct History {
  Series series;
  // Never empty. Oldest first, by Run::order.
  std::vector<Run> runs;
};

struct HistoryQuery {
  static constexpr std::size_t all_runs = std::numeric_limits<std::size_t>::max();

  v1::ResultFilter filter;  // its job_id must be whole
  Spellings spellings = literal_spelling;
  bool suite_runs_only = false;
  // Each series gives its newest runs, up to this many. Contended ones come on top of it.
  std::size_t most_runs = 30;
  // The five figures of a Run from work_per_j on, which are otherwise left at 0.
  bool with_figures = true;
};

class SeriesStore {
 public:
  explicit SeriesStore(Database& database) : database_(database) {}

  // Every series with a run that meets the query. A result without a series_key is in none.
  [[nodiscard]] std::vector<History> histories(const HistoryQuery& wanted) const;
  // By Run::seq, the value of a "tag", or of an entry of the "environment", in each such run.
  [[nodiscard]] std::unordered_map<std::int64_t, std::string> labels(const HistoryQuery& wanted,
                                                                     const std::string& kind,
                                                                     const std::string& name) const;

 private:
  Database& database_;
};

}  // namespace benchd::storage
