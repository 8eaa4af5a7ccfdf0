#include "client/commands/command.h"
#include "client/queries.h"

namespace benchd::client {
namespace {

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

Command workloads_command() {
  return {.name = "workloads",
          .summary = "List the workloads and their variants",
          .operands = {"[WORKLOAD]", 0, 1},
          .flags = {nodes_flag()},
          .run = run_workloads};
}

}  // namespace benchd::client
