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

v1::ListDevicesResponse Service::list_devices() const {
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

v1::ListWorkloadsResponse Service::list_workloads() const {
  const auto catalog = engine_.catalog();
  v1::ListWorkloadsResponse response;
  response.mutable_workloads()->Add(catalog->workloads().begin(), catalog->workloads().end());
  return response;
}

}  // namespace benchd::server
