#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/roofline.pb.h"
#include "storage/database.h"

namespace benchd::storage {

// Nothing unless the result is timed and says what work it did.
std::optional<v1::RooflinePoint> roofline_point(const v1::Result& result);

// Makes it its series' probe, if it is one and can be trusted, inside the caller's transaction.
void index_ceiling_probe(Connection& connection, const v1::Result& result);

class RooflineStore {
 public:
  explicit RooflineStore(Database& database) : database_(database) {}

  // The newest of each series.
  [[nodiscard]] std::vector<v1::RooflinePoint> probes(const std::string& device_id) const;
  // The same of the workloads that are not probes, newest first.
  [[nodiscard]] std::vector<v1::RooflinePoint> other_points(const std::string& device_id,
                                                            std::size_t limit) const;

  // What `find` makes of the device's probes. It is remembered until they change.
  using FindCeilings = v1::Roofline (*)(std::span<const v1::RooflinePoint>);
  [[nodiscard]] v1::Roofline ceilings(const std::string& device_id, FindCeilings find) const;

 private:
  struct KnownCeilings {
    std::string newest_probe;
    v1::Roofline roofline;
  };

  Database& database_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, KnownCeilings> known_;
};

}  // namespace benchd::storage
