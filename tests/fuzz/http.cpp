// A request's head, its token and target, and a query for each type of field that a route can fill.

#include "benchd/v1/check.pb.h"
#include "benchd/v1/service.pb.h"
#include "server/api/http/parameters.h"
#include "server/api/http/wire.h"
#include "server/base/text.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {
namespace {

namespace http = server::http;

template <typename Request>
void try_query(const http::Target& target, const std::vector<http::Parameter>& parameters) {
  Request request;
  http::fill_request(request, parameters, target.query);
  require(Request().ParseFromString(request.SerializeAsString()));
}

void try_target(std::string_view text) {
  http::Target target = http::parse_target(text);
  require(is_utf8(target.path));
  if (const auto id = http::match_path("/jobs/{id}/events", target.path)) {
    require(target.path == "/jobs/" + *id + "/events" && id->find('/') == std::string::npos);
  }
  http::wants_csv(target.query);
  if (target.path.ends_with('j')) {
    try_query<v1::ListJobsRequest>(target, {{"state", "states"}, {"page_size", "page_size"}});
  } else if (target.path.ends_with('c')) {
    try_query<v1::CheckHealthRequest>(target, {{"max_age", "max_age_s"}, {"all", "all_series"}});
  } else if (target.path.ends_with('d')) {
    try_query<v1::ListDevicesRequest>(target, {{"node", "nodes"}});
  } else {
    try_query<v1::QueryResultsRequest>(target, {{"node", "filter.node"},
                                                {"status", "filter.status"},
                                                {"tag.", "filter.tags"},
                                                {"since", "filter.since"}});
  }
}

}  // namespace

void try_input(std::string_view input) {
  std::string target(input);
  if (!input.starts_with('/')) {
    const auto head = http::parse_head(input);
    if (!head) {
      return;
    }
    require(head->refusal || (head->bytes > 0 && head->bytes <= input.size()));
    const std::string authorization = head->request.header("authorization");
    require(!server::bearer_secret(authorization).starts_with(' '));
    target = head->request.target;
  }
  try {
    try_target(target);
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::invalid_input);
    require(is_utf8(http::error_response(http::Status::bad_request, error.what()).body));
  }
}

}  // namespace benchd::fuzz
