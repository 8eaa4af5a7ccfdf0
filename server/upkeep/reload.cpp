#include "server/upkeep/reload.h"

#include <algorithm>
#include <iterator>
#include <set>

namespace benchd::server {

std::vector<std::string> adopt_settings(Config& running, const Config& wanted) {
  running.default_timeout = wanted.default_timeout;
  running.missing_device_timeout = wanted.missing_device_timeout;
  running.limits.artifact_bytes = wanted.limits.artifact_bytes;
  running.retention = wanted.retention;
  const std::set<std::string> adopted{
      "default_timeout",  "missing_device_timeout", "limits.artifact_bytes",  "retention.samples",
      "retention.inputs", "retention.artifacts",    "retention.unused_inputs"};

  std::vector<std::pair<std::string, std::string>> differences;
  std::ranges::set_symmetric_difference(running.file_values, wanted.file_values,
                                        std::back_inserter(differences));
  std::vector<std::string> keys;
  for (const auto& [key, value] : differences) {
    if (!adopted.contains(key) && std::ranges::count(keys, key) == 0) {
      keys.push_back(key);
    }
  }
  return keys;
}

}  // namespace benchd::server
