#include <fmt/format.h>

#include "benchd/v1/import.pb.h"
#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/session/command.h"
#include "client/session/queries.h"
#include "client/session/result_filter.h"
#include "client/session/send_files.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/wording/text.h"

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
  return ExitStatus::success;
}

// What the flags add to another program's results.
v1::Result read_import_additions(const Arguments& arguments) {
  v1::Result additions;
  additions.set_node(valid_utf8(arguments.text("node").value_or("")));
  for (const auto& [key, value] : arguments.pairs("tag")) {
    if (!additions.mutable_tags()->insert({valid_utf8(key), valid_utf8(value)}).second) {
      fail(ErrorKind::invalid_input, "--tag {:.80} was given twice", key);
    }
  }
  return additions;
}

ExitStatus run_import(Context& context, const Arguments& arguments) {
  const v1::Result additions = read_import_additions(arguments);
  const v1::ImportResultsResponse reply = context.client().import_results(
      [&](const Client::ImportSink& send) { send_files(arguments.operands(), additions, send); });
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(reply);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"added", "already_known"});
      print_csv_row(context.out(),
                    {fmt::to_string(reply.added()), fmt::to_string(reply.already_known())});
      break;
    case Format::table:
      context.out().print({{"Added " + count_of(reply.added(), "result")},
                           {reply.already_known() == 0
                                ? ""
                                : fmt::format("; {} already known", reply.already_known())}});
      break;
  }
  if (reply.already_known() > 0 && additions.ByteSizeLong() > 0) {
    context.note("--node and --tag do not apply to results already known; see 'tag' and 'delete'",
                 Style::caution);
  }
  if (reply.once_deleted() > 0) {
    context.note(
        fmt::format("{} of them had been deleted here, and are back", reply.once_deleted()),
        Style::caution);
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

Command import_command() {
  return {
      .name = "import",
      .summary = "Store the results in an export, or in Google Benchmark's or mixbench's output",
      .operands = {"FILE...", 1, Operands::any_number},
      .flags = {{"node", "NAME", "Where another program ran (default: as its file says)"},
                {"tag", "KEY=VALUE", "A label for another program's results; may be repeated"}},
      .run = run_import};
}

}  // namespace benchd::client
