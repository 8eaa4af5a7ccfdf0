#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/roofline.pb.h"
#include "storage/database.h"

namespace benchd::storage {

// Another node may list the same device id, or claim to.
struct DeviceOnNode {
  std::string node_id;  // as in Series
  std::string device_id;

  std::strong_ordering operator<=>(const DeviceOnNode&) const = default;
};

// An imported result may know its node by name alone.
inline const std::string& node_identity(const v1::Result& result) {
  return result.node_id().empty() ? result.node() : result.node_id();
}

// Nothing unless the result is timed and says what work it did.
std::optional<v1::RooflinePoint> roofline_point(const v1::Result& result);
// The same with only its two figures and its unit.
std::optional<v1::RooflinePoint> roofline_figures(const v1::Work& work, const v1::Timing& timing);

// Makes it its series' probe, if it is one and can be trusted, inside the caller's transaction.
void index_ceiling_probe(Connection& connection, const v1::Result& result);

class RooflineStore {
 public:
  explicit RooflineStore(Database& database) : database_(database) {}

  // The newest of each series.
  [[nodiscard]] std::vector<v1::RooflinePoint> probes(const DeviceOnNode& device) const;
  // The same of the workloads that are not probes, newest first.
  [[nodiscard]] std::vector<v1::RooflinePoint> other_points(const DeviceOnNode& device,
                                                            std::size_t limit) const;

  // What `find` makes of the device's probes. It is remembered until they change.
  using FindCeilings = v1::Roofline (*)(std::span<const v1::RooflinePoint>);
  [[nodiscard]] v1::Roofline ceilings(const DeviceOnNode& device, FindCeilings find) const;

 private:
  struct KnownCeilings {
    // The database's, when the probes were last looked at.
    std::uint64_t write_count = 0;
    std::string newest_probe;
    v1::Roofline roofline;
  };

  Database& database_;
  mutable std::mutex mutex_;
  mutable std::map<DeviceOnNode, KnownCeilings> known_;
};

}  // namespace benchd::storage
