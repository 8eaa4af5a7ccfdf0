#include "client/output/grid.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "client/output/labels.h"
#include "client/output/table.h"

namespace benchd::client {
namespace {

// Says how a problem was run, as opposed to which.
bool is_about_execution(const Axis& axis, const v1::Workload& workload) {
  const auto parameter = std::ranges::find(workload.parameters(), axis.name, &v1::Parameter::name);
  return parameter == workload.parameters().end()
             ? axis.name != "run"
             : parameter->role() == v1::PARAMETER_ROLE_EXECUTION;
}

// Devices, variants and threads go wherever the back ends go.
bool runs_across(const Axis& axis, const v1::Workload& workload) {
  const auto is_listed = [&](const std::string& name) {
    return std::ranges::count(workload.table().columns(), name) > 0;
  };
  return is_listed(axis.name) || (is_listed("backend") && is_about_execution(axis, workload));
}

// The rows or the columns of a grid, in order of first appearance.
struct GridSide {
  std::vector<const Axis*> axes;
  // For each row or column, the first result in it; and for each result, its row or column.
  std::vector<std::size_t> first_results;
  std::vector<std::size_t> place_of;
};

GridSide place_results(const Sweep& sweep, std::vector<const Axis*> axes) {
  GridSide side{.axes = std::move(axes)};
  std::map<std::vector<std::string>, std::size_t> places;
  for (std::size_t result = 0; result < sweep.results.size(); ++result) {
    std::vector<std::string> key(side.axes.size());
    std::ranges::transform(side.axes, key.begin(),
                           [&](const Axis* a) { return a->values[result]; });
    const auto [place, is_new] = places.try_emplace(std::move(key), places.size());
    side.place_of.push_back(place->second);
    if (is_new) {
      side.first_results.push_back(result);
    }
  }
  return side;
}

GridSide lay_out(const Sweep& sweep, bool across) {
  std::vector<const Axis*> axes;
  for (const Axis& axis : sweep.axes) {
    if (axis.varies && runs_across(axis, sweep.workload) == across) {
      axes.push_back(&axis);
    }
  }
  GridSide side = place_results(sweep, axes);
  // A parameter that only some of the cases have is left out unless it tells two of them apart.
  for (const Axis* axis : axes) {
    if (axis->needs_name && std::ranges::count(axis->values, "") > 0) {
      std::vector<const Axis*> others = side.axes;
      std::erase(others, axis);
      if (GridSide fewer = place_results(sweep, others); fewer.place_of == side.place_of) {
        side = std::move(fewer);
      }
    }
  }
  return side;
}

// For each problem that several results solved, the least time.
std::map<std::string, double> winning_times(const Sweep& sweep) {
  std::map<std::string, std::vector<double>> times;
  for (const v1::Result* result : sweep.results) {
    if (sweep.workload.table().mark_winners() && result->has_timing()) {
      times[result->problem_key()].push_back(result->timing().median_s());
    }
  }
  std::map<std::string, double> least;
  for (const auto& [problem, rivals] : times) {
    if (rivals.size() > 1) {
      least[problem] = std::ranges::min(rivals);
    }
  }
  return least;
}

// "87%c": the roofline label, with only the bound's initial.
std::string short_share(const v1::Result& result) {
  const std::string label = roofline_label(result);
  return label.empty()
             ? ""
             : label.substr(0, label.find(' ')) + word_for(result.roofline().bound()).front();
}

// How long a probe of the memory takes is its own choice.
bool only_reads(const v1::Result* result) {
  return result->work().bytes() > 0 && result->work().operations() == 0;
}

class Grid {
 public:
  explicit Grid(const Sweep& sweep) : sweep_(sweep) {}

  void print(Console& console) const {
    std::vector<Table::Column> layout(label_width());
    layout.resize(width(), {.layout = Table::Layout::right});
    // A terminal has room for a line of headings for each axis.
    const bool has_titles = columns_.axes.empty() || console.markup() != Markup::none;
    if (has_titles) {
      add_titles(layout);
    }
    Table table(std::move(layout));
    for (Line& line : has_titles ? std::vector<Line>() : heading_lines()) {
      table.add_row(std::move(line));
    }
    for (Line& line : body_lines()) {
      table.add_row(std::move(line));
    }
    table.print(console);
    console.print({{legend(), Style::faint}});
  }

 private:
  // The last label column names the axes that run across.
  [[nodiscard]] std::size_t label_width() const { return rows_.axes.size() + 1; }
  [[nodiscard]] std::size_t cell_of(std::size_t column) const { return label_width() + 3 * column; }
  [[nodiscard]] std::size_t width() const { return cell_of(columns_.first_results.size()); }

  // Axes that always agree, as the sides of square matrices do, are one: "m=n=k".
  [[nodiscard]] std::vector<Axis> axes_across() const {
    std::vector<Axis> merged;
    for (const Axis* axis : columns_.axes) {
      if (!merged.empty() && merged.back().values == axis->values) {
        merged.back().name += "=" + axis->name;
      } else {
        merged.push_back(*axis);
      }
    }
    return merged;
  }

  void add_titles(std::vector<Table::Column>& layout) const {
    for (std::size_t label = 0; label < rows_.axes.size(); ++label) {
      layout[label].title = rows_.axes[label]->name;
    }
    const std::vector<Axis> across = axes_across();
    for (std::size_t column = 0; column < columns_.first_results.size(); ++column) {
      std::vector<std::string> words;
      for (const Axis& axis : across) {
        if (const std::string& value = axis.values[columns_.first_results[column]];
            !value.empty()) {
          words.push_back(axis.needs_name ? axis.name + "=" + value : value);
        }
      }
      layout[cell_of(column)].title =
          across.empty() ? "time" : fmt::to_string(fmt::join(words, " "));
      layout[cell_of(column) + 1].title =
          has_speedups_ ? "vs " + sweep_.baseline : headline_unit(sweep_.workload);
      layout[cell_of(column) + 2].title = "roofline";
    }
  }

  [[nodiscard]] std::vector<Line> heading_lines() const {
    std::vector<Line> lines;
    for (const Axis& axis : axes_across()) {
      Line& line = lines.emplace_back(width());
      line[label_width() - 1] = {axis.name, Style::faint};
      for (std::size_t column = 0; column < columns_.first_results.size(); ++column) {
        line[cell_of(column)] = {axis.values[columns_.first_results[column]], Style::bold};
      }
    }
    for (std::size_t label = 0; label < rows_.axes.size(); ++label) {
      lines.back()[label] = {rows_.axes[label]->name, Style::faint};
    }
    // No wider than the figures, and only over a column that has some.
    for (const Line& row : body_lines()) {
      for (std::size_t column = 0; column < columns_.first_results.size(); ++column) {
        const std::size_t cell = cell_of(column);
        if (!row[cell + 1].text.empty()) {
          lines.back()[cell + 1] = {has_speedups_ ? "ratio" : "rate", Style::faint};
        }
        if (!row[cell + 2].text.empty()) {
          lines.back()[cell + 2] = {"roof", Style::faint};
        }
      }
    }
    return lines;
  }

  [[nodiscard]] std::vector<Line> body_lines() const {
    std::vector<Line> lines(rows_.first_results.size(), Line(width()));
    for (std::size_t index = 0; index < sweep_.results.size(); ++index) {
      Line& line = lines[rows_.place_of[index]];
      for (std::size_t label = 0; label < rows_.axes.size(); ++label) {
        line[label] = {rows_.axes[label]->values[index]};
      }
      const v1::Result& result = *sweep_.results[index];
      const std::size_t cell = cell_of(columns_.place_of[index]);
      if (only_reads(&result)) {
        line[cell] = {(result.flags().empty() ? "" : "~") + headline_rate(result, sweep_.workload)};
        line[cell + 1] = speedup_label(sweep_.speedups[index]);
        continue;
      }
      line[cell] = result.has_timing() ? marked_time(result) : validation_label(result);
      line[cell + 1] = has_speedups_ ? speedup_label(sweep_.speedups[index])
                                     : Span{headline_figure(result, sweep_.workload), Style::faint};
      line[cell + 2] = {short_share(result), Style::faint};
    }
    return lines;
  }

  [[nodiscard]] Span marked_time(const v1::Result& result) const {
    const auto least = winning_times_.find(result.problem_key());
    const bool wins = least != winning_times_.end() && least->second == result.timing().median_s();
    return {fmt::format("{}{}{}", wins ? "*" : "", result.flags().empty() ? "" : "~",
                        median_time(result)),
            wins ? Style::bold : Style::plain};
  }

  [[nodiscard]] std::string legend() const {
    std::vector<std::string> fixed;
    for (const Axis& axis : sweep_.axes) {
      if (!axis.varies) {
        fixed.push_back(axis.values.front());
      }
    }
    const bool flagged = std::ranges::any_of(
        sweep_.results, [](const v1::Result* result) { return !result->flags().empty(); });
    const bool placed = std::ranges::any_of(sweep_.results, &v1::Result::has_roofline);
    const std::string figures =
        has_speedups_ ? "speed-up over " + sweep_.baseline : headline_unit(sweep_.workload);
    return fmt::format(
        "{}{}{}{}{}{}", fmt::join(fixed, " "), fixed.empty() ? "" : ": ",
        std::ranges::any_of(sweep_.results, only_reads) ? "medians" : "time and " + figures,
        placed ? "; % of the roofline, bound by compute (c) or memory (m)" : "",
        winning_times_.empty() ? "" : "; * fastest", flagged ? "; ~ flagged, see 'show'" : "");
  }

  const Sweep& sweep_;
  GridSide rows_ = lay_out(sweep_, false);
  GridSide columns_ = lay_out(sweep_, true);
  std::map<std::string, double> winning_times_ = winning_times(sweep_);
  bool has_speedups_ =
      std::ranges::any_of(sweep_.speedups, [](const auto& ratio) { return ratio.has_value(); });
};

}  // namespace

bool suits_grid(const Sweep& sweep) {
  // Up to here, a row for each result is as short and says more.
  constexpr std::size_t most_listed = 6;
  const GridSide rows = lay_out(sweep, false);
  const GridSide columns = lay_out(sweep, true);
  std::set<std::pair<std::size_t, std::size_t>> cells;
  for (std::size_t index = 0; index < sweep.results.size(); ++index) {
    cells.emplace(rows.place_of[index], columns.place_of[index]);
  }
  const bool is_wide = sweep.results.size() > most_listed && !columns.axes.empty();
  // The rivals on a single problem are a list, too.
  const bool is_contest = !rows.axes.empty() && winning_times(sweep).size() > 1;
  // The same case from two jobs would hide one result behind the other.
  return (is_wide || is_contest) && cells.size() == sweep.results.size();
}

void print_grid(const Sweep& sweep, Console& console) { Grid(sweep).print(console); }

}  // namespace benchd::client
