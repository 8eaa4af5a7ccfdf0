#include <fmt/core.h>

#include "client/check/scope.h"
#include "client/commands/command.h"
#include "client/output/csv.h"
#include "common/error.h"
#include "common/json.h"

namespace benchd::client {
namespace {

void print_acceptance(Context& context, const v1::AcceptBaselineResponse& response) {
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(response);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"series_count", "forgotten_count"});
      print_csv_row(context.out(), {std::to_string(response.series_count()),
                                    std::to_string(response.forgotten_count())});
      break;
    case Format::table:
      if (const auto kept = response.series_count() - response.forgotten_count(); kept > 0) {
        context.out().print({{fmt::format("The present level of {} series is now normal.", kept)}});
      }
      if (response.forgotten_count() > 0) {
        context.out().print({{fmt::format("Forgot {} series; a new run brings one back.",
                                          response.forgotten_count())}});
      }
      break;
  }
}

ExitStatus run_baseline(Context& context, const Arguments& arguments) {
  if (const std::string& action = arguments.operands().front(); action != "accept") {
    fail(ErrorKind::invalid_input, "unknown action '{:.80}'; there is 'benchctl baseline accept'",
         action);
  }
  v1::AcceptBaselineRequest request;
  *request.mutable_scope() = read_scope(arguments);
  request.set_note(arguments.text("note").value_or(""));
  request.set_forget(arguments.is_on("forget"));
  print_acceptance(context, context.client().call<v1::AcceptBaselineResponse>(request));
  return ExitStatus::success;
}

}  // namespace

Command baseline_command() {
  return {
      .name = "baseline",
      .summary = "Make a known change, fault or removal the new normal for check",
      .operands = {"accept", 1, 1},
      .flags = scope_flags_and({
          {"note", "TEXT", "Why; check shows it with those series"},
          {"forget", "", "Stop judging those series, as for a retired node, until they run again"},
      }),
      .run = run_baseline};
}

}  // namespace benchd::client
