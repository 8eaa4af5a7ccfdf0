#include "server/node/planning/platform_choice.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "common/error.h"
#include "common/text/words.h"

namespace benchd::server {
namespace {

// The version is searched too: PoCL's name is "Portable Computing Language".
std::string full_platform_name(const Catalog& catalog, const std::string& part) {
  std::set<std::string> known;
  std::set<std::string> fitting;
  for (const NodeDevice& device : catalog.devices()) {
    for (const v1::DeviceBackend& backend : device.device.backends()) {
      const std::string& name = backend.platform();
      if (name.empty()) {
        continue;
      }
      if (boost::iequals(name, part)) {
        return name;
      }
      known.insert(name);
      if (boost::icontains(name, part) || boost::icontains(backend.runtime_version(), part)) {
        fitting.insert(name);
      }
    }
  }
  if (fitting.empty()) {
    fail(ErrorKind::invalid_input, "unknown OpenCL platform '{:.80}'; {}", part,
         suggest(part, {known.begin(), known.end()}));
  }
  if (fitting.size() > 1) {
    fail(ErrorKind::invalid_input, "'{:.80}' fits several OpenCL platforms: {}", part,
         fmt::join(fitting, ", "));
  }
  return *fitting.begin();
}

}  // namespace

PlatformChoice::PlatformChoice(const Catalog& catalog, const v1::JobSpec& spec) {
  for (const std::string& name : spec.platforms()) {
    if (name == "all") {
      all_ = true;
    } else {
      named_.insert(full_platform_name(catalog, name));
    }
  }
}

std::vector<std::vector<Route>> PlatformChoice::split(const std::vector<Route>& offered) const {
  std::vector<std::vector<Route>> lists;
  for (const Route& route : offered) {
    const std::string& platform = route.access.platform();
    const bool wanted = was_given() ? all_ || platform.empty() || named_.contains(platform)
                                    : platform == offered.front().access.platform();
    if (!wanted) {
      continue;
    }
    auto list = std::ranges::find_if(
        lists, [&](const auto& known) { return known.front().access.platform() == platform; });
    if (list == lists.end()) {
      list = lists.emplace(list);
    }
    list->push_back(route);
  }
  return lists;
}

}  // namespace benchd::server
