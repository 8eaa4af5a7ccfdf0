#include "client/commands/command.h"
#include "client/queries.h"
#include "client/result_filter.h"

namespace benchd::client {
namespace {

ExitStatus run_results(Context& context, const Arguments& arguments) {
  v1::QueryResultsRequest request;
  *request.mutable_filter() = read_result_filter(arguments);
  if (!arguments.operands().empty()) {
    take_workload_operand(arguments.operands().front(), *request.mutable_filter());
  }
  request.set_oldest_first(arguments.is_on("oldest-first"));
  request.set_include_samples(arguments.is_on("samples") && context.format() == Format::json);

  Listing<v1::Result> results = list_results(context.client(), request, read_limit(arguments));
  context.printer().results(results, context.catalogue());
  explain_listing(context, "result", results.count(), results.cut_short(),
                  request.filter().workload());
  if (results.count() == 0) {
    explain_file_filters(context, request.filter());
  }
  return ExitStatus::success;
}

}  // namespace

Command results_command() {
  return {
      .name = "results",
      .summary = "List the stored results that meet every filter, newest first",
      .operands = {.usage = "[WORKLOAD]", .most = 1},
      .flags = result_filter_flags({
          {"oldest-first", "", "Begin with the oldest"},
          {"samples", "", "Add the raw samples, the trace and the timeline to JSON"},
          limit_flag(),
      }),
      .run = run_results,
  };
}

}  // namespace benchd::client
