#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <map>
#include <span>

#include "benchd/v1/fleet.pb.h"
#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "client/session/command.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/text/words.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

Span node_state_label(const v1::FleetNode& node) {
  switch (node.state()) {
    case v1::NODE_STATE_ONLINE:
      return {"online", Style::good};
    case v1::NODE_STATE_UNREACHABLE:
      return {"unreachable", Style::bad};
    case v1::NODE_STATE_REFUSED:
      return {"refused", Style::bad};
    case v1::NODE_STATE_CATCHING_UP:
      return {"catching up", Style::caution};
    case v1::NODE_STATE_PUSHED:
      return {"pushed"};
    default:
      return {"unknown"};
  }
}

// "cpu, 8 x NVIDIA H100"
std::string devices_in_brief(const v1::FleetNode& node) {
  std::vector<std::string> parts;
  std::map<std::string, int> gpus;
  for (const v1::Device& device : node.devices()) {
    if (device.kind() == v1::DEVICE_KIND_GPU) {
      ++gpus[device.model()];
    } else {
      parts.push_back(device.name());
    }
  }
  for (const auto& [model, count] : gpus) {
    parts.push_back(count == 1 ? model : fmt::format("{} x {}", count, model));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string queue_in_brief(const v1::FleetNode& node) {
  if (node.state() == v1::NODE_STATE_PUSHED) {
    return "";
  }
  return node.running_jobs() + node.queued_jobs() == 0
             ? "idle"
             : fmt::format("{} running, {} queued", node.running_jobs(), node.queued_jobs());
}

void print_node_remarks(const v1::ListNodesResponse& listed, Console& console) {
  Table remarks = definition_table(0);
  bool any = false;
  const auto add = [&](const v1::FleetNode& node, Style style, const std::string& text) {
    remarks.add_row({{node.name(), style}, {text}});
    any = true;
  };
  for (const v1::FleetNode& node : listed.nodes()) {
    if (!node.error().empty()) {
      add(node, Style::bad, node.error());
    }
    if (const auto held = std::ranges::find_if(node.devices(), is_drained);
        held != node.devices().end()) {
      add(node, Style::caution, held->unavailable_reason());
    }
    for (const std::string& warning : node.warnings()) {
      add(node, Style::caution, warning);
    }
    for (const v1::MissingDevice& missing : node.missing_devices()) {
      add(node, Style::caution,
          fmt::format("{} ({}) has been missing since {}", missing.device().name(),
                      missing.device().model(), local_time(missing.since())));
    }
  }
  if (any) {
    console.print({});
    remarks.print(console);
  }
}

void print_node_table(const v1::ListNodesResponse& listed, Console& console) {
  using enum Table::Layout;
  Table table({{"node"},
               {"id", left, 2},
               {"address", left, 1},
               {"state"},
               {"last contact"},
               {"devices"},
               {"queue"},
               {"version", left, 3},
               {"labels", wrapped}});
  for (const v1::FleetNode& node : listed.nodes()) {
    const bool online =
        node.state() == v1::NODE_STATE_ONLINE || node.state() == v1::NODE_STATE_CATCHING_UP;
    table.add_row({{node.name(), Style::bold},
                   {short_id(node.id())},
                   {node.local() ? "(this server)" : node.address(), Style::faint},
                   node_state_label(node),
                   {online ? "now" : local_time(node.last_contact())},
                   {devices_in_brief(node)},
                   {queue_in_brief(node), online ? Style::plain : Style::faint},
                   {node.version()},
                   {join_pairs(node.labels())}});
  }
  table.print(console);
  print_node_remarks(listed, console);
}

void print_nodes_as_csv(const v1::ListNodesResponse& listed, Console& console) {
  print_csv_row(console, {"name", "id", "address", "state", "last_contact", "devices",
                          "running_jobs", "queued_jobs", "version", "labels", "error", "warnings"});
  for (const v1::FleetNode& node : listed.nodes()) {
    print_csv_row(console,
                  {node.name(), node.id(), node.address(), node_state_label(node).text,
                   google::protobuf::util::TimeUtil::ToString(node.last_contact()),
                   devices_in_brief(node), fmt::to_string(node.running_jobs()),
                   fmt::to_string(node.queued_jobs()), node.version(), join_pairs(node.labels()),
                   node.error(), fmt::format("{}", fmt::join(node.warnings(), "; "))});
  }
}

void print_nodes(Context& context, const v1::ListNodesResponse& listed) {
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(listed);
      break;
    case Format::csv:
      print_nodes_as_csv(listed, context.out());
      break;
    case Format::table:
      print_node_table(listed, context.out());
      break;
  }
}

void print_one_node(Context& context, const v1::FleetNode& node) {
  v1::ListNodesResponse listed;
  *listed.add_nodes() = node;
  print_nodes(context, listed);
}

void add_invited_node(Context& context, const Arguments& arguments) {
  if (arguments.operands().size() < 2) {
    fail(ErrorKind::invalid_input,
         "usage: benchctl nodes add INVITE; 'benchctl invite' on the node prints one");
  }
  v1::AddNodeRequest request;
  // A paste may have split it.
  request.set_invite(
      valid_utf8(fmt::to_string(fmt::join(std::span(arguments.operands()).subspan(1), ""))));
  for (const auto& [name, value] : arguments.pairs("label")) {
    (*request.mutable_labels())[name] = value;
  }
  print_one_node(context, context.client().call<v1::AddNodeResponse>(request).node());
}

void label_named_node(Context& context, const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.operands();
  if (words.size() < 2 || (words.size() == 2 && !arguments.has("label"))) {
    fail(ErrorKind::invalid_input, "usage: benchctl nodes label NODE KEY=VALUE|KEY-...");
  }
  v1::LabelNodeRequest request;
  request.set_node(words[1]);
  for (const auto& [name, value] : arguments.pairs("label")) {
    (*request.mutable_labels())[name] = value;
  }
  for (const std::string& word : std::span(words).subspan(2)) {
    if (const std::size_t sign = word.find('='); sign != std::string::npos) {
      (*request.mutable_labels())[word.substr(0, sign)] = word.substr(sign + 1);
    } else if (word.ends_with('-')) {
      request.add_removed_labels(word.substr(0, word.size() - 1));
    } else {
      fail(ErrorKind::invalid_input,
           "'{:.80}' is neither KEY=VALUE, which sets a label, nor KEY-, which removes one", word);
    }
  }
  print_one_node(context, context.client().call<v1::LabelNodeResponse>(request).node());
}

void remove_named_node(Context& context, const Arguments& arguments) {
  if (arguments.operands().size() != 2) {
    fail(ErrorKind::invalid_input, "usage: benchctl nodes remove NODE");
  }
  v1::RemoveNodeRequest request;
  request.set_node(arguments.operands()[1]);
  const v1::FleetNode node = context.client().call<v1::RemoveNodeResponse>(request).node();
  if (context.format() != Format::table) {
    print_one_node(context, node);
  }
  context.note(fmt::format("Removed {}; its results stay, and are no longer judged. {}",
                           node.name(),
                           node.state() == v1::NODE_STATE_PUSHED
                               ? "It comes back if it pushes another"
                               : "The hub's token holds there until 'benchctl token revoke'"));
}

ExitStatus run_nodes(Context& context, const Arguments& arguments) {
  const std::string action = arguments.operands().empty() ? "list" : arguments.operands().front();
  if (action == "add") {
    add_invited_node(context, arguments);
  } else if (action == "label") {
    label_named_node(context, arguments);
  } else if (action != "list" && action != "remove") {
    fail(ErrorKind::invalid_input, "unknown action '{:.80}'; {}", action,
         suggest(action, {"list", "add", "label", "remove"}));
  } else if (arguments.has("label")) {
    fail(ErrorKind::invalid_input, "--label goes with 'nodes add' and 'nodes label'");
  } else if (action == "remove") {
    remove_named_node(context, arguments);
  } else if (arguments.operands().size() > 1) {
    fail(ErrorKind::invalid_input, "usage: benchctl nodes [list]");
  } else {
    print_nodes(context, context.client().call<v1::ListNodesResponse>(v1::ListNodesRequest()));
  }
  return ExitStatus::success;
}

}  // namespace

Command nodes_command() {
  return {.name = "nodes",
          .summary = "List a hub's nodes, or add, label or remove one",
          .operands = {"[add INVITE | label NODE KEY=VALUE|KEY-... | remove NODE]", 0,
                       Operands::any_number},
          .flags = {{"label", "KEY=VALUE", "A label for the node; may be repeated"}},
          .run = run_nodes};
}

}  // namespace benchd::client
