#include "server/node/queue/keys.h"

#include <fmt/core.h>

#include <map>

#include "server/node/devices/catalog.h"
#include "storage/files/digest.h"
#include "storage/results/upgrade.h"

namespace benchd::server {
namespace {

using KeyParameters = std::map<std::string, std::string>;

// Each field is a netstring ("5:nbody,"), so no two lists of fields give the same bytes.
std::string key_of(std::vector<std::string> fields, const KeyParameters& parameters) {
  for (const auto& [name, value] : parameters) {
    fields.push_back(name);
    fields.push_back(value);
  }
  storage::Sha256 hash;
  for (const std::string& field : fields) {
    hash.update(fmt::format("{}:{},", field.size(), field));
  }
  return hash.finish().substr(0, 16);
}

}  // namespace

void set_keys(const v1::Workload& workload, v1::Result& result, const std::string& device_uuid) {
  KeyParameters problem;
  KeyParameters execution;
  for (const auto& [name, value] : result.params()) {
    const v1::Parameter* declared = find_parameter(workload, name);
    const v1::Parameter& parameter = declared ? *declared : v1::Parameter::default_instance();
    const bool neutral = parameter.has_neutral_value() && parameter.neutral_value() == value;
    if (!neutral && parameter.role() != v1::PARAMETER_ROLE_MEASUREMENT) {
      (parameter.role() == v1::PARAMETER_ROLE_EXECUTION ? execution : problem)[name] = value;
    }
  }
  result.set_problem_key(
      key_of({result.workload(), std::to_string(result.problem_version())}, problem));
  const auto quota = result.environment().find("cpu_quota");
  if (quota != result.environment().end() && result.device().name() == "cpu") {
    execution[quota->first] = quota->second;
  }
  const std::string& device = device_uuid.empty() ? result.device().id() : device_uuid;
  const std::string key =
      key_of({result.problem_key(), device, result.backend(), result.platform(), result.variant(),
              std::to_string(result.variant_revision()), std::to_string(result.harness_revision())},
             execution);
  result.set_series_key(
      device == result.device().id() ? key : storage::fleet_wide_series_key(key, result.node_id()));
}

}  // namespace benchd::server
