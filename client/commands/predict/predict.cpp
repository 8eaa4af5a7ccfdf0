#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstring>
#include <fstream>

#include "client/commands/predict/tables.h"
#include "client/output/labels.h"
#include "client/session/command.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/text/units.h"

namespace benchd::client {
namespace {

v1::DeviceReference read_reference_file(const std::string& path) {
  constexpr std::size_t max_reference_bytes = std::size_t{4} << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text(max_reference_bytes + 1, '\0');
  text.resize(static_cast<std::size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  if (!file.is_open() || file.bad()) {
    fail(ErrorKind::invalid_input, "cannot read {}: {}", path, std::strerror(errno));
  }
  if (text.size() > max_reference_bytes) {
    fail(ErrorKind::over_limit, "{} is too long: a reference has at most {}", path,
         format_bytes(max_reference_bytes));
  }
  v1::DeviceReference reference;
  try {
    parse_json(text, reference);
  } catch (const Error& error) {
    fail(ErrorKind::invalid_input, "{} is {}", path, error.what());
  }
  if (reference.model().empty()) {
    fail(ErrorKind::invalid_input, "{} is no reference: it names no model", path);
  }
  return reference;
}

template <typename Request>
Request request_for_models(const Arguments& arguments) {
  Request request;
  for (const std::string& model : arguments.list("for")) {
    request.add_models(model);
  }
  for (const std::string& path : arguments.values("reference")) {
    *request.add_references() = read_reference_file(path);
  }
  return request;
}

// Returns whether a table is still to be printed.
template <typename Response, typename PrintCsv>
bool print_as_data(const Response& response, const PrintCsv& print_csv, Context& context) {
  if (context.format() == Format::json) {
    context.out().raw() << to_indented_json(response);
  } else if (context.format() == Format::csv) {
    print_csv(response, context.out());
  }
  return context.format() == Format::table;
}

ExitStatus predict_for_models(Context& context, const Arguments& arguments) {
  auto request = request_for_models<v1::PredictRequest>(arguments);
  request.set_id(arguments.operands().front());
  for (const auto& [model, amount] : arguments.pairs("price")) {
    const std::optional<double> price = parse_number(amount);
    if (!price || !request.mutable_prices()->insert({model, *price}).second) {
      fail(ErrorKind::invalid_input,
           "--price cannot be '{:.80}={:.80}'; it takes one plain number for a model, as in "
           "H200=31000",
           model, amount);
    }
  }
  const auto response = context.client().call<v1::PredictResponse>(request);
  const bool has_any = response.measured_s() > 0;
  if (print_as_data(response, print_predictions_csv, context) && has_any) {
    print_predictions(response, context.out());
  }
  std::map<std::string, std::vector<std::string>> ids_by_reason;
  for (const v1::PredictedResult& result : response.results()) {
    if (!result.reason().empty()) {
      ids_by_reason[result.reason()].push_back(short_id(result.result_id()));
    }
  }
  for (const auto& [reason, ids] : ids_by_reason) {
    context.note(fmt::format("No prediction for {}: {}",
                             ids.size() == 1 ? ids[0] : count_of(ids.size(), "result"), reason),
                 Style::caution);
  }
  for (const v1::Unpredicted& one : response.unpredicted()) {
    context.note(fmt::format("No prediction for {}: {}", one.model(), one.reason()));
  }
  for (const std::string& note : response.notes()) {
    context.note(note);
  }
  return has_any ? ExitStatus::success : ExitStatus::bad_usage;
}

ExitStatus check_the_model(Context& context, const Arguments& arguments) {
  auto request = request_for_models<v1::CheckPredictionsRequest>(arguments);
  for (const std::string& workload : arguments.list("workload")) {
    request.add_workloads(workload);
  }
  const int worst = static_cast<int>(arguments.integer("worst", 1, 10'000).value_or(0));
  request.set_include_trials(worst > 0);
  auto response = context.client().call<v1::CheckPredictionsResponse>(request);
  auto& trials = *response.mutable_trials();
  trials.erase(trials.begin() + std::min(worst, trials.size()), trials.end());
  if (print_as_data(response, print_prediction_errors_csv, context)) {
    print_prediction_errors(response, context.out());
  }
  for (const std::string& note : response.notes()) {
    context.note(note);
  }
  return ExitStatus::success;
}

// A run to a line keeps the file short.
ExitStatus export_as_reference(Context& context, const Arguments& arguments) {
  v1::ExportReferenceRequest request;
  request.set_model(arguments.text("export").value_or(""));
  request.set_suite(arguments.text("suite").value_or(""));
  auto reference = context.client().call<v1::DeviceReference>(request);
  std::vector<std::string> lines;
  for (const v1::ReferenceRun& run : reference.runs()) {
    lines.emplace_back("\n  " + to_json_line(run)).pop_back();
  }
  reference.clear_runs();
  context.out().raw() << boost::replace_last_copy(
      to_indented_json(reference), "\"runs\": []",
      fmt::format("\"runs\": [{}\n ]", fmt::join(lines, ",")));
  return ExitStatus::success;
}

ExitStatus run_predict(Context& context, const Arguments& arguments) {
  const bool checks = arguments.is_on("check");
  const bool exports = arguments.has("export");
  const bool predicts = !arguments.operands().empty();
  if (std::ranges::count(std::array{checks, exports, predicts}, true) != 1) {
    fail(ErrorKind::invalid_input,
         "predict takes one of these: the id of a result or a job, --check, or --export MODEL");
  }
  const auto require = [&](const std::string& flag, bool fits, const char* partner) {
    if (arguments.has(flag) && !fits) {
      fail(ErrorKind::invalid_input, "--{} goes with {}", flag, partner);
    }
  };
  require("for", !exports, "an id or --check");
  require("reference", !exports, "an id or --check");
  require("price", predicts, "an id");
  require("workload", checks, "--check");
  require("worst", checks, "--check");
  require("suite", exports, "--export");
  if (predicts) {
    return predict_for_models(context, arguments);
  }
  return checks ? check_the_model(context, arguments) : export_as_reference(context, arguments);
}

}  // namespace

Command predict_command() {
  return {
      .name = "predict",
      .summary = "Predict a result's or a job's time on devices that it never ran on",
      .operands = {.usage = "RESULT-OR-JOB | --check | --export MODEL", .most = 1},
      .flags = {{"for", "LIST", "Models, by any part of their names (default: all that are known)"},
                {"price", "MODEL=AMOUNT", "Adds speed for the money; repeatable"},
                {"reference", "FILE", "Know this model too; repeatable"},
                {"check", "", "Leave each device out in turn, predict its runs, print the errors"},
                {"workload", "LIST", "With --check: only these workloads"},
                {"worst", "N", "With --check: list the N worst predictions"},
                {"export", "MODEL", "Print what this lab has measured of a model, as a reference"},
                {"suite", "NAME", "With --export: only the runs of this suite"}},
      .own_formats = {"markdown", "latex"},
      .run = run_predict};
}

}  // namespace benchd::client
