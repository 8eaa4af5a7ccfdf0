#include "benchd/v1/fleet.pb.h"
#include "client/output/labels.h"
#include "client/session/command.h"
#include "client/session/queries.h"
#include "common/error.h"

namespace benchd::client {
namespace {

void mention_other_nodes(Context& context) {
  try {
    const auto listed = context.client().call<v1::ListNodesResponse>(v1::ListNodesRequest());
    if (listed.nodes_size() > 1) {
      context.note("These are the hub's own devices; --node all adds those of " +
                   count_of(listed.nodes().size() - 1, "other node"));
    }
  } catch (const Error& error) {
    // A daemon that is too old to list nodes has none.
    if (error.kind() != ErrorKind::unsupported) {
      throw;
    }
  }
}

ExitStatus run_devices(Context& context, const Arguments& arguments) {
  if (context.is_alone_in_allocation()) {
    context.use_transient_daemon();
  }
  v1::ListDevicesRequest request;
  read_nodes(arguments, *request.mutable_nodes());
  context.printer().devices(context.client().call<v1::ListDevicesResponse>(request));
  if (request.nodes().empty() && context.format() == Format::table) {
    mention_other_nodes(context);
  }
  return ExitStatus::success;
}

ExitStatus run_workloads(Context& context, const Arguments& arguments) {
  if (context.is_alone_in_allocation()) {
    context.use_transient_daemon();
  }
  context.learn_workloads_of(arguments.list("node"));
  const Catalogue& catalogue = context.catalogue();
  if (!arguments.operands().empty()) {
    context.printer().workloads({&catalogue.require(arguments.operands().front()), 1});
    return ExitStatus::success;
  }
  context.printer().workloads(catalogue.workloads());
  if (catalogue.workloads().empty()) {
    context.note("This node offers no workloads; 'benchctl devices' says why", Style::caution);
  }
  return ExitStatus::success;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .summary = "List the devices with their specifications, and any unavailable back ends",
          .flags = {nodes_flag(), label_flag()},
          .run = run_devices};
}

Command workloads_command() {
  return {.name = "workloads",
          .summary = "List the workloads and their variants",
          .operands = {"[WORKLOAD]", 0, 1},
          .flags = {nodes_flag(), label_flag()},
          .run = run_workloads};
}

}  // namespace benchd::client
