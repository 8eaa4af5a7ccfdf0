#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/node/devices/catalog.h"

namespace benchd::server {

// Which OpenCL platforms a submission means. A back end without platforms is not affected by it.
class PlatformChoice {
 public:
  // Throws at a name that fits none of the node's platforms, or several.
  PlatformChoice(const Catalog& catalog, const v1::JobSpec& spec);

  [[nodiscard]] bool was_given() const { return all_ || !named_.empty(); }
  // Those of one back end's routes to one device that it takes in, a list for each platform.
  [[nodiscard]] std::vector<std::vector<Route>> split(const std::vector<Route>& offered) const;

 private:
  std::set<std::string> named_;
  bool all_ = false;
};

}  // namespace benchd::server
