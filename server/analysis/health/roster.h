#pragma once

#include <map>
#include <string>

#include "benchd/v1/check.pb.h"
#include "benchd/v1/fleet.pb.h"

namespace benchd::server {

// The nodes and their devices as last seen. It points into the list that it is made from.
class Roster {
 public:
  struct Entry {
    const v1::FleetNode* node = nullptr;
    const v1::Device* device = nullptr;
    // Set if its node no longer lists it.
    const v1::MissingDevice* gone = nullptr;
  };

  explicit Roster(const v1::ListNodesResponse& nodes);

  // By device id.
  [[nodiscard]] const std::map<std::string, Entry>& entries() const { return entries_; }
  // Null if there is none.
  [[nodiscard]] const Entry* find(const std::string& device_id) const;
  // What a linked node of this name lists for a device that was judged under another node id. Null
  // if nothing fits.
  [[nodiscard]] const Entry* find_twin(const v1::DeviceVerdict& judged) const;
  // Whether its node is known to be without it. One that cannot be reached may well still have it.
  [[nodiscard]] bool has_vanished(const std::string& device_id, const std::string& node_id) const;

 private:
  std::map<std::string, Entry> entries_;
  std::map<std::string, const v1::FleetNode*> nodes_;
};

// Online, or catching up.
bool is_in_contact(const v1::FleetNode& node);

// These heed only the scope's node, and its node and device.
bool scope_covers(const v1::CheckScope& scope, const v1::FleetNode& node);
bool scope_covers(const v1::CheckScope& scope, const Roster::Entry& entry);

}  // namespace benchd::server
