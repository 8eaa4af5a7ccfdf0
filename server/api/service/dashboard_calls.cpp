#include <functional>

#include "common/wording/result_words.h"
#include "server/api/service/engine.h"
#include "server/api/service/result_filter.h"
#include "server/api/service/service.h"

namespace benchd::server {

v1::GetContentsResponse Service::get_contents(const v1::GetContentsRequest& request) const {
  const storage::ResultStore& results = engine_.storage.results;
  const v1::ResultFilter filter = resolve_filter(results, request.filter());
  // `chosen` is what the filter itself has in that field.
  const auto list = [&](const std::string& field, const std::string& chosen, auto& found) {
    for (const std::string& value : results.values_of_field(field)) {
      v1::QueryResultsRequest query;
      query.set_page_size(1);
      *query.mutable_filter() = filter;
      v1::ResultFilter::GetReflection()->SetString(
          query.mutable_filter(), v1::ResultFilter::descriptor()->FindFieldByName(field), value);
      if ((chosen.empty() || chosen == value) &&
          !results.find(query, possible_spellings).results().empty()) {
        *found.Add() = value;
      }
    }
  };
  v1::GetContentsResponse response;
  list("workload", filter.workload(), *response.mutable_workloads());
  list("suite", filter.suite(), *response.mutable_suites());
  for (const std::string& name : results.tag_names()) {
    response.add_tags(name);
  }
  return response;
}

v1::GetRevisionResponse Service::get_revision() const {
  // The version's first word is the length of the log, so the second hash ignores results.
  const std::string version = verdicts_version();
  const std::hash<std::string> hash;
  v1::GetRevisionResponse response;
  response.set_revision(
      fmt::format("{:x}-{:x}", hash(version), hash(version.substr(version.find(' ')))));
  return response;
}

v1::GetGlossaryResponse Service::get_glossary() {
  v1::GetGlossaryResponse response;
  for (const auto& [flag, fact] : describe_flags()) {
    (*response.mutable_flags())[flag] = fact;
  }
  return response;
}

}  // namespace benchd::server
