#include "server/api/http/routes.h"

#include <google/protobuf/empty.pb.h>

#include "common/error.h"
#include "common/model/json.h"
#include "common/remote/methods.h"
#include "common/wording/acceptance_report.h"
#include "server/api/http/csv_replies.h"
#include "server/api/http/events.h"
#include "server/api/http/filter_checks.h"
#include "server/api/http/metrics.h"
#include "server/api/http/openapi.h"

namespace benchd::server::http {
namespace {

using Parameters = std::vector<Parameter>;

Parameters operator+(Parameters first, const Parameters& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// `prefix` goes before each name, and `holder` is the field that holds the ResultFilter.
Parameters filter_parameters(const std::string& prefix = "", const std::string& holder = "filter") {
  Parameters parameters{
      {"workload", "workload", "Of this workload"},
      {"node", "node", "From these nodes, by name or id"},
      {"device", "device", "From cpu, gpu, gpu:N, or an id or its prefix"},
      {"backend", "backend", "From this back end"},
      {"platform", "platform", "From the OpenCL platform with this whole name"},
      {"variant", "variant", "Of this variant"},
      {"status", "status", "With this status"},
      {"regime", "regime", "Bursts, or soaks"},
      {"suite", "suite", "Run by this suite"},
      {"job_id", "job_id", "Of this job"},
      {"request_id", "request_id", "Of this submission"},
      {"problem_key", "problem_key", "Of this problem, on any device"},
      {"series_key", "series_key", "Of this series"},
      {"param.", "params", "With this value of the parameter NAME"},
      {"tag.", "tags", "With this value of the tag NAME"},
      {"environment.", "environment", "With this value of NAME in its environment"},
      {"since", "since", "Started then or later: 2h, 7d, 2026-03-01 (UTC) or an RFC 3339 time"},
      {"until", "until", "Started before then"},
  };
  for (Parameter& parameter : parameters) {
    parameter.name.insert(0, prefix);
    parameter.field.insert(0, holder + ".");
  }
  return parameters;
}

Parameters page_parameters() {
  return {{"page_size", "page_size", "The most entries in the reply"},
          {"page_token", "page_token", "The next_page_token of the page before"}};
}

Parameters node_parameters() { return {{"node", "nodes", "Only of these nodes, by name or id"}}; }

Parameters words_parameters() {
  return {{"with_words", "with_words", "Adds how it reads to people"}};
}

// A dashboard looks at the whole fleet, where a request over gRPC means the one node.
template <typename Input>
Input on_all_nodes(Input input) {
  if (input.nodes().empty()) {
    input.add_nodes("all");
  }
  return input;
}

// Completes a route that answers with the JSON of `ask(call, input)`.
template <typename Input, typename Ask>
Route unary(Route route, Ask ask) {
  route.method = &method_taking(*Input::descriptor());
  route.operation = route.method->name();
  route.input = &Input::default_instance();
  route.serve = [ask](const Call& call) {
    std::string json = to_json_line(ask(call, call.input_as<Input>()));
    call.responder.send(json_response(std::move(json)));
  };
  return route;
}

void send_acceptance_report(const Call& call) {
  auto request = on_all_nodes(call.input_as<v1::GetAcceptanceRequest>());
  request.set_with_results(true);
  const v1::GetAcceptanceResponse tests = call.service.get_acceptance(request);
  if (tests.nodes().empty()) {
    fail(ErrorKind::not_found, "there is no such acceptance test; 'benchctl accept' runs one");
  }
  call.responder.send({.headers = {{"Content-Type", "text/html; charset=utf-8"},
                                   {"Content-Disposition", "attachment; filename=acceptance.html"}},
                       .body = acceptance_as_html(tests)});
}

std::vector<Route> fleet_routes() {
  const Parameters which_tests =
      node_parameters() +
      Parameters{{"request_id", "request_id", "That of this submission instead"}};
  return {
      unary<v1::GetNodeRequest>(
          {.path = "/api/v1/node", .summary = "This node, and who it takes the caller for"},
          [](const Call& call, const auto&) { return call.service.get_node(call.caller); }),
      unary<v1::ListNodesRequest>(
          {.path = "/api/v1/nodes", .summary = "This node and, on a hub, the others"},
          [](const Call& call, const auto& input) { return call.service.list_nodes(input); }),
      unary<v1::ListDevicesRequest>({.path = "/api/v1/devices",
                                     .summary = "The devices",
                                     .parameters = node_parameters() + words_parameters()},
                                    [](const Call& call, const auto& input) {
                                      return call.service.list_devices(on_all_nodes(input));
                                    }),
      unary<v1::ListWorkloadsRequest>(
          {.path = "/api/v1/workloads",
           .summary = "The workloads, with their parameters, variants and metrics",
           .parameters = node_parameters()},
          [](const Call& call, const auto& input) {
            return call.service.list_workloads(on_all_nodes(input));
          }),
      unary<v1::GetAcceptanceRequest>(
          {.path = "/api/v1/acceptance",
           .summary = "Each node's newest acceptance test, check by check",
           .parameters =
               which_tests + Parameters{{"with_results", "with_results",
                                         "Adds the results, with their timelines and counters"}}},
          [](const Call& call, const auto& input) {
            return call.service.get_acceptance(on_all_nodes(input));
          }),
      {.path = "/api/v1/acceptance/report",
       .operation = "GetAcceptanceReport",
       .summary = "The same as the file that benchctl accept --report writes",
       .method = &method_taking(*v1::GetAcceptanceRequest::descriptor()),
       .input = &v1::GetAcceptanceRequest::default_instance(),
       .parameters = which_tests,
       .body = Body::html,
       .serve = send_acceptance_report},
      unary<v1::GetRooflineRequest>(
          {.path = "/api/v1/roofline",
           .summary = "Each device's measured ceilings, with results as points",
           .parameters = Parameters{{"device", "devices", "Only of cpu, gpu, gpu:N or this id"}} +
                         node_parameters()},
          [](const Call& call, const auto& input) {
            return call.service.get_roofline(on_all_nodes(input));
          }),
  };
}

std::vector<Route> job_routes() {
  return {
      unary<v1::ListJobsRequest>(
          {.path = "/api/v1/jobs",
           .summary = "Jobs, newest first",
           .parameters = Parameters{{"state", "states", "In one of these states"},
                                    {"workload", "workload", "Of this workload"},
                                    {"node", "node", "On these nodes, by name or id"},
                                    {"submitted_by", "submitted_by", "Of this submitter"},
                                    {"next_first", "next_first",
                                     "Only queued jobs, the next to start first"}} +
                         page_parameters(),
           .serve_csv = send_jobs_csv},
          [](const Call& call, const auto& input) { return call.service.list_jobs(input); }),
      unary<v1::GetJobRequest>(
          {.path = "/api/v1/jobs/{id}",
           .summary = "One job",
           .id_field = "job_id",
           .parameters = {{"include_log", "include_log", "Adds what its workers printed"}}},
          [](const Call& call, const auto& input) { return call.service.get_job(input); }),
      {.path = "/api/v1/jobs/{id}/events",
       .operation = "WatchJob",
       .summary = "A job's events as server-sent events, until it ends",
       .method = &method_taking(*v1::WatchJobsRequest::descriptor()),
       .input = &v1::WatchedJob::default_instance(),
       .id_field = "job_id",
       .parameters = {{"after_sequence", "after_sequence",
                       "The id of the last event received; the header Last-Event-ID overrides it"}},
       .body = Body::events,
       .serve = send_job_events},
  };
}

std::vector<Route> result_routes() {
  return {
      unary<v1::QueryResultsRequest>(
          {.path = "/api/v1/results",
           .summary = "The results that meet every filter, the most recently stored first",
           .parameters = filter_parameters() + page_parameters() + words_parameters() +
                         Parameters{{"oldest_first", "oldest_first", "Begins with the oldest"},
                                    {"include_samples", "include_samples",
                                     "Adds the samples, the trace and the timeline"}},
           .serve_csv = send_results_csv,
           .check = check_only_filter},
          [](const Call& call, const auto& input) { return call.service.query_results(input); }),
      unary<v1::GetResultRequest>(
          {.path = "/api/v1/results/{id}",
           .summary = "One result, with its samples",
           .id_field = "result_id",
           .parameters = words_parameters()},
          [](const Call& call, const auto& input) { return call.service.get_result(input); }),
      unary<v1::ListDeletionsRequest>(
          {.path = "/api/v1/deletions",
           .summary = "Who deleted which results, the newest first",
           .parameters = page_parameters()},
          [](const Call& call, const auto& input) { return call.service.list_deletions(input); }),
  };
}

std::vector<Route> analysis_routes() {
  return {
      unary<v1::QuerySeriesRequest>(
          {.path = "/api/v1/series",
           .summary = "A row with time and value for each valid result, in the order of storing",
           .parameters = filter_parameters() + page_parameters() +
                         Parameters{{"metric", "metric", "This metric, not the headline"},
                                    {"with_invalid", "with_invalid",
                                     "Adds invalid and failed results, without a value"},
                                    {"newest_first", "newest_first", "Begins with the newest"}},
           .serve_csv = send_series_csv,
           .check = check_series_query},
          [](const Call& call, const auto& input) { return call.service.query_series(input); }),
      unary<v1::CompareRequest>(
          {.path = "/api/v1/compare",
           .summary = "Ranks devices; or compares what the before. and after. filters find",
           .parameters =
               filter_parameters() + filter_parameters("before.", "before") +
               filter_parameters("after.", "after") +
               Parameters{
                   {"limit", "limit", "The most contenders in each ranking, or differences"},
                   {"by_model", "by_model", "Ranks models in place of devices"},
                   {"every_series", "every_series",
                    "Ranks every variant, not only each device's best"},
                   {"skip", "skip", "Leaves out so many rankings, which an earlier reply had"},
                   {"fail_on_slower", "fail_on_slower",
                    "Adds a gate, which this loss of speed fails: 0.05"}},
           .check = check_compare_query},
          [](const Call& call, const auto& input) { return call.service.compare(input); }),
      unary<v1::QueryHistoryRequest>(
          {.path = "/api/v1/history",
           .summary = "The rate for each value of a tag, across revisions, with where it changed",
           .parameters = filter_parameters() +
                         Parameters{{"by", "by", "The tag, such as commit"},
                                    {"limit", "limit", "The most points of each history"}},
           .check = check_only_filter},
          [](const Call& call, const auto& input) { return call.service.query_history(input); }),
      unary<v1::CheckHealthRequest>(
          {.path = "/api/v1/check",
           .summary = "The verdict on each device, the gravest first",
           .parameters = {{"node", "scope.node", "On these nodes, by name or id"},
                          {"device", "scope.device", "On cpu, gpu, gpu:N or this id"},
                          {"workload", "scope.workload", "By this workload"},
                          {"suite", "scope.suite", "By this suite"},
                          {"series_key", "scope.series_key", "By this series"},
                          {"max_age", "max_age_s",
                           "A device with no run this recent is missing: 7d"},
                          {"all_series", "all_series", "Lists the series that are ok as well"}}},
          [](const Call& call, const auto& input) { return call.service.check_health(input); }),
  };
}

std::vector<Route> index_routes() {
  return {
      unary<v1::GetContentsRequest>(
          {.path = "/api/v1/contents",
           .summary = "The workloads and suites that have such results, and the names of all tags",
           .parameters = filter_parameters(),
           .check = check_only_filter},
          [](const Call& call, const auto& input) { return call.service.get_contents(input); }),
      unary<v1::ListSeriesRequest>(
          {.path = "/api/v1/contents/series",
           .summary = "The series that have such results, the most recently run first",
           .parameters = filter_parameters() + Parameters{{"limit", "limit", "The most series"}},
           .check = check_only_filter},
          [](const Call& call, const auto& input) { return call.service.list_series(input); }),
      unary<v1::GetRevisionRequest>(
          {.path = "/api/v1/revision",
           .summary = "A text that changes when results, baselines or devices do"},
          [](const Call& call, const auto&) { return call.service.get_revision(); }),
      unary<v1::GetGlossaryRequest>(
          {.path = "/api/v1/glossary", .summary = "What the flags of results mean"},
          [](const Call&, const auto&) { return Service::get_glossary(); }),
  };
}

void send_metrics(const Call& call) {
  call.responder.send({.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                       .body = call.metrics.text(call.service)});
}

std::vector<Route> daemon_routes() {
  const auto* nothing = &google::protobuf::Empty::default_instance();
  return {
      {.path = "/metrics",
       .operation = "GetMetrics",
       .summary = "Queues, health and the latest rates, for Prometheus",
       .method = &method_taking(*v1::CheckHealthRequest::descriptor()),
       .input = nothing,
       .body = Body::text,
       .serve = send_metrics},
      {.path = "/healthz",
       .operation = "GetLiveness",
       .summary = "Says \"ok\" while the daemon answers",
       .input = nothing,
       .body = Body::text,
       .serve =
           [](const Call& call) {
             call.responder.send({.headers = {{"Content-Type", "text/plain"}}, .body = "ok\n"});
           }},
      {.path = "/openapi.json",
       .operation = "GetOpenApi",
       .summary = "This description",
       .input = nothing,
       .serve = [](const Call& call) { call.responder.send(json_response(openapi_json())); }},
  };
}

}  // namespace

const std::vector<Route>& routes() {
  static const std::vector<Route> table = [] {
    std::vector<Route> all;
    for (const auto& group : {fleet_routes(), job_routes(), result_routes(), analysis_routes(),
                              index_routes(), daemon_routes()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return table;
}

}  // namespace benchd::server::http
