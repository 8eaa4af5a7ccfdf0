#include "client/commands/check/scope.h"

#include "client/session/nodes.h"

namespace benchd::client {

std::vector<Flag> scope_flags_and(const std::vector<Flag>& more) {
  std::vector<Flag> flags{
      {"node", "LIST", "Only these nodes, by name or id"},
      label_flag(),
      {"device", "DEVICE", "Only cpu, gpu, gpu:N or the device with this id"},
      {"workload", "NAME", "Only this workload"},
      {"suite", "NAME", "Only the series that this suite runs"},
      {"series-key", "KEY", "Only this series"},
  };
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

v1::CheckScope read_scope(const Arguments& arguments) {
  const auto text = [&](const std::string& flag) { return arguments.text(flag).value_or(""); };
  v1::CheckScope scope;
  scope.set_node(text("node"));
  scope.set_device(text("device"));
  scope.set_workload(text("workload"));
  scope.set_suite(text("suite"));
  scope.set_series_key(text("series-key"));
  return scope;
}

}  // namespace benchd::client
