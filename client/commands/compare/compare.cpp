#include "benchd/v1/compare.pb.h"
#include "client/commands/compare/report.h"
#include "client/commands/compare/sides.h"
#include "client/session/command.h"
#include "client/session/queries.h"
#include "client/session/result_filter.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/text/units.h"

namespace benchd::client {
namespace {

// Devices in each table of a ranking, unless told otherwise.
constexpr std::int64_t default_table_depth = 20;

double read_failing_loss(const std::string& text) {
  const bool is_percent = text.ends_with('%');
  const double loss =
      parse_number(text.substr(0, text.size() - (is_percent ? 1 : 0))).value_or(-1) /
      (is_percent ? 100 : 1);
  if (loss < 0 || loss >= 1) {
    fail(ErrorKind::invalid_input,
         "--fail-on-slower cannot be '{:.80}'; it takes a loss of speed, such as 5%", text);
  }
  return loss;
}

v1::CompareRequest read_comparison(Context& context, const Arguments& arguments) {
  v1::CompareRequest request;
  v1::ResultFilter& filter = *request.mutable_filter();
  filter = read_result_filter(arguments);
  request.set_by_model(choose("by", arguments.text("by").value_or("device"), {"device", "model"}) ==
                       1);
  if (const auto loss = arguments.text("fail-on-slower")) {
    request.set_fail_on_slower(read_failing_loss(*loss));
  } else if (arguments.text("format") == "junit") {
    fail(ErrorKind::invalid_input, "--format junit reports on a gate; add --fail-on-slower 5%");
  }
  const std::vector<std::string>& operands = arguments.operands();
  std::optional<std::string> before = arguments.text("before");
  std::optional<std::string> after = arguments.text("after");
  if (operands.size() % 2 == 1) {
    take_workload_operand(operands.front(), filter);
  }
  if (operands.size() >= 2) {
    if (before || after) {
      fail(ErrorKind::invalid_input, "give the two sides as arguments or as flags, not both");
    }
    before = operands[operands.size() - 2];
    after = operands.back();
  }
  if (before && after && are_files(*before, *after)) {
    load_sides(*before, *after, context, request);
  } else if (before || after) {
    read_sides(before, after, request);
  }
  return request;
}

// A gate that can judge nothing must not pass for one that is open.
ExitStatus status_of_gate(const v1::Gate& gate, Context& context) {
  if (gate.failed_count() > 0) {
    return ExitStatus::finding;
  }
  if (gate.passed_count() > 0) {
    return ExitStatus::success;
  }
  context.note("The gate could judge no case, so it does not pass", Style::bad);
  return ExitStatus::bad_usage;
}

ExitStatus run_compare(Context& context, const Arguments& arguments) {
  v1::CompareRequest request = read_comparison(context, arguments);
  const bool is_ranking_table = context.format() == Format::table && !request.has_before();
  request.set_limit(
      static_cast<std::uint32_t>(arguments.integer("limit", 0, 1'000'000)
                                     .value_or(is_ranking_table ? default_table_depth : 0)));
  const auto comparison = context.client().call<v1::CompareResponse>(request);
  switch (context.format()) {
    case Format::table:
      if (arguments.text("format") == "junit") {
        context.out().raw() << gate_as_junit(comparison.gate(), context.catalogue());
      } else {
        print_comparison_tables(request, comparison, context);
      }
      break;
    case Format::json:
      context.out().raw() << to_indented_json(comparison);
      break;
    case Format::csv:
      print_comparison_csv(request, comparison, context.out());
      break;
  }
  for (const std::string& note : comparison.notes()) {
    context.note(note);
  }
  if (request.has_fail_on_slower()) {
    if (!comparison.has_gate()) {
      fail(ErrorKind::unsupported, "the server is too old to judge a gate");
    }
    if (arguments.text("format").value_or("table") != "table") {
      context.note(comparison.gate().summary(), Style::plain);
    }
    return status_of_gate(comparison.gate(), context);
  }
  if (comparison.rankings().empty() && comparison.differences().empty()) {
    explain_listing(context, "comparable result", 0, false, request.filter().workload());
  }
  return ExitStatus::success;
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .summary =
          "Rank devices on the problems they share, or compare two jobs, tags, dates or files",
      .operands = {.usage = "[WORKLOAD] [BEFORE AFTER]", .most = 3},
      .flags = result_filter_flags({
          {"before", "SIDE",
           "A job; a tag, environment entry or parameter as NAME=VALUE; a date; WHEN..WHEN; or a "
           "file"},
          {"after", "SIDE",
           "What to compare that with. A date in only one of the two divides time"},
          {"fail-on-slower", "LOSS",
           "Exit with 4 if a case is significantly slower by this much, such as 5%, invalid or "
           "gone"},
          {"by", "WHAT", "Rank each device, or each model (default: device)"},
          {"limit", "N", "At most this many rows a table; 0 for all (default: 20 in rankings)"},
      }),
      .own_formats = {"markdown", "latex", "junit"},
      .run = run_compare,
  };
}

}  // namespace benchd::client
