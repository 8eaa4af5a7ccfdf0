#pragma once

#include <map>
#include <string>
#include <vector>

#include "benchd/v1/access.pb.h"
#include "benchd/v1/fleet.pb.h"
#include "storage/db/database.h"

namespace benchd::storage {

// How a hub reaches a node, and what the node last said of itself.
struct StoredNode {
  v1::FleetNode node;
  v1::Endpoint endpoint;
  std::string token;
  v1::ListDevicesResponse devices;
  v1::ListWorkloadsResponse workloads;
};

// A hub's list of nodes. Labels and devices are kept for the daemon's own node too.
class FleetStore {
 public:
  using Labels = std::map<std::string, std::string>;

  explicit FleetStore(Database& database) : database_(database) {}

  [[nodiscard]] std::vector<StoredNode> nodes() const;
  void save(const StoredNode& stored);
  // What was copied from it stays.
  void remove(const std::string& node_id);
  // Stops every id of its machine from being judged, until that is added again or sends a result.
  void retire(const std::string& node_id);
  // The machines that have results here, and no link: by name.
  [[nodiscard]] std::vector<v1::FleetNode> pushed_nodes() const;

  [[nodiscard]] Labels labels(const std::string& node_id) const;
  void set_labels(const std::string& node_id, const Labels& labels);

  // So that no other node's results are taken under that name.
  void note_name(const std::string& node_id, const std::string& name);
  // Any device that was noted before and is not among these is missing from now on.
  void note_devices(const std::string& node_id, const std::vector<v1::Device>& devices);

  // Adds to each node its labels, its missing devices and the length of its queue.
  void complete(v1::ListNodesResponse& listed) const;

 private:
  Database& database_;
};

}  // namespace benchd::storage
