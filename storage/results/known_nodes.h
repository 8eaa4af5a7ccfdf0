#pragma once

// The nodes that results speak of. Nothing outside storage/ includes this.

#include <map>
#include <string>

#include "storage/results/result_store.h"

namespace benchd::storage {

struct KnownNode {
  std::string name;
  // As in Series.
  std::string machine;
  // It is this node, or one whose hub this is.
  bool is_listed = false;
  bool is_foreign = false;
  bool is_removed = false;
};

// By id.
using KnownNodes = std::map<std::string, KnownNode>;
KnownNodes known_nodes(Connection& connection);

// Makes this its present name. Its results go on answering to the others.
void name_node(Connection& connection, const std::string& node_id, const std::string& name);
// Takes note of the result's node, and settles Result.order.
void place_among_its_node(Connection& connection, v1::Result& result, Arrival arrival);

}  // namespace benchd::storage
