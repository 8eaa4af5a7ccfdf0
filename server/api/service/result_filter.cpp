#include "server/api/service/result_filter.h"

#include <set>
#include <utility>

#include "common/error.h"
#include "common/model/parameters.h"
#include "server/node/planning/sweep.h"

namespace benchd::server {

v1::ResultFilter resolve_filter(const storage::ResultStore& results, v1::ResultFilter filter) {
  constexpr std::size_t max_filters = 128;
  if (filter.params().size() + filter.tags().size() + filter.environment().size() > max_filters) {
    fail(ErrorKind::over_limit, "a query can filter on at most {} parameters and tags",
         max_filters);
  }
  if (!filter.job_id().empty()) {
    filter.set_job_id(results.resolve_job(filter.job_id()));
  }
  for (const auto& [name, value] : std::exchange(*filter.mutable_params(), {})) {
    (*filter.mutable_params())[parameter_name(name)] = value;
  }
  return filter;
}

// Stored results outlive the workers that declared their parameters, so every type is tried.
std::vector<std::string> possible_spellings(const std::string& text) {
  std::set<std::string> spellings{text};
  for (const v1::ParameterType type : {v1::PARAMETER_TYPE_REAL, v1::PARAMETER_TYPE_SIZE,
                                       v1::PARAMETER_TYPE_DURATION, v1::PARAMETER_TYPE_BOOLEAN}) {
    v1::Parameter parameter;
    parameter.set_type(type);
    try {
      spellings.insert(canonical_value(parameter, text));
    } catch (const Error&) {
      continue;
    }
  }
  return {spellings.begin(), spellings.end()};
}

}  // namespace benchd::server
