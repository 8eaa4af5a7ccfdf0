#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "client/commands/compare/report.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "common/text/units.h"
#include "common/text/words.h"

namespace benchd::client {
namespace {

constexpr auto flush_right = Table::Layout::right;
constexpr auto flush_left = Table::Layout::left;

// A document has no use for it, and LaTeX has not the letters.
std::string ratio_bar(double ratio, const Console& console) {
  if (console.markup() != Markup::none) {
    return "";
  }
  constexpr int cells = 12;
  constexpr std::array eighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const long length = std::max(1L, std::lround(8 * cells * std::clamp(ratio, 0.0, 1.0)));
  std::string bar;
  for (long i = 0; i < length / 8; ++i) {
    bar += "█";
  }
  return bar + eighths.at(static_cast<std::size_t>(length % 8));
}

std::string ratio_text(double ratio) {
  return fmt::format("{:.{}f}x", ratio, ratio < 0.01 ? 5 : 3);
}

// "2.54 T", for a column whose title is the unit.
std::string bare_figure(double value) {
  const std::string text = format_rate(value, "");
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// Of a Contender or a ModelRank.
std::string spread_text(const auto& one) {
  return one.has_spread() ? fmt::format("±{:.1f}%", 100 * one.spread()) : "";
}

std::string code_text(const v1::Contender& one) { return one.backend() + " " + one.variant(); }

std::string place_text(const v1::Contender& one) { return one.node() + " " + one.device().name(); }

std::string either_or_both(const std::string& before, const std::string& after) {
  return before == after ? before : before + " → " + after;
}

Span verdict_label(const v1::Difference& difference) {
  if (!difference.has_significant()) {
    return {"cannot judge", Style::faint};
  }
  if (!difference.significant()) {
    return {"within noise", Style::faint};
  }
  return difference.ratio() > 1 ? Span{"faster", Style::good} : Span{"slower", Style::bad};
}

// Of a Contender or an OverallScore.
Span health_label(const auto& judged) {
  if (judged.verdict() == v1::VERDICT_UNSPECIFIED) {
    return {};
  }
  return {last_word(v1::Verdict_Name(judged.verdict())),
          judged.needs_attention() ? Style::bad : Style::faint};
}

std::string regime_text(const v1::Problem& problem) {
  return problem.regime() == v1::REGIME_SUSTAINED ? "  (sustained)" : "  (burst)";
}

class ComparisonTables {
 public:
  ComparisonTables(const v1::CompareResponse& comparison, Context& context)
      : comparison_(comparison), context_(context), out_(context.out()) {
    for (const v1::Ranking& ranking : comparison.rankings()) {
      learn_file_names(ranking.problem());
    }
    for (const v1::Difference& difference : comparison.differences()) {
      learn_file_names(difference.problem());
    }
    for (const v1::LeftOut& entry : comparison.left_out()) {
      learn_file_names(entry.problem());
    }
  }

  void print_gate_section() {
    if (!std::exchange(is_first_, false)) {
      out_.print({});
    }
    print_gate(comparison_.gate(), context_);
  }

  void print_rankings() {
    bool has_ties = false;
    for (const v1::Ranking& ranking : comparison_.rankings()) {
      has_ties = print_ranking(ranking) || has_ties;
    }
    if (has_ties) {
      out_.print({});
      out_.print(
          {{"= is no slower than the row above, as far as the runs can tell.", Style::faint}});
    }
  }

  void print_differences() {
    std::vector<v1::Difference> all(comparison_.differences().begin(),
                                    comparison_.differences().end());
    std::ranges::stable_sort(all, {}, [](const v1::Difference& difference) {
      return std::pair(difference.problem().workload(), difference.problem().regime());
    });
    for (auto first = all.begin(); first != all.end();) {
      const auto last = std::find_if(first, all.end(), [&](const v1::Difference& other) {
        return other.problem().workload() != first->problem().workload() ||
               other.problem().regime() != first->problem().regime();
      });
      print_workload_differences({first, last});
      first = last;
    }
    print_environment();
  }

  void print_overall(const v1::CompareRequest& request) {
    const auto& scores = comparison_.overall();
    if (scores.empty() && comparison_.overall_models().empty()) {
      return;
    }
    const bool is_ranking = !request.has_before();
    print_heading("Overall", is_ranking
                                 ? "geometric mean of " +
                                       count_of(comparison_.shared_problem_count(), "problem") +
                                       " that every device ran"
                                 : "geometric mean of each device's changes");
    if (scores.empty()) {
      print_models(comparison_.overall_models(), "score", ratio_text);
      return;
    }
    Table table({{"#", flush_right},
                 {"node"},
                 {"device"},
                 {"model", flush_left, 2},
                 {is_ranking ? "ratio" : "change", flush_right},
                 {"", flush_left, 1},
                 {"check"}},
                2);
    const int shown = request.limit() == 0 || !is_ranking
                          ? scores.size()
                          : std::min(scores.size(), static_cast<int>(request.limit()));
    for (int i = 0; i < shown; ++i) {
      const v1::OverallScore& score = scores[i];
      table.add_row({{is_ranking ? std::to_string(i + 1) : "", Style::faint},
                     {score.node()},
                     {score.device().name()},
                     {score.device().model()},
                     {is_ranking ? ratio_text(score.ratio()) : change_label(score.ratio())},
                     {is_ranking ? ratio_bar(score.ratio(), out_) : "", Style::accent},
                     health_label(score)});
    }
    table.print(out_);
    print_remainder(scores.size() - shown);
  }

  // Each device that needs attention, once.
  void print_findings() {
    std::map<std::string, const v1::Contender*> found;
    const auto add = [&](const v1::Contender& one) {
      if (one.needs_attention()) {
        found.emplace(place_text(one), &one);
      }
    };
    for (const v1::Ranking& ranking : comparison_.rankings()) {
      std::ranges::for_each(ranking.contenders(), add);
    }
    for (const v1::Difference& difference : comparison_.differences()) {
      add(difference.after());
    }
    if (found.empty()) {
      return;
    }
    print_heading("Needs attention", "as 'benchctl check' finds");
    Table table({{}, {}, {"", Table::Layout::wrapped}}, 2);
    for (const auto& [place, one] : found) {
      table.add_row({{place}, health_label(*one), {one->verdict_reason()}});
    }
    table.print(out_);
  }

  void print_left_out(const v1::CompareRequest& request) {
    if (comparison_.left_out().empty()) {
      return;
    }
    print_heading(request.has_before() ? "Left out" : "Left out of the mean", "");
    for (const v1::LeftOut& entry : comparison_.left_out()) {
      out_.print(
          {{"  " + entry.problem().workload()},
           {" " + params_text(entry.problem()) + regime_text(entry.problem()) + ": ", Style::faint},
           {entry.reason()}});
    }
  }

 private:
  void learn_file_names(const v1::Problem& problem) {
    for (const auto& [hash, name] : problem.input_names()) {
      hashes_by_name_[name].insert(hash);
    }
  }

  // `figure` spells a value.
  void print_models(const google::protobuf::RepeatedPtrField<v1::ModelRank>& models,
                    const std::string& title, const std::function<std::string(double)>& figure) {
    Table table({{"#", flush_right},
                 {"model"},
                 {"devices", flush_right},
                 {title, flush_right},
                 {"ratio", flush_right},
                 {"", flush_left, 1},
                 {"lowest", flush_right, 2},
                 {"highest", flush_right, 2},
                 {"spread", flush_right},
                 {"left out"}},
                2);
    int rank = 0;
    for (const v1::ModelRank& one : models) {
      table.add_row(
          {{std::to_string(++rank), Style::faint},
           {one.model()},
           {std::to_string(one.device_count())},
           {figure(one.value()), rank == 1 ? Style::bold : Style::plain},
           {ratio_text(one.ratio())},
           {models.size() > 1 ? ratio_bar(one.ratio(), out_) : "", Style::accent},
           {one.has_spread() ? figure(one.lowest()) : ""},
           {one.has_spread() ? figure(one.highest()) : ""},
           {spread_text(one)},
           {one.left_out_count() == 0 ? ""
                                      : fmt::format("{} faulty or missing", one.left_out_count()),
            Style::caution}});
    }
    table.print(out_);
  }

  void print_heading(const std::string& title, const std::string& detail) {
    if (!std::exchange(is_first_, false)) {
      out_.print({});
    }
    out_.print({{title, Style::bold}, {detail.empty() ? "" : "  " + detail}});
  }

  void print_remainder(std::int64_t count) {
    if (count > 0) {
      out_.print({{fmt::format("  and {} more; --limit 0 lists all", count), Style::faint}});
    }
  }

  // Those whose names `is_wanted` accepts.
  template <typename Test>
  std::string params_text(const v1::Problem& problem, const Test& is_wanted) {
    const v1::Workload& workload = context_.catalogue().find(problem.workload());
    std::vector<std::string> words;
    for (const auto& [name, value] : sorted(problem.params())) {
      if (is_wanted(name)) {
        const std::string shown =
            parameter_value(find_parameter(workload, name), value, problem.input_names());
        const bool is_ambiguous = shown != value && hashes_by_name_[shown].size() > 1;
        words.push_back(
            fmt::format("{}={}{}", name, shown, is_ambiguous ? " (" + short_id(value) + ")" : ""));
      }
    }
    return fmt::format("{}", fmt::join(words, " "));
  }

  std::string params_text(const v1::Problem& problem) {
    return params_text(problem, [](const std::string&) { return true; });
  }

  // Returns whether it marked a tie.
  bool print_ranking(const v1::Ranking& ranking) {
    const v1::Problem& problem = ranking.problem();
    const std::string& unit = problem.unit();
    print_heading(problem.workload(), params_text(problem) + regime_text(problem));
    if (!ranking.models().empty()) {
      print_models(ranking.models(), unit == "s" ? "time" : unit,
                   unit == "s" ? format_seconds : bare_figure);
      return false;
    }
    Table table(
        {{"#", flush_right},
         {"node"},
         {"device"},
         {"model", flush_left, 5},
         {"code", flush_left, 2},
         {unit == "s" ? "time" : unit, flush_right},
         {"ratio", flush_right},
         {"", flush_left, 1},
         {"runs", flush_right, 6},
         {"spread", flush_right, 7},
         {"roofline", flush_right, 4},
         {unit.ends_with("/s") ? unit.substr(0, unit.size() - 1) + "J" : "work/J", flush_right, 3},
         {"check"},
         {"flags"}},
        2);
    bool has_ties = false;
    int rank = 0;
    for (const v1::Contender& one : ranking.contenders()) {
      const bool is_tied = one.has_significant() && !one.significant();
      has_ties = has_ties || is_tied;
      ++rank;
      table.add_row(
          {{(is_tied ? "=" : "") + std::to_string(rank), Style::faint},
           {one.node()},
           {one.device().name()},
           {one.device().model()},
           {code_text(one), Style::faint},
           {unit == "s" ? format_seconds(one.value()) : bare_figure(one.value()),
            rank == 1 ? Style::bold : Style::plain},
           {ratio_text(one.ratio())},
           {ranking.device_count() > 1 ? ratio_bar(one.ratio(), out_) : "", Style::accent},
           {std::to_string(one.run_count())},
           {spread_text(one)},
           {one.has_roofline_share() ? fmt::format("{:.0f}%", 100 * one.roofline_share()) : ""},
           {one.has_work_per_j() ? bare_figure(one.work_per_j()) : ""},
           health_label(one),
           {fmt::format("{}", fmt::join(one.flags(), ",")), Style::caution}});
    }
    table.print(out_);
    print_remainder(std::int64_t{ranking.device_count()} - rank);
    return has_ties;
  }

  // The parameters that all share go in the heading, the rest in a column.
  void print_workload_differences(const std::vector<v1::Difference>& differences) {
    const v1::Problem& first = differences.front().problem();
    const auto is_shared = [&](const std::string& name) {
      return std::ranges::all_of(differences, [&](const v1::Difference& difference) {
        const auto& params = difference.problem().params();
        return params.contains(name) && first.params().contains(name) &&
               params.at(name) == first.params().at(name);
      });
    };
    std::set<std::string> shared;
    for (const auto& [name, value] : first.params()) {
      if (is_shared(name)) {
        shared.insert(name);
      }
    }
    print_heading(first.workload(), params_text(first, [&](const std::string& name) {
                                      return shared.contains(name);
                                    }) + regime_text(first));
    Table table({{"problem"},
                 {"device"},
                 {"code", flush_left, 2},
                 {"before", flush_right},
                 {"", flush_right, 3},
                 {"after", flush_right},
                 {"", flush_right, 3},
                 {"runs", flush_right, 1},
                 {"change", flush_right},
                 {""},
                 {"check"}},
                2);
    for (const v1::Difference& difference : differences) {
      const v1::Contender& before = difference.before();
      const v1::Contender& after = difference.after();
      const Span verdict = verdict_label(difference);
      table.add_row({{params_text(difference.problem(),
                                  [&](const std::string& name) { return !shared.contains(name); })},
                     {either_or_both(place_text(before), place_text(after))},
                     {either_or_both(code_text(before), code_text(after)), Style::faint},
                     {figure_label(before.value(), difference.problem().unit())},
                     {spread_text(before), Style::faint},
                     {figure_label(after.value(), difference.problem().unit())},
                     {spread_text(after), Style::faint},
                     {fmt::format("{}, {}", before.run_count(), after.run_count())},
                     {change_label(difference.ratio()),
                      difference.significant() ? verdict.style : Style::plain},
                     verdict,
                     health_label(after)});
    }
    table.print(out_);
  }

  // Each change once, with the devices that saw it.
  void print_environment() {
    std::map<std::array<std::string, 3>, std::set<std::string>> places;
    for (const v1::Difference& difference : comparison_.differences()) {
      for (const v1::EnvironmentChange& change : difference.environment_changes()) {
        places[{change.name(), change.before(), change.after()}].insert(
            place_text(difference.after()));
      }
    }
    if (comparison_.differences().empty()) {
      return;
    }
    print_heading("What else differed", places.empty() ? "nothing that was recorded" : "");
    const auto or_none = [](const std::string& text) { return text.empty() ? "(none)" : text; };
    Table table({{}, {}, {}}, 2);
    for (const auto& [change, devices] : places) {
      const auto& [name, before, after] = change;
      table.add_row({{name, Style::accent},
                     {or_none(before) + " → " + or_none(after)},
                     {devices.size() > 3 ? count_of(devices.size(), "device")
                                         : fmt::format("{}", fmt::join(devices, ", ")),
                      Style::faint}});
    }
    table.print(out_);
  }

  const v1::CompareResponse& comparison_;
  Context& context_;
  Console& out_;
  std::map<std::string, std::set<std::string>> hashes_by_name_;
  bool is_first_ = true;
};

}  // namespace

void print_comparison_tables(const v1::CompareRequest& request,
                             const v1::CompareResponse& comparison, Context& context) {
  ComparisonTables tables(comparison, context);
  // It is what a reader looks for: at the top of a document, and at the foot of a terminal.
  const bool gate_leads = context.out().markup() != Markup::none;
  if (comparison.has_gate() && gate_leads) {
    tables.print_gate_section();
  }
  tables.print_rankings();
  tables.print_differences();
  tables.print_overall(request);
  tables.print_findings();
  if (!comparison.has_gate()) {
    tables.print_left_out(request);
  } else if (!gate_leads) {
    tables.print_gate_section();
  }
}

}  // namespace benchd::client
