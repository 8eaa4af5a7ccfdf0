#include "server/queue/keys.h"

#include <fmt/core.h>

#include <map>

#include "server/devices/catalog.h"
#include "storage/digest.h"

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

void set_keys(const v1::Workload& workload, v1::Result& result) {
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
  result.set_series_key(
      key_of({result.problem_key(), result.device().id(), result.backend(), result.platform(),
              result.variant(), std::to_string(result.variant_revision()),
              std::to_string(result.harness_revision())},
             execution));
}

}  // namespace benchd::server
