#include "client/output/csv.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include "client/commands/compare/report.h"
#include "client/output/labels.h"
#include "common/text/words.h"

namespace benchd::client {
namespace {

using CsvCells = std::vector<std::string>;

void append_cells(CsvCells& row, const CsvCells& more, const std::string& prefix = "") {
  for (const std::string& cell : more) {
    row.push_back(prefix + cell);
  }
}

template <typename Value>
std::string cell_if(bool is_known, Value value) {
  return is_known ? fmt::format("{}", value) : "";
}

CsvCells problem_titles() { return {"workload", "problem_key", "params", "metric", "unit"}; }

CsvCells problem_cells(const v1::Problem& problem) {
  return {problem.workload(), problem.problem_key(), join_pairs(problem.params()), problem.metric(),
          problem.unit()};
}

CsvCells contender_titles() {
  return {"node",    "device",         "device_id",  "model", "backend",  "platform",
          "variant", "result_id",      "run_count",  "value", "ci95_low", "ci95_high",
          "spread",  "roofline_share", "work_per_j", "flags"};
}

CsvCells contender_cells(const v1::Contender& one) {
  return {one.node(),
          one.device().name(),
          one.device().id(),
          one.device().model(),
          one.backend(),
          one.platform(),
          one.variant(),
          one.result_id(),
          std::to_string(one.run_count()),
          fmt::format("{}", one.value()),
          cell_if(one.has_ci95_low(), one.ci95_low()),
          cell_if(one.has_ci95_high(), one.ci95_high()),
          cell_if(one.has_spread(), one.spread()),
          cell_if(one.has_roofline_share(), one.roofline_share()),
          cell_if(one.has_work_per_j(), one.work_per_j()),
          fmt::format("{}", fmt::join(one.flags(), " "))};
}

CsvCells standing_titles() { return {"regime", "verdict", "needs_attention"}; }

CsvCells standing_cells(const v1::Problem& problem, const v1::Contender& one) {
  const bool is_judged = one.verdict() != v1::VERDICT_UNSPECIFIED;
  return {last_word(v1::Regime_Name(problem.regime())),
          cell_if(is_judged, last_word(v1::Verdict_Name(one.verdict()))),
          cell_if(is_judged, one.needs_attention())};
}

void print_rankings_csv(const v1::CompareResponse& comparison, Console& out) {
  std::map<std::pair<std::string, std::string>, std::string> overall;
  for (const v1::OverallScore& score : comparison.overall()) {
    overall[{score.node_id(), score.device().id()}] = fmt::format("{}", score.ratio());
  }
  CsvCells titles = problem_titles();
  append_cells(titles, contender_titles());
  append_cells(titles, {"rank", "ratio", "significant", "overall_ratio"});
  append_cells(titles, standing_titles());
  print_csv_row(out, titles);
  for (const v1::Ranking& ranking : comparison.rankings()) {
    int rank = 0;
    for (const v1::Contender& one : ranking.contenders()) {
      CsvCells row = problem_cells(ranking.problem());
      append_cells(row, contender_cells(one));
      append_cells(row, {std::to_string(++rank), fmt::format("{}", one.ratio()),
                         cell_if(one.has_significant(), one.significant()),
                         overall[{one.node_id(), one.device().id()}]});
      append_cells(row, standing_cells(ranking.problem(), one));
      print_csv_row(out, row);
    }
  }
}

void print_models_csv(const v1::CompareResponse& comparison, Console& out) {
  CsvCells titles = problem_titles();
  append_cells(titles, {"regime", "rank", "model", "device_count", "value", "lowest", "highest",
                        "spread", "ratio", "left_out_count"});
  print_csv_row(out, titles);
  for (const v1::Ranking& ranking : comparison.rankings()) {
    int rank = 0;
    for (const v1::ModelRank& one : ranking.models()) {
      CsvCells row = problem_cells(ranking.problem());
      append_cells(row, {last_word(v1::Regime_Name(ranking.problem().regime())),
                         std::to_string(++rank), one.model(), std::to_string(one.device_count()),
                         fmt::to_string(one.value()), fmt::to_string(one.lowest()),
                         fmt::to_string(one.highest()), cell_if(one.has_spread(), one.spread()),
                         fmt::to_string(one.ratio()), std::to_string(one.left_out_count())});
      print_csv_row(out, row);
    }
  }
}

void print_differences_csv(const v1::CompareResponse& comparison, Console& out) {
  CsvCells titles = problem_titles();
  append_cells(titles, contender_titles(), "before.");
  append_cells(titles, contender_titles(), "after.");
  append_cells(titles, {"ratio", "significant", "environment_changes"});
  append_cells(titles, standing_titles());
  print_csv_row(out, titles);
  for (const v1::Difference& difference : comparison.differences()) {
    std::vector<std::string> changes;
    for (const v1::EnvironmentChange& change : difference.environment_changes()) {
      changes.push_back(
          fmt::format("{}: {} -> {}", change.name(), change.before(), change.after()));
    }
    CsvCells row = problem_cells(difference.problem());
    append_cells(row, contender_cells(difference.before()));
    append_cells(row, contender_cells(difference.after()));
    append_cells(row, {fmt::format("{}", difference.ratio()),
                       cell_if(difference.has_significant(), difference.significant()),
                       fmt::format("{}", fmt::join(changes, "; "))});
    append_cells(row, standing_cells(difference.problem(), difference.after()));
    print_csv_row(out, row);
  }
}

}  // namespace

void print_history_csv(const v1::QueryHistoryResponse& response, Console& out) {
  CsvCells titles = problem_titles();
  append_cells(titles, {"regime", "node", "device", "backend", "platform", "variant",
                        "execution_params", "label", "started_at", "result_id", "run_count",
                        "invalid_count", "value", "ci95_low", "ci95_high", "ratio", "verdict"});
  print_csv_row(out, titles);
  for (const v1::History& history : response.histories()) {
    for (const v1::HistoryPoint& point : history.points()) {
      CsvCells row = problem_cells(history.problem());
      append_cells(
          row, {last_word(v1::Regime_Name(history.problem().regime())), history.node(),
                history.device().name(), history.backend(), history.platform(), history.variant(),
                join_pairs(history.execution_params()), point.label(),
                google::protobuf::util::TimeUtil::ToString(point.started_at()), point.result_id(),
                std::to_string(point.run_count()), std::to_string(point.invalid_count()),
                cell_if(point.has_value(), point.value()),
                cell_if(point.has_ci95_low(), point.ci95_low()),
                cell_if(point.has_ci95_high(), point.ci95_high()),
                cell_if(point.has_ratio(), point.ratio()),
                cell_if(point.verdict() != v1::VERDICT_UNSPECIFIED,
                        last_word(v1::Verdict_Name(point.verdict())))});
      print_csv_row(out, row);
    }
  }
}

void print_comparison_csv(const v1::CompareRequest& request, const v1::CompareResponse& comparison,
                          Console& out) {
  if (request.has_before()) {
    print_differences_csv(comparison, out);
  } else if (request.by_model()) {
    print_models_csv(comparison, out);
  } else {
    print_rankings_csv(comparison, out);
  }
}

}  // namespace benchd::client
