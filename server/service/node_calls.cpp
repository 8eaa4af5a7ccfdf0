#include "server/clock.h"
#include "server/engine.h"
#include "server/service/service.h"

namespace benchd::server {

std::shared_ptr<void> Service::hold_open() const { return engine_.activity.hold(); }

v1::GetNodeResponse Service::get_node(const Caller& caller) const {
  v1::GetNodeResponse response;
  *response.mutable_node() = engine_.node;
  response.set_caller(caller.name);
  response.set_role(caller.role);
  return response;
}

v1::ListDevicesResponse Service::list_devices(const v1::ListDevicesRequest& /*request*/) const {
  const auto catalog = engine_.catalog();
  v1::ListDevicesResponse response;
  call_on(engine_.loop, [&] {
    for (const NodeDevice& device : catalog->devices()) {
      *response.add_devices() = engine_.dispatcher.describe(device);
    }
  });
  const auto& unavailable = catalog->unavailable_backends();
  response.mutable_unavailable_backends()->Add(unavailable.begin(), unavailable.end());
  return response;
}

v1::ListWorkloadsResponse Service::list_workloads(
    const v1::ListWorkloadsRequest& /*request*/) const {
  const auto catalog = engine_.catalog();
  v1::ListWorkloadsResponse response;
  response.mutable_workloads()->Add(catalog->workloads().begin(), catalog->workloads().end());
  return response;
}

v1::ListNodesResponse Service::list_nodes(const v1::ListNodesRequest& /*request*/) const {
  const auto count = [&](v1::JobState state) {
    return static_cast<std::uint32_t>(engine_.storage.jobs.ids_in_state(state).size());
  };
  v1::ListNodesResponse response;
  v1::FleetNode& node = *response.add_nodes();
  node.set_id(engine_.node.id());
  node.set_name(engine_.node.name());
  node.set_version(engine_.node.version());
  node.set_state(v1::NODE_STATE_ONLINE);
  node.set_local(true);
  *node.mutable_last_contact() = timestamp_now();
  *node.mutable_devices() = list_devices({}).devices();
  node.set_queued_jobs(count(v1::JOB_STATE_QUEUED));
  node.set_running_jobs(count(v1::JOB_STATE_RUNNING));
  return response;
}

}  // namespace benchd::server
