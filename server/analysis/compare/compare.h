#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "benchd/v1/compare.pb.h"
#include "benchd/v1/dashboard.pb.h"
#include "benchd/v1/history.pb.h"
#include "server/analysis/health/check.h"
#include "server/analysis/health/evidence.h"
#include "storage/results/roofline_store.h"
#include "storage/results/series_store.h"

// docs/using/results.md gives the rules.
namespace benchd::server {

// How many of a series' newest runs are weighed.
inline constexpr std::size_t runs_compared = 10;

// Where the details come from that the histories lack.
struct CompareSources {
  const storage::ResultStore& results;
  const storage::RooflineStore& rooflines;
  // An empty description if the workload is unknown.
  std::function<const v1::Workload&(const std::string&)> workload;
  // On its device. Null if there is none.
  std::function<const v1::DeviceVerdict*(const storage::Series&)> verdict;
};

// Cuts histories, each of one regime, to the runs at their present level. A machine's device gets
// one id, however many it has had.
class HistoryArranger {
 public:
  HistoryArranger(const storage::ResultStore& results, const Findings& findings)
      : findings_(findings), identities_(results) {}

  // Every side of a comparison must be met before any is arranged.
  void meet(const std::vector<storage::History>& histories);
  std::vector<storage::History> arrange(std::vector<storage::History> histories);
  // Only gives it its device's one id.
  void rename(storage::Series& series) const;

  // Of a series that was met. From any thread.
  [[nodiscard]] const v1::DeviceVerdict* verdict_on(const storage::Series& series) const {
    return device_of_series_.at(series.id)->verdict;
  }
  // How many series lost runs from before a change of level.
  [[nodiscard]] std::size_t changed_series() const { return changed_series_; }

 private:
  struct MetDevice {
    std::string node_id;
    std::string device_id;
    std::int64_t newest_order = 0;
    bool has_several_ids = false;
    const v1::DeviceVerdict* verdict = nullptr;
  };

  void keep_present_runs(storage::History& history);

  const Findings& findings_;
  DeviceIdentities identities_;
  std::map<std::string, MetDevice> devices_;
  std::unordered_map<std::int64_t, const MetDevice*> device_of_series_;
  std::size_t changed_series_ = 0;
};

v1::CompareResponse rank_devices(const v1::CompareRequest& request,
                                 const std::vector<storage::History>& histories,
                                 const CompareSources& sources);

v1::CompareResponse find_differences(const v1::CompareRequest& request,
                                     const std::vector<storage::History>& before,
                                     const std::vector<storage::History>& after,
                                     const CompareSources& sources);

// `labels` has the tag's value by Run::seq. Runs that it lacks are left out.
v1::QueryHistoryResponse trace_histories(
    const v1::QueryHistoryRequest& request, const std::vector<storage::History>& histories,
    const std::unordered_map<std::int64_t, std::string>& labels, const CompareSources& sources);

v1::ListSeriesResponse summarise_series(std::vector<storage::History> histories, std::size_t limit,
                                        const CompareSources& sources);

}  // namespace benchd::server
