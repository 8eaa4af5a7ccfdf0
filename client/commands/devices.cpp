#include "client/commands/command.h"

namespace benchd::client {
namespace {

ExitStatus run_devices(Context& context, const Arguments& /*arguments*/) {
  context.printer().devices(context.client().list_devices());
  return ExitStatus::success;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .summary = "List the devices with their specifications, and any unavailable back ends",
          .run = run_devices};
}

}  // namespace benchd::client
