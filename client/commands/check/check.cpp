#include <algorithm>

#include "client/commands/check/confirm.h"
#include "client/commands/check/report.h"
#include "client/commands/check/scope.h"
#include "client/session/command.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

void print_check(Context& context, const Arguments& arguments,
                 const v1::CheckHealthResponse& response) {
  const bool verbose = arguments.is_on("verbose");
  if (arguments.text("format") == "junit") {
    print_verdicts_as_junit(response, arguments.is_on("strict"), context.out());
    return;
  }
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(response);
      break;
    case Format::csv:
      print_verdicts_as_csv(response, verbose, context.out());
      break;
    case Format::table:
      print_verdicts(response, verbose, context.out());
      break;
  }
}

void advise_on_verdicts(Context& context, const Arguments& arguments,
                        const v1::CheckHealthResponse& response) {
  for (const std::string& note : response.notes()) {
    context.note("Note: " + note, Style::caution);
  }
  const auto any_is = [&](v1::Verdict verdict) {
    return std::ranges::count(response.devices(), verdict, &v1::DeviceVerdict::verdict) > 0;
  };
  if (any_is(v1::VERDICT_INCONCLUSIVE) && !arguments.is_on("confirm")) {
    context.note("To run the inconclusive series again now, add --confirm");
  }
  if (any_is(v1::VERDICT_SLOWER)) {
    context.note("If a change is expected: " + context.command_line("baseline accept", {}) +
                 " --node NODE --device DEVICE");
  }
}

ExitStatus print_drain_reason(const v1::CheckHealthResponse& response, Console& console) {
  const std::string reason = drain_reason(response);
  if (reason.empty()) {
    return ExitStatus::success;
  }
  console.print({{reason}});
  return ExitStatus::finding;
}

ExitStatus run_check(Context& context, const Arguments& arguments) {
  v1::CheckHealthRequest request;
  *request.mutable_scope() = read_scope(arguments);
  if (const auto max_age = arguments.seconds("max-age")) {
    request.set_max_age_s(*max_age);
  }
  request.set_all_series(arguments.is_on("verbose"));
  // A node is drained only for the official runs of the suite that the site chose.
  const bool for_slurm = arguments.text("format") == "slurm";
  request.set_only_runs_of_suite(for_slurm);
  request.set_ignore_minimums(for_slurm);
  const bool strict = arguments.is_on("strict");

  auto response = context.client().call<v1::CheckHealthResponse>(request);
  if (arguments.is_on("confirm")) {
    response = confirm_suspects(context, request, std::move(response));
  }
  if (for_slurm) {
    return print_drain_reason(response, context.out());
  }
  print_check(context, arguments, response);
  advise_on_verdicts(context, arguments, response);
  const bool has_finding = (strict && response.devices().empty()) ||
                           std::ranges::any_of(response.devices(), [&](const auto& device) {
                             return fails_check(device, strict);
                           });
  return has_finding ? ExitStatus::finding : ExitStatus::success;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Judge suite runs: has a device slowed, failed or fallen behind its peers?",
          .flags = scope_flags_and({
              {"max-age", "TIME", "A device with no run this recent, such as 2d, is missing"},
              {"confirm", "", "Run the inconclusive series again, wait, and judge once more"},
              {"strict", "", "Exit with status 4 for inconclusive as well"},
              {"verbose", "", "Show every series"},
          }),
          .own_formats = {"junit", "slurm"},
          .run = run_check};
}

}  // namespace benchd::client
