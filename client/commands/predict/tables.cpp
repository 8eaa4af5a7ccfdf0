#include "client/commands/predict/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "common/text/units.h"

namespace benchd::client {
namespace {

// "data_sheet" for "REFERENCE_ORIGIN_DATA_SHEET".
std::string after_two_words(const std::string& enumerator) {
  return boost::to_lower_copy(
      enumerator.substr(enumerator.find('_', enumerator.find('_') + 1) + 1));
}

std::string origin_word(v1::ReferenceOrigin origin) {
  return after_two_words(v1::ReferenceOrigin_Name(origin));
}

std::string basis_word(v1::PredictionBasis basis) {
  return after_two_words(v1::PredictionBasis_Name(basis));
}

Span origin_label(v1::ReferenceOrigin origin) {
  if (origin == v1::REFERENCE_ORIGIN_DATA_SHEET) {
    return {"DATA SHEET", Style::caution};
  }
  return {origin == v1::REFERENCE_ORIGIN_LAB ? "this lab" : "reference"};
}

std::string basis_label(const v1::Prediction& prediction) {
  if (prediction.basis() == v1::PREDICTION_BASIS_INFERRED) {
    return "inferred work";
  }
  if (prediction.basis() == v1::PREDICTION_BASIS_MODEL) {
    return prediction.has_measured_s() ? "its run of this problem" : "its runs";
  }
  return prediction.efficiency_from();
}

std::string energy_label(double joules) {
  if (joules < 1) {
    return joules < 1e-3 ? fmt::format("{:.3g} uJ", joules * 1e6)
                         : fmt::format("{:.3g} mJ", joules * 1e3);
  }
  return format_rate(joules, "J");
}

std::string times_label(double ratio) {
  return ratio < 100 ? fmt::format("{:#.3g}x", ratio) : fmt::format("{:.0f}x", ratio);
}

std::string error_label(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string number_if(bool is_known, double value) { return is_known ? fmt::to_string(value) : ""; }

Table::Column droppable(std::string title, int drop_order) {
  return {.title = std::move(title), .drop_order = drop_order};
}

Line cells_of(const v1::Prediction& one) {
  return {{one.model()},
          {format_seconds(one.median_s()), Style::bold},
          {one.has_low_s()
               ? fmt::format("{} to {}", format_seconds(one.low_s()), format_seconds(one.high_s()))
               : "not checked"},
          {times_label(one.speedup())},
          {one.bound()},
          {one.has_energy_j() ? energy_label(one.energy_j()) : ""},
          {one.has_price() ? fmt::format("{:.0f}%", 100 * one.speed_for_money()) : ""},
          origin_label(one.origin()),
          {basis_label(one), Style::faint}};
}

std::vector<Table::Column> prediction_columns() {
  return {{"model"},
          {"predicted", Table::Layout::right},
          {"range"},
          {"speed-up", Table::Layout::right},
          {"bound"},
          {"energy", Table::Layout::right},
          {"for the money", Table::Layout::right},
          droppable("figures", 2),
          droppable("efficiency from", 1)};
}

// What tells it from the job's other results.
std::string telling_params(const v1::PredictedResult& result, const v1::PredictResponse& response) {
  const auto differs = [&](const auto& test) {
    return response.results_size() == 1 || std::ranges::any_of(response.results(), test);
  };
  std::string text;
  if (differs([&](const auto& other) {
        return other.variant() != result.variant() || other.backend() != result.backend();
      })) {
    text = result.backend() + " " + result.variant();
  }
  for (const auto& param : sorted(result.params())) {
    if (differs([&](const auto& other) {
          const auto found = other.params().find(param.first);
          return !other.params().empty() &&
                 (found == other.params().end() || found->second != param.second);
        })) {
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", param.first, param.second);
    }
  }
  return text;
}

void print_each_result(const v1::PredictResponse& response, Console& out) {
  std::vector<Table::Column> columns = prediction_columns();
  columns.insert(columns.begin(), {{"case"}, {"measured", Table::Layout::right}});
  Table table(columns);
  for (const v1::PredictedResult& result : response.results()) {
    Line lead{{telling_params(result, response)}, {format_seconds(result.measured_s())}};
    for (const v1::Prediction& one : result.predictions()) {
      Line cells = cells_of(one);
      cells.insert(cells.begin(), lead.begin(), lead.end());
      table.add_row(cells);
      lead = Line(2);
    }
  }
  table.print(out);
}

std::string basis_heading(v1::PredictionBasis basis) {
  if (basis == v1::PREDICTION_BASIS_MODEL) {
    return "other problems";
  }
  return basis == v1::PREDICTION_BASIS_KIND ? "its kind" : "another kind";
}

void print_worst_trials(const v1::CheckPredictionsResponse& response, Console& out) {
  Table table({{"left out"},
               {"from"},
               {"efficiency"},
               {"measured", Table::Layout::right},
               {"predicted", Table::Layout::right},
               {"problem", Table::Layout::wrapped}});
  for (const v1::PredictionTrial& trial : response.trials()) {
    const v1::ReferenceRun& run = trial.run();
    table.add_row(
        {{trial.prediction().model()},
         {trial.from_model()},
         {basis_heading(trial.prediction().basis())},
         {format_seconds(run.median_s())},
         {format_seconds(trial.prediction().median_s())},
         {fmt::format("{} {} {}", run.workload(), run.precision(), join_pairs(run.params()))}});
  }
  table.print(out);
}

}  // namespace

void print_predictions(const v1::PredictResponse& response, Console& out) {
  const v1::PredictedResult& first = response.results(0);
  const bool is_single = response.results_size() == 1;
  out.print(
      {{first.workload(), Style::bold}, {is_single ? "  " + telling_params(first, response) : ""}});
  out.print({{fmt::format("Measured on {}: {}{}", first.device().model(),
                          format_seconds(response.measured_s()), is_single ? "" : " in all")}});
  out.print({});
  if (!is_single) {
    print_each_result(response, out);
    out.print({});
    out.print({{"All of them together", Style::bold}});
  }
  Table table(prediction_columns());
  for (const v1::Prediction& one : response.predictions()) {
    table.add_row(cells_of(one));
  }
  table.print(out);
}

void print_predictions_csv(const v1::PredictResponse& response, Console& out) {
  print_csv_row(out, {"result_id", "workload", "params", "measured_s", "model",
                      "predicted_median_s", "predicted_low_s", "predicted_high_s", "speedup",
                      "bound", "energy_j", "price", "speed_for_money", "origin", "basis"});
  for (const v1::PredictedResult& result : response.results()) {
    for (const v1::Prediction& one : result.predictions()) {
      print_csv_row(out, {result.result_id(), result.workload(), join_pairs(result.params()),
                          fmt::to_string(result.measured_s()), one.model(),
                          fmt::to_string(one.median_s()), number_if(one.has_low_s(), one.low_s()),
                          number_if(one.has_high_s(), one.high_s()), fmt::to_string(one.speedup()),
                          one.bound(), number_if(one.has_energy_j(), one.energy_j()),
                          number_if(one.has_price(), one.price()),
                          number_if(one.has_price(), one.speed_for_money()),
                          origin_word(one.origin()), basis_word(one.basis())});
    }
  }
}

void print_prediction_errors(const v1::CheckPredictionsResponse& response, Console& out) {
  const auto& rows = response.errors();
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end = std::find_if(first, rows.end(), [&](const v1::PredictionErrors& row) {
      return row.model() != first->model() || row.origin() != first->origin();
    });
    if (first != rows.begin()) {
      out.print({});
    }
    out.print({{first->model(), Style::bold},
               {fmt::format(" ({}), left out", origin_label(first->origin()).text)}});
    Table table({{"from"},
                 {"efficiency from"},
                 {"workload"},
                 {"problems", Table::Layout::right},
                 {"median error", Table::Layout::right},
                 {"9 in 10", Table::Layout::right},
                 {"worst", Table::Layout::right},
                 {"range", Table::Layout::right},
                 {"held", Table::Layout::right}});
    for (; first != end; ++first) {
      const bool is_total = first->workload().empty();
      const Style style = is_total ? Style::bold : Style::plain;
      const bool has_range = first->ranged_count() > 0;
      table.add_row(
          {{is_total ? first->from_model() : ""},
           {is_total ? basis_heading(first->basis()) : ""},
           {is_total ? "all" : first->workload(), style},
           {fmt::to_string(first->count())},
           {error_label(first->median_error()), style},
           {error_label(first->p90_error())},
           {error_label(first->worst_error())},
           {has_range ? times_label(first->range_factor()) : ""},
           {has_range ? fmt::format("{:.0f}%", 100.0 * first->held_count() / first->ranged_count())
                      : ""}});
    }
    table.print(out);
  }
  if (!response.trials().empty()) {
    out.print({});
    print_worst_trials(response, out);
  }
}

void print_prediction_errors_csv(const v1::CheckPredictionsResponse& response, Console& out) {
  print_csv_row(out, {"model", "origin", "from_model", "basis", "workload", "count", "median_error",
                      "p90_error", "worst_error", "ranged_count", "held_count", "range_factor"});
  for (const v1::PredictionErrors& row : response.errors()) {
    print_csv_row(
        out, {row.model(), origin_word(row.origin()), row.from_model(), basis_word(row.basis()),
              row.workload(), fmt::to_string(row.count()), fmt::to_string(row.median_error()),
              fmt::to_string(row.p90_error()), fmt::to_string(row.worst_error()),
              fmt::to_string(row.ranged_count()), fmt::to_string(row.held_count()),
              number_if(row.has_range_factor(), row.range_factor())});
  }
}

}  // namespace benchd::client
