#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "benchd/v1/fleet.pb.h"
#include "client/session/context.h"

// --node and --label.
namespace benchd::client {

// For a request with a list of nodes.
Flag nodes_flag();
void read_nodes(const Arguments& arguments, google::protobuf::RepeatedPtrField<std::string>& nodes);

// A command that has this beside --node need read only that: with_nodes_chosen, which every command
// line goes through, makes one list of the two.
Flag label_flag();
Arguments with_nodes_chosen(Context& context, const Arguments& arguments);

// The rest is for calls that a hub passes on to one node at a time.

// Empty without --node. Throws Error if any is unknown, so that a slip leaves nothing half done.
std::vector<v1::FleetNode> nodes_to_ask(Context& context, const Arguments& arguments);
// Reports a node that fails, takes it off the list, and goes on. Returns the status for that.
ExitStatus ask_each_node(Context& context, std::vector<v1::FleetNode>& nodes,
                         const std::function<void(const v1::FleetNode&)>& ask);
// {"nodes": [...]}, with each reply and the name of its node.
std::string json_by_node(const std::vector<v1::FleetNode>& nodes,
                         const std::vector<const google::protobuf::Message*>& replies);

}  // namespace benchd::client
