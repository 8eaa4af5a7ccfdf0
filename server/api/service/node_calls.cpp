#include "common/wording/device_words.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "server/fleet/node_link.h"
#include "server/fleet/overview.h"

namespace benchd::server {
namespace {

v1::ListDevicesResponse own_devices(Engine& engine) {
  const auto catalog = engine.catalog();
  v1::ListDevicesResponse response;
  call_on(engine.loop, [&] {
    for (const NodeDevice& device : catalog->devices()) {
      *response.add_devices() = engine.dispatcher.describe(device);
    }
  });
  const auto& unavailable = catalog->unavailable_backends();
  response.mutable_unavailable_backends()->Add(unavailable.begin(), unavailable.end());
  return response;
}

v1::ListWorkloadsResponse own_workloads(const Engine& engine) {
  const auto catalog = engine.catalog();
  v1::ListWorkloadsResponse response;
  response.mutable_workloads()->Add(catalog->workloads().begin(), catalog->workloads().end());
  return response;
}

}  // namespace

std::shared_ptr<void> Service::hold_open() const { return engine_.activity.hold(); }

v1::GetNodeResponse Service::get_node(const Caller& caller) const {
  v1::GetNodeResponse response;
  *response.mutable_node() = engine_.node;
  response.set_caller(caller.name);
  response.set_role(caller.role);
  return response;
}

v1::ListDevicesResponse Service::list_devices(const v1::ListDevicesRequest& request) const {
  v1::ListDevicesResponse response;
  for (const Member& member : settled(engine_.fleet.select(request.nodes()))) {
    response.MergeFrom(member.link ? member.link->devices() : own_devices(engine_));
  }
  if (request.with_words()) {
    for (v1::Device& device : *response.mutable_devices()) {
      *device.mutable_words() = describe_device(device);
    }
  }
  return response;
}

v1::ListWorkloadsResponse Service::list_workloads(const v1::ListWorkloadsRequest& request) const {
  v1::ListWorkloadsResponse response;
  for (const Member& member : engine_.fleet.select(request.nodes())) {
    if (member.link) {
      merge_node_workloads(response, member.link->workloads());
    } else {
      response = own_workloads(engine_);  // It comes first.
    }
  }
  return response;
}

}  // namespace benchd::server
