#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "benchd/v1/job.pb.h"
#include "benchd/v1/roofline.pb.h"
#include "storage/results/roofline_store.h"

// docs/workloads/roofline.md gives the rules.
namespace benchd::server {

v1::Roofline describe_roofline(const v1::Device& device, const storage::RooflineStore& store,
                               v1::Regime regime = v1::REGIME_BURST);

// Only its ceilings and bandwidths, which are remembered until they change.
v1::Roofline measured_ceilings(const storage::RooflineStore& store,
                               const storage::DeviceOnNode& device);

// Fills in Result.roofline. It reads each device's ceilings once, so it is for one reply.
class Placer {
 public:
  explicit Placer(const storage::RooflineStore& store) : store_(store) {}

  std::optional<v1::RooflinePlacement> place(const storage::DeviceOnNode& device,
                                             const v1::RooflinePoint& point);
  void place(v1::Result& result);
  // For a stream of events, during which the ceilings may move. A probe is left unplaced, since the
  // rest of its sweep is yet to come.
  void place(v1::JobEvent& event);

 private:
  const storage::RooflineStore& store_;
  std::map<storage::DeviceOnNode, v1::Roofline> ceilings_by_device_;
};

}  // namespace benchd::server
