#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "benchd/v1/compare.pb.h"
#include "server/analysis/health/peers.h"
#include "storage/admin/storage.h"

namespace benchd::server {

inline constexpr std::size_t runs_that_clear_a_fault = 3;

// What makes series of different devices comparable.
struct Task {
  std::size_t index = 0;
  v1::Problem problem;
  google::protobuf::Map<std::string, std::string> execution_params;
  std::uint32_t problem_version = 0;
};

// Suite runs that move no verdict.
struct UnofficialRuns {
  std::size_t count = 0;
  std::size_t wrong = 0;
  std::int64_t last_seq = 0;
};

// A series that suites run, and what the statistics make of it.
struct WatchedSeries {
  storage::Series series;
  // Its suite runs in order, without those that were contended or cut short and have no fault. A
  // rise in the device's total of ECC errors counts as errors of the run that saw it. Only those
  // whose heat was a fault have the trait `thermal`.
  std::vector<storage::Run> runs;
  // The newest, even if it was contended.
  storage::Run newest;
  // Of the run that was stored last, which after an import need not be the newest.
  std::int64_t last_seq = 0;
  // How many of its newest runs were contended.
  std::size_t contended_streak = 0;
  // Whether its levels are those of its soaks, or of its short runs. The two are never mixed.
  bool is_soaked = false;
  // Its device now does this work in another series, or not at all, so only its findings count.
  bool is_superseded = false;
  // The oldest of three sound runs of a series that has taken over its work.
  std::optional<storage::Run> successors_run;
  // Those of its device that came after its newest run, and that no other series accounts for.
  UnofficialRuns unofficial;
  storage::Baseline baseline;  // all zeros if none was accepted
  const Task* task = nullptr;

  // Of the valid, uncontended runs since the baseline: their levels, and their places in `runs`.
  std::vector<double> levels;
  std::vector<std::uint32_t> measured;
  // These three mean nothing without levels.
  Course course;
  Standing standing;
  const WatchedSeries* typical_peer = nullptr;

  [[nodiscard]] const storage::Run& measured_run(std::size_t level) const {
    return runs[measured[level]];
  }
  // Greater for a series that has run later.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> recency() const {
    return {newest.order, newest.seq};
  }
};

// What a survey goes by; by default, every official run.
struct SurveyEvidence {
  // Empty: the runs of every suite.
  std::string suite;
  bool ignores_minimums = false;
  // That suite is not official. It has baselines of its own.
  bool is_unofficial = false;

  [[nodiscard]] storage::Baselines::key_type baseline_key(const storage::Series& series) const {
    return {is_unofficial ? series.series_key + " " + suite : series.series_key, series.node_id};
  }
};

// Every series that is still watched. Always all of them, so that narrowing a check changes neither
// the peers, nor the noise, nor the number of tests, and thus no verdict.
class Survey {
 public:
  // `workloads` tell the roles of parameters.
  Survey(const storage::Storage& storage, std::span<const v1::Workload> workloads,
         std::int64_t now_us, const SurveyEvidence& evidence);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  // By DeviceIdentities::of_device. None is empty.
  using Devices = std::map<std::string, std::vector<WatchedSeries>>;
  [[nodiscard]] const Devices& devices() const { return devices_; }
  // Of the devices that have no official run.
  [[nodiscard]] const UnofficialRuns& unjudged() const { return unjudged_; }

 private:
  void count_unofficial(const std::string& device, const storage::History& history);

  std::deque<Task> tasks_;
  Devices devices_;
  UnofficialRuns unjudged_;
};

}  // namespace benchd::server
