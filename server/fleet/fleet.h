#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "benchd/v1/fleet.pb.h"

namespace benchd::storage {
struct Storage;
struct StoredNode;
}  // namespace benchd::storage

namespace benchd::server {

class Catalog;
class NodeLink;

using NodeNames = google::protobuf::RepeatedPtrField<std::string>;
using NodeLabels = google::protobuf::Map<std::string, std::string>;

// This node, or one whose hub it is.
struct Member {
  std::string id;
  std::string name;
  // Null for this node.
  std::shared_ptr<NodeLink> link;
  // It was asked for by its name or id, and not through "all" or a label.
  bool named = false;
};

// The same members, once those that a starting hub has yet to hear from have had a few seconds.
std::vector<Member> settled(std::vector<Member> members);

// The nodes that this daemon knows. For use from any thread but the loop's.
class Fleet {
 public:
  // Connects to the stored nodes.
  Fleet(storage::Storage& storage, const v1::Node& self);

  void stop();
  // After each probe, so that a device that has gone is missed.
  void note_own_devices(const Catalog& catalog);

  // This node, then the others by name.
  [[nodiscard]] std::vector<Member> members() const;
  // Takes a name, or an id or its unique prefix.
  [[nodiscard]] Member find(const std::string& name) const;
  // Those of the named nodes, or of all, that have every label. With neither, this node.
  [[nodiscard]] std::vector<Member> select(const NodeNames& names,
                                           const NodeLabels& labels = {}) const;
  // Null for this node, and for one that is not in the fleet.
  [[nodiscard]] std::shared_ptr<NodeLink> link(const std::string& node_id) const;

  // It takes the place, and the labels, of any entry with its id or one of the `replaced`.
  Member add(const storage::StoredNode& stored, const std::vector<std::string>& replaced);
  // As `find`, among the other nodes and those that only push their results, which have no link.
  [[nodiscard]] Member find_removable(const std::string& name) const;
  void remove(const Member& member);
  void label(const Member& member, const NodeLabels& labels, const NodeNames& removed);

  // Throws unless these would do as labels.
  static void check_labels(const NodeLabels& labels);

 private:
  void disconnect(const std::string& node_id) const;
  void retire(const std::string& node_id) const;
  void forget(const std::string& node_id, const std::string& fate_of_jobs);

  storage::Storage& storage_;
  const v1::Node& self_;
  // Held throughout a change to the fleet.
  std::mutex change_mutex_;
  bool stopped_ = false;
  mutable std::mutex links_mutex_;
  std::map<std::string, std::shared_ptr<NodeLink>> links_;
};

}  // namespace benchd::server
