#include "benchd/v1/compare.pb.h"
#include "client/commands/compare/report.h"
#include "client/commands/compare/sides.h"
#include "client/session/command.h"
#include "client/session/queries.h"
#include "client/session/result_filter.h"
#include "common/error.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

// Devices in each table of a ranking, unless told otherwise.
constexpr std::int64_t default_table_depth = 20;

v1::CompareRequest read_comparison(const Arguments& arguments) {
  v1::CompareRequest request;
  v1::ResultFilter& filter = *request.mutable_filter();
  filter = read_result_filter(arguments);
  const std::vector<std::string>& operands = arguments.operands();
  const bool has_sides = arguments.has("before") || arguments.has("after");
  if (operands.size() % 2 == 1) {
    take_workload_operand(operands.front(), filter);
  }
  if (operands.size() >= 2 && has_sides) {
    fail(ErrorKind::invalid_input, "give the two sides as arguments or as flags, not both");
  }
  if (operands.size() >= 2) {
    read_sides(operands[operands.size() - 2], operands.back(), request);
  } else if (has_sides) {
    read_sides(arguments.text("before"), arguments.text("after"), request);
  }
  return request;
}

ExitStatus run_compare(Context& context, const Arguments& arguments) {
  v1::CompareRequest request = read_comparison(arguments);
  const bool is_ranking_table = context.format() == Format::table && !request.has_before();
  request.set_limit(
      static_cast<std::uint32_t>(arguments.integer("limit", 0, 1'000'000)
                                     .value_or(is_ranking_table ? default_table_depth : 0)));
  const auto comparison = context.client().call<v1::CompareResponse>(request);
  switch (context.format()) {
    case Format::table:
      print_comparison_tables(request, comparison, context);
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
  if (comparison.rankings().empty() && comparison.differences().empty()) {
    explain_listing(context, "comparable result", 0, false, request.filter().workload());
    explain_file_filters(context, request.filter());
  }
  return ExitStatus::success;
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .summary = "Rank devices on the problems they share, or compare two jobs, tags or dates",
      .operands = {.usage = "[WORKLOAD] [BEFORE AFTER]", .most = 3},
      .flags = result_filter_flags({
          {"before", "SIDE", "A job, a tag as KEY=VALUE, a date, or a period as WHEN..WHEN"},
          {"after", "SIDE",
           "What to compare that with. A date in only one of the two divides time"},
          {"limit", "N", "At most this many rows a table; 0 for all (default: 20 in rankings)"},
      }),
      .run = run_compare,
  };
}

}  // namespace benchd::client
