#include <fmt/core.h>

#include "client/commands/check/report.h"
#include "client/commands/check/scope.h"
#include "client/output/csv.h"
#include "client/session/command.h"
#include "common/error.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

void print_acceptance(Context& context, const v1::AcceptBaselineResponse& response) {
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(response);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"series_count", "forgotten_count", "acceptance_id"});
      print_csv_row(context.out(),
                    {std::to_string(response.series_count()),
                     std::to_string(response.forgotten_count()), response.acceptance_id()});
      break;
    case Format::table: {
      v1::CheckHealthResponse accepted;
      *accepted.mutable_devices() = response.accepted();
      print_verdicts(accepted, /*verbose=*/false, context.out());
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
  context.note("To take it back: " +
               context.command_line("baseline undo " + response.acceptance_id(), {}));
}

void accept_baselines(Context& context, const Arguments& arguments) {
  if (arguments.operands().size() > 1) {
    fail(ErrorKind::invalid_input, "'{:.80}' needs a flag before it, such as --node",
         arguments.operands().back());
  }
  v1::AcceptBaselineRequest request;
  *request.mutable_scope() = read_scope(arguments);
  request.set_all(arguments.is_on("all"));
  request.set_note(arguments.text("note").value_or(""));
  request.set_forget(arguments.is_on("forget"));
  print_acceptance(context, context.client().call<v1::AcceptBaselineResponse>(request));
}

void undo_acceptance(Context& context, const Arguments& arguments) {
  for (const Flag& flag : baseline_command().flags) {
    if (arguments.has(flag.name)) {
      fail(ErrorKind::invalid_input, "an acceptance is undone whole, so --{} does not apply",
           flag.name);
    }
  }
  v1::UndoAcceptanceRequest request;
  if (arguments.operands().size() > 1) {
    request.set_acceptance_id(arguments.operands().back());
  }
  const auto undone = context.client().call<v1::UndoAcceptanceResponse>(request);
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(undone);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"series_count", "acceptance_id"});
      print_csv_row(context.out(), {std::to_string(undone.series_count()), undone.acceptance_id()});
      break;
    case Format::table:
      context.out().print({{fmt::format("Undid acceptance {}, of {} series.",
                                        undone.acceptance_id(), undone.series_count())}});
      break;
  }
}

ExitStatus run_baseline(Context& context, const Arguments& arguments) {
  const std::string& action = arguments.operands().front();
  if (action == "accept") {
    accept_baselines(context, arguments);
  } else if (action == "undo") {
    undo_acceptance(context, arguments);
  } else {
    fail(ErrorKind::invalid_input, "unknown action '{:.80}'; choose from: accept, undo", action);
  }
  return ExitStatus::success;
}

}  // namespace

Command baseline_command() {
  return {.name = "baseline",
          .summary = "Make a known change, fault or removal the new normal for check, or undo that",
          .operands = {"accept|undo [ID]", 1, 2},
          .flags = scope_flags_and({
              {"all", "", "Every series of every node; needed if nothing else narrows it"},
              {"note", "TEXT", "Why; check shows it with those series"},
              {"forget", "",
               "Stop judging those series, as for a retired device, until they run again"},
          }),
          .run = run_baseline};
}

}  // namespace benchd::client
