#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "benchd/v1/compare.pb.h"
#include "storage/roofline_store.h"
#include "storage/series_store.h"

// docs/compare.md gives the rules.
namespace benchd::server {

// How many of a series' newest runs are weighed.
inline constexpr std::size_t runs_compared = 10;

// Where the details come from that the histories lack.
struct CompareSources {
  const storage::ResultStore& results;
  const storage::RooflineStore& rooflines;
  // An empty description if the workload is unknown.
  std::function<const v1::Workload&(const std::string&)> workload;
  // Whether its node was once among this hub's, and is no longer.
  std::function<bool(const storage::Series&)> was_removed = [](const storage::Series&) {
    return false;
  };
};

// Gives the histories from before a node was reinstalled to the same devices among those `present`.
// They are dropped for a problem that the device has run since.
void join_reinstalled_nodes(std::vector<storage::History>& histories,
                            const std::set<std::string>& members,
                            const v1::ListDevicesResponse& present);

v1::CompareResponse rank_devices(const v1::CompareRequest& request,
                                 const std::vector<storage::History>& histories,
                                 const CompareSources& sources);

v1::CompareResponse find_differences(const v1::CompareRequest& request,
                                     const std::vector<storage::History>& before,
                                     const std::vector<storage::History>& after,
                                     const CompareSources& sources);

}  // namespace benchd::server
