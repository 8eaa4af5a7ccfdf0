#include "client/commands/command.h"
#include "client/queries.h"

namespace benchd::client {
namespace {

ExitStatus run_devices(Context& context, const Arguments& arguments) {
  if (context.is_alone_in_allocation()) {
    context.use_transient_daemon();
  }
  v1::ListDevicesRequest request;
  read_nodes(arguments, *request.mutable_nodes());
  context.printer().devices(context.client().call<v1::ListDevicesResponse>(request));
  return ExitStatus::success;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .summary = "List the devices with their specifications, and any unavailable back ends",
          .flags = {nodes_flag()},
          .run = run_devices};
}

}  // namespace benchd::client
