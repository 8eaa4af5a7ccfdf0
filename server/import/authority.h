#pragma once

#include <set>
#include <string>
#include <tuple>

#include "benchd/v1/fleet.pb.h"
#include "server/access/caller.h"
#include "storage/results/import_store.h"

namespace benchd::server {

// Decides, through one import, whether the caller may speak for the nodes that its results name.
class ImportAuthority {
 public:
  ImportAuthority(const Caller& caller, const storage::ImportStore& store,
                  v1::ListNodesResponse fleet)
      : caller_(caller), store_(store), fleet_(std::move(fleet)) {}

  // Throws Error if it may not. A result that a token's nodes let in gets `pushed_by`.
  void vouch_for(v1::Result& result);

 private:
  void check_claims(const v1::Result& result) const;
  [[nodiscard]] bool may_name(const std::string& node_name) const;
  [[nodiscard]] bool is_another_node(const std::string& node_id) const;

  const Caller& caller_;
  const storage::ImportStore& store_;
  v1::ListNodesResponse fleet_;
  // The node's name and id, the device and the job of results that were let in.
  std::set<std::tuple<std::string, std::string, std::string, std::string>> allowed_;
};

}  // namespace benchd::server
