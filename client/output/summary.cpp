#include "client/output/summary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "client/output/grid.h"
#include "client/output/labels.h"
#include "client/output/memory_levels.h"
#include "client/output/table.h"
#include "common/text/units.h"

namespace benchd::client {
namespace {

// The results of one workload.
class WorkloadSummary {
 public:
  WorkloadSummary(const Report& report, std::string name, const v1::Workload& workload)
      : report_(report), name_(std::move(name)), workload_(workload) {
    for (const v1::Result& result : report.results) {
      if (result.workload() == name_) {
        results_.push_back(&result);
      }
    }
    find_axes();
  }

  void print(Console& console) const {
    const Baseline baseline =
        report_.relative_to.value_or(Baseline{.variant = workload_.baseline_variant()});
    const Sweep sweep{workload_, results_, columns_, speedups(results_, baseline, workload_),
                      baseline.name()};
    print_heading(console);
    console.print({});
    if (suits_grid(sweep)) {
      print_grid(sweep, console);
    } else {
      print_measurements(sweep, console);
    }
    print_levels_found(results_, console);
    print_errors(console);
    print_outputs(console);
  }

 private:
  template <typename Read>
  Axis axis(const std::string& name, const Read& read) const {
    Axis made{.name = name};
    for (const v1::Result* result : results_) {
      made.values.push_back(std::invoke(read, *result));
      made.varies = made.varies || made.values.back() != made.values.front();
    }
    return made;
  }

  // In the workload's order, then any that it no longer declares.
  std::vector<std::string> parameter_names() const {
    std::set<std::string> used;
    for (const v1::Result* result : results_) {
      for (const auto& [name, value] : result->params()) {
        used.insert(name);
      }
    }
    std::vector<std::string> names;
    for (const v1::Parameter& parameter : workload_.parameters()) {
      if (used.erase(parameter.name()) > 0) {
        names.push_back(parameter.name());
      }
    }
    names.insert(names.end(), used.begin(), used.end());
    return names;
  }

  void find_axes() {
    if (Axis nodes = axis("node", &v1::Result::node); nodes.varies) {
      columns_.push_back(std::move(nodes));
    }
    columns_.push_back(axis("device", [](const auto& result) { return result.device().name(); }));
    columns_.push_back(axis("backend", &v1::Result::backend));
    Axis platforms = axis("platform", &v1::Result::platform);
    std::set<std::string> named_platforms(platforms.values.begin(), platforms.values.end());
    named_platforms.erase("");
    if (named_platforms.size() > 1) {
      columns_.push_back(std::move(platforms));
    }
    columns_.push_back(axis("variant", &v1::Result::variant));
    for (const std::string& name : parameter_names()) {
      add_parameter_axis(name);
    }
    Axis runs = axis("run", [](const auto& one) { return fmt::to_string(one.repetition() + 1); });
    if (runs.varies) {
      runs.needs_name = true;
      columns_.push_back(std::move(runs));
    }
  }

  void add_parameter_axis(const std::string& name) {
    const v1::Parameter& parameter = find_parameter(workload_, name);
    Axis values = axis(name, [&](const v1::Result& result) {
      return result.params().contains(name) ? result.params().at(name) : "";
    });
    for (std::string& value : values.values) {
      value = parameter_value(parameter, value, report_.jobs);
    }
    values.needs_name = true;
    // That some back ends take no such parameter is not a difference worth a column.
    std::set<std::string> distinct(values.values.begin(), values.values.end());
    if (parameter.role() == v1::PARAMETER_ROLE_EXECUTION && distinct.size() > 1) {
      distinct.erase("");
    }
    if (distinct.size() > 1) {
      columns_.push_back(std::move(values));
    } else if (parameter.role() != v1::PARAMETER_ROLE_MEASUREMENT) {
      const std::string only_on = fmt::format("({})", fmt::join(parameter.backends(), ","));
      shared_.push_back(
          fmt::format("{}={}{}", name, *distinct.begin(), values.varies ? only_on : ""));
    }
  }

  // What sets this result apart from the others, in a few words.
  std::string label(std::size_t row) const {
    std::vector<std::string> words;
    for (const Axis& column : columns_) {
      if (const std::string& value = column.values[row]; column.varies && !value.empty()) {
        words.push_back(column.needs_name ? column.name + "=" + value : value);
      }
    }
    return fmt::format("{}", fmt::join(words, " "));
  }

  void print_heading(Console& console) const {
    Table heading = definition_table(0);
    heading.add_row({{name_, Style::bold}, {fmt::format("{}", fmt::join(shared_, " "))}});
    std::set<std::string> seen;
    for (const v1::Result* result : results_) {
      if (const v1::DeviceRef& device = result->device();
          seen.insert(result->node_id() + device.id()).second) {
        heading.add_row({{device.name(), Style::faint},
                         {fmt::format("{} on {}", device.model(), result->node()), Style::faint}});
      }
    }
    heading.print(console);
  }

  void print_measurements(const Sweep& sweep, Console& console) const {
    std::vector<Table::Column> titles;
    titles.reserve(columns_.size());
    int dispensable = 0;
    for (const Axis& column : columns_) {
      const bool numeric = std::ranges::all_of(
          column.values, [](const auto& value) { return value.empty() || parse_number(value); });
      titles.push_back({column.name, numeric ? Table::Layout::right : Table::Layout::left,
                        column.varies ? 0 : ++dispensable});
    }
    const bool has_one_unit = std::ranges::all_of(results_, [&](const v1::Result* result) {
      return !result->has_headline() || headline_figure(*result, workload_).empty() ||
             result->headline().unit() == headline_unit(workload_);
    });
    const auto figure = has_one_unit ? headline_figure : headline_rate;
    titles.insert(titles.end(),
                  {{"time", Table::Layout::right},
                   {"", Table::Layout::right, dispensable + 1},
                   {has_one_unit ? headline_unit(workload_) : "measured", Table::Layout::right},
                   {"bandwidth", Table::Layout::right, dispensable + 2},
                   {"vs " + sweep.baseline, Table::Layout::right},
                   {"roofline", Table::Layout::right, dispensable + 3},
                   {"result"},
                   {"flags"}});
    Table table(std::move(titles));
    for (std::size_t row = 0; row < results_.size(); ++row) {
      const v1::Result& result = *results_[row];
      Line cells;
      for (const Axis& column : columns_) {
        cells.push_back({column.values[row].empty() ? "-" : column.values[row]});
      }
      cells.insert(cells.end(), {{median_time(result)},
                                 {uncertainty(result), Style::faint},
                                 {figure(result, workload_), Style::bold},
                                 {bandwidth(result)},
                                 speedup_label(sweep.speedups[row]),
                                 {roofline_label(result)},
                                 validation_label(result),
                                 flags_label(result)});
      table.add_row(std::move(cells));
    }
    table.print(console);
  }

  // Empty if the result has none, or it is the headline.
  std::string bandwidth(const v1::Result& result) const {
    const auto rate = result.metrics().find("bytes_per_s");
    const bool is_extra = rate != result.metrics().end() && headline_unit(workload_) != "B/s";
    return is_extra ? format_rate(rate->second, "B/s") : "";
  }

  void print_errors(Console& console) const {
    bool first = true;
    for (std::size_t row = 0; row < results_.size(); ++row) {
      const v1::Result& result = *results_[row];
      if (result.status() == v1::RESULT_STATUS_OK) {
        continue;
      }
      if (std::exchange(first, false)) {
        console.print({});
      }
      const std::string which = label(row);
      console.print({validation_label(result),
                     {which.empty() ? ": " : fmt::format(" ({}): ", which)},
                     {result.error()}});
    }
  }

  // Those that describe the problem, such as a matrix's fill, are the same in every result.
  void print_common_outputs(Console& console) const {
    std::vector<std::string> pairs;
    for (const auto& output : sorted(results_.front()->outputs())) {
      if (std::ranges::all_of(results_, [&](const v1::Result* result) {
            const auto& outputs = result->outputs();
            return outputs.contains(output.first) && outputs.at(output.first) == output.second;
          })) {
        pairs.push_back(fmt::format("{}={:.9g}", output.first, output.second));
      }
    }
    if (!pairs.empty()) {
      console.print({{fmt::format("{}", fmt::join(pairs, " ")), Style::faint}});
    }
  }

  // A column for each result, so only for a few.
  void print_outputs(Console& console) const {
    constexpr std::size_t most_results = 4;
    if (results_.size() > most_results) {
      print_common_outputs(console);
      return;
    }
    std::vector<Table::Column> titles(1);
    std::map<std::string, Line> outputs;
    Line run_times{{"whole run", Style::faint}};
    bool has_run_time = false;
    for (std::size_t row = 0; row < results_.size(); ++row) {
      const v1::Result& result = *results_[row];
      titles.push_back({label(row), Table::Layout::right});
      const bool timed = result.phases().has_run_s();
      run_times.push_back({timed ? format_seconds(result.phases().run_s()) : ""});
      has_run_time = has_run_time || timed;
      for (const auto& [name, value] : result.outputs()) {
        Line& cells = outputs[name];
        cells.resize(results_.size() + 1);
        cells[0] = {name, Style::faint};
        cells[row + 1] = {fmt::format("{:.9g}", value)};
      }
    }
    if (!has_run_time && outputs.empty()) {
      return;
    }
    Table table(std::move(titles));
    if (has_run_time) {
      table.add_row(std::move(run_times));
    }
    for (auto& [name, cells] : outputs) {
      table.add_row(std::move(cells));
    }
    console.print({});
    table.print(console);
  }

  const Report& report_;
  std::string name_;
  const v1::Workload& workload_;
  std::vector<const v1::Result*> results_;
  std::vector<Axis> columns_;
  std::vector<std::string> shared_;
};

}  // namespace

void print_summary(const Report& report, const Catalogue& catalogue, Console& console) {
  std::set<std::string> printed;
  for (const v1::Result& result : report.results) {
    const std::string& name = result.workload();
    if (!printed.insert(name).second) {
      continue;
    }
    if (printed.size() > 1) {
      console.print({});
    }
    WorkloadSummary(report, name, catalogue.find(name)).print(console);
  }
}

}  // namespace benchd::client
