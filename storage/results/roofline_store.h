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
#include "common/model/memory_levels.h"
#include "storage/db/database.h"

namespace benchd::storage {

// What has a roofline.
struct DeviceOnNode {
  // As in Series. Another node may list the same device id, or claim to.
  std::string node_id;
  std::string device_id;
  v1::Regime regime = v1::REGIME_BURST;

  std::strong_ordering operator<=>(const DeviceOnNode&) const = default;
};

// An imported result may know its node by name alone.
inline const std::string& node_identity(const v1::Result& result) {
  return result.node_id().empty() ? result.node() : result.node_id();
}

// Nothing unless the result is timed and says what work it did.
std::optional<v1::RooflinePoint> roofline_point(const v1::Result& result);
// Whether it is a probe that nothing disturbed.
bool may_set_ceilings(const v1::Result& result);

// The undisturbed probe that stands for one series.
struct Probe {
  // It has one of these two.
  std::optional<v1::RooflinePoint> point;
  std::optional<MemoryProbe> memory;
  // The device has since been probed without this series for 30 days, or in over ten jobs of the
  // same code.
  bool is_stale = false;
};

class RooflineStore {
 public:
  explicit RooflineStore(Database& database) : database_(database) {}

  [[nodiscard]] std::vector<Probe> probes(const DeviceOnNode& device) const;
  // The newest valid result of each series of the workloads that are not probes, with all its
  // parameters. Of each workload `limit`, starting with the fastest of each variant and precision.
  [[nodiscard]] std::vector<v1::RooflinePoint> other_points(const DeviceOnNode& device,
                                                            std::size_t limit) const;

  // What `find` makes of the device's probes. It is remembered until they change.
  using FindCeilings = v1::Roofline (*)(std::span<const Probe>);
  [[nodiscard]] v1::Roofline ceilings(const DeviceOnNode& device, FindCeilings find) const;

 private:
  struct KnownCeilings {
    // The database's, when the probes were last looked at.
    std::uint64_t write_count = 0;
    std::int64_t probe_seq = 0;
    v1::Roofline roofline;
  };

  Database& database_;
  mutable std::mutex mutex_;
  mutable std::map<DeviceOnNode, KnownCeilings> known_;
};

}  // namespace benchd::storage
