#include "client/session/nodes.h"

#include <fmt/ranges.h>
#include <google/protobuf/struct.pb.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>

#include "common/error.h"
#include "common/model/json.h"
#include "common/text/words.h"

namespace benchd::client {
namespace {

// All of them for no name. In the hub's order.
std::vector<v1::FleetNode> find_nodes(Context& context, const std::vector<std::string>& names) {
  const auto listed = context.client().call<v1::ListNodesResponse>(v1::ListNodesRequest());
  std::vector<v1::FleetNode> nodes(listed.nodes().begin(), listed.nodes().end());
  std::vector<std::string> known(nodes.size());
  std::ranges::transform(nodes, known.begin(),
                         [](const v1::FleetNode& node) { return node.name(); });
  std::set<std::string> ids;
  for (const std::string& name : names) {
    const bool is_name = name == "all" || std::ranges::count(known, name) > 0;
    std::size_t matches = 0;
    for (const v1::FleetNode& node : nodes) {
      if (is_name ? name == "all" || name == node.name() : boost::istarts_with(node.id(), name)) {
        ids.insert(node.id());
        ++matches;
      }
    }
    if (!is_name && matches != 1) {
      fail(ErrorKind::not_found, "there is no node '{:.80}'; {}", name, suggest(name, known));
    }
  }
  std::erase_if(nodes,
                [&](const auto& node) { return !names.empty() && !ids.contains(node.id()); });
  return nodes;
}

}  // namespace

Flag nodes_flag() { return {"node", "LIST", "A hub's nodes, or all (default: the server's own)"}; }

void read_nodes(const Arguments& arguments,
                google::protobuf::RepeatedPtrField<std::string>& nodes) {
  const std::vector<std::string> names = arguments.list("node");
  nodes.Add(names.begin(), names.end());
}

Flag label_flag() {
  return {"label", "KEY=VALUE", "Only the nodes that have this label; may be repeated"};
}

Arguments with_nodes_chosen(Context& context, const Arguments& arguments) {
  if (!arguments.knows("node") || !arguments.knows("label")) {
    return arguments;
  }
  std::vector<std::string> names = arguments.list("node");
  if (const auto labels = arguments.pairs("label"); !labels.empty()) {
    const std::vector<v1::FleetNode> nodes = find_nodes(context, std::exchange(names, {}));
    for (const v1::FleetNode& node : nodes) {
      if (std::ranges::all_of(labels, [&](const auto& label) {
            return node.labels().contains(label.first) &&
                   node.labels().at(label.first) == label.second;
          })) {
        // A name also finds what its machine pushed under other ids.
        const bool is_plain = node.name().find(',') == std::string::npos && node.name() != "all" &&
                              std::ranges::count(nodes, node.name(), &v1::FleetNode::name) == 1;
        names.push_back(is_plain ? node.name() : node.id());
      }
    }
    if (names.empty()) {
      fail(ErrorKind::not_found, "no node matches {:.200}; 'benchctl nodes' lists the labels",
           fmt::to_string(fmt::join(arguments.values("label"), " and ")));
    }
  }
  return names.empty() ? arguments
                       : arguments.with_value("node", fmt::to_string(fmt::join(names, ",")));
}

std::vector<v1::FleetNode> nodes_to_ask(Context& context, const Arguments& arguments) {
  if (!arguments.has("node")) {
    return {};
  }
  std::vector<v1::FleetNode> nodes = find_nodes(context, arguments.list("node"));
  std::erase_if(nodes, [](const auto& node) { return node.state() == v1::NODE_STATE_PUSHED; });
  if (nodes.empty()) {
    fail(ErrorKind::not_found, "the hub has no link to {:.80}, whose results were only sent to it",
         arguments.values("node").front());
  }
  return nodes;
}

ExitStatus ask_each_node(Context& context, std::vector<v1::FleetNode>& nodes,
                         const std::function<void(const v1::FleetNode&)>& ask) {
  ExitStatus status = ExitStatus::success;
  std::vector<v1::FleetNode> answered;
  for (const v1::FleetNode& node : nodes) {
    try {
      ask(node);
      answered.push_back(node);
    } catch (const Error& error) {
      context.note(fmt::format("{}: {}", node.name(), error.what()), Style::bad);
      const bool is_out_of_reach =
          error.kind() == ErrorKind::denied || error.kind() == ErrorKind::unavailable;
      status = std::max(status, is_out_of_reach ? ExitStatus::no_access : ExitStatus::bad_usage);
    }
  }
  nodes = std::move(answered);
  return status;
}

std::string json_by_node(const std::vector<v1::FleetNode>& nodes,
                         const std::vector<const google::protobuf::Message*>& replies) {
  google::protobuf::Struct all;
  google::protobuf::ListValue& list = *(*all.mutable_fields())["nodes"].mutable_list_value();
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    google::protobuf::Struct& entry = *list.add_values()->mutable_struct_value();
    parse_json(to_json_line(*replies.at(i)), entry);
    (*entry.mutable_fields())["node"].set_string_value(nodes[i].name());
  }
  return to_indented_json(all);
}

}  // namespace benchd::client
