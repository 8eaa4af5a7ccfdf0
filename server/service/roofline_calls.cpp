#include <set>

#include "server/analysis/roofline.h"
#include "server/engine.h"
#include "server/planning/selection.h"
#include "server/service/service.h"

namespace benchd::server {

v1::GetRooflineResponse Service::get_roofline(const v1::GetRooflineRequest& request) const {
  const auto catalog = engine_.catalog();
  std::set<const NodeDevice*> named;
  for (const std::string& name : request.devices()) {
    const std::vector<const NodeDevice*> found = matching_devices(*catalog, name);
    named.insert(found.begin(), found.end());
  }
  v1::GetRooflineResponse response;
  for (const NodeDevice& device : catalog->devices()) {
    if (named.empty() || named.contains(&device)) {
      *response.add_rooflines() = describe_roofline(device.device, engine_.storage.rooflines);
    }
  }
  return response;
}

}  // namespace benchd::server
