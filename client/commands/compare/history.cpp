#include <fmt/ranges.h>

#include "client/commands/compare/report.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "client/session/command.h"
#include "client/session/queries.h"
#include "client/session/result_filter.h"
#include "common/error.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

Span step_label(const v1::HistoryPoint& point) {
  switch (point.verdict()) {
    case v1::VERDICT_FASTER:
      return {"faster", Style::good};
    case v1::VERDICT_SLOWER:
      return {"slower", Style::bad};
    case v1::VERDICT_FAULTY:
      return {fmt::format("{} invalid or failed", point.invalid_count()), Style::bad};
    case v1::VERDICT_INCONCLUSIVE:
      return {"cannot judge", Style::faint};
    default:
      return {};
  }
}

std::string other_changes(const v1::HistoryPoint& point, const std::string& by) {
  std::vector<std::string> changes;
  for (const v1::EnvironmentChange& change : point.environment_changes()) {
    // Its numbers are checksums, for a lab's own program.
    if (change.name() == "variant_revision") {
      changes.emplace_back("the code");
    } else if (change.name() != by) {
      changes.push_back(fmt::format("{} {} → {}", change.name(), change.before(), change.after()));
    }
  }
  return fmt::to_string(fmt::join(changes, "; "));
}

void print_history(const v1::History& history, const std::string& by, Context& context) {
  constexpr auto right = Table::Layout::right;
  const v1::Problem& problem = history.problem();
  Console& out = context.out();
  out.print({{problem.workload(), Style::bold},
             {"  " + case_parameters(problem, history.execution_params(), context.catalogue())},
             {fmt::format("  {} {}, {} {}{}", history.node(), history.device().name(),
                          history.backend(), history.variant(),
                          problem.regime() == v1::REGIME_SUSTAINED ? " (sustained)" : ""),
              Style::faint}});
  Table table({{by},
               {"first run", Table::Layout::left, 1},
               {problem.unit() == "s" ? "time" : "rate", right},
               {"95%", right, 2},
               {"runs", right, 3},
               {"change", right},
               {"verdict"},
               {"what differed", Table::Layout::wrapped}},
              2);
  for (const v1::HistoryPoint& point : history.points()) {
    const Span step = step_label(point);
    const bool has_interval = point.has_ci95_low() && point.run_count() > 1;
    table.add_row(
        {{point.label()},
         {local_time(point.started_at()), Style::faint},
         {point.has_value() ? figure_label(point.value(), problem.unit()) : ""},
         {has_interval
              ? fmt::format("±{:.1f}%", 50 * (point.ci95_high() - point.ci95_low()) / point.value())
              : "",
          Style::faint},
         {std::to_string(point.run_count())},
         {point.has_ratio() ? change_label(point.ratio()) : "",
          step.style == Style::faint ? Style::plain : step.style},
         step,
         {other_changes(point, by)}});
  }
  table.print(out);
  if (const auto earlier = history.point_count() - history.points().size(); earlier > 0) {
    out.print({{fmt::format("  and {} before these; --limit lists more", earlier), Style::faint}});
  }
}

ExitStatus run_history(Context& context, const Arguments& arguments) {
  v1::QueryHistoryRequest request;
  *request.mutable_filter() = read_result_filter(arguments);
  if (!arguments.operands().empty()) {
    take_workload_operand(arguments.operands().front(), *request.mutable_filter());
  }
  if (!arguments.has("by")) {
    fail(ErrorKind::invalid_input, "name the tag to go by, as in --by commit");
  }
  request.set_by(arguments.text("by").value_or(""));
  constexpr std::int64_t most_points = 2000;
  const auto limit = arguments.integer("limit", 0, most_points);
  request.set_limit(static_cast<std::uint32_t>(limit == 0 ? most_points : limit.value_or(0)));
  const auto response = context.client().call<v1::QueryHistoryResponse>(request);
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(response);
      break;
    case Format::csv:
      print_history_csv(response, context.out());
      break;
    case Format::table:
      for (const v1::History& history : response.histories()) {
        if (&history != &response.histories(0)) {
          context.out().print({});
        }
        print_history(history, request.by(), context);
      }
      break;
  }
  for (const std::string& note : response.notes()) {
    context.note(note);
  }
  if (response.histories().empty()) {
    context.note(fmt::format("No result that meets the filters has '{:.80}'", request.by()));
  }
  return ExitStatus::success;
}

}  // namespace

Command history_command() {
  return {
      .name = "history",
      .summary = "List the rate for each value of a tag, such as a commit, and where it changed",
      .operands = {.usage = "[WORKLOAD] --by TAG", .most = 1},
      .flags = result_filter_flags({
          {"by", "TAG", "The tag, or an entry of the environment such as driver_version"},
          {"limit", "N", "The last N values of each; 0 for up to 2000 (default: 100)"},
      }),
      .own_formats = {"markdown", "latex"},
      .run = run_history};
}

}  // namespace benchd::client
