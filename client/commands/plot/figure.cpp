#include "client/commands/plot/figure.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "benchd/v1/compare.pb.h"
#include "client/output/labels.h"
#include "client/session/queries.h"
#include "common/error.h"
#include "common/text/units.h"

namespace benchd::client {
namespace {

using Facts = std::map<std::string, std::string>;

// The results that agree in every fact.
struct Source {
  Facts facts;
  // Finds those of the revision that ran last.
  v1::ResultFilter filter;
  std::int64_t first_order = 0;
  std::int64_t last_order = 0;

  [[nodiscard]] std::string fact(const std::string& name) const {
    return facts.contains(name) ? facts.at(name) : "";
  }
  [[nodiscard]] std::vector<std::string> values_of(const std::vector<std::string>& names) const {
    std::vector<std::string> values(names.size());
    std::ranges::transform(names, values.begin(), [&](const auto& name) { return fact(name); });
    return values;
  }
};

Facts fields_of(const v1::Result& result) {
  return {{"backend", result.backend()},
          {"platform", result.platform()},
          {"variant", result.variant()},
          {"device", result.device().name()},
          {"model", result.device().model()},
          {"node", result.node()},
          {"regime", last_word(v1::Regime_Name(result.regime()))}};
}

// Whether they would lie in another order as versions than as numbers, as 1.9 and 1.10 do.
bool may_be_versions(std::vector<std::string> numbers) {
  std::ranges::sort(numbers, {}, [](const auto& text) { return parse_number(text).value_or(0); });
  const auto falls = [](const std::string& a, const std::string& b) {
    const std::size_t point = a.find('.');
    return point != std::string::npos && !a.starts_with('-') &&
           b.starts_with(a.substr(0, point + 1)) &&
           parse_number(a.substr(point + 1)) > parse_number(b.substr(point + 1));
  };
  return std::ranges::adjacent_find(numbers, falls) != numbers.end();
}

class FigureMaker {
 public:
  FigureMaker(Context& context, const v1::ResultFilter& filter, std::string across,
              std::vector<std::string> series)
      : context_(context),
        filter_(filter),
        workload_(context.catalogue().find(filter.workload())),
        across_(std::move(across)),
        series_(std::move(series)) {}

  Figure make() {
    Figure figure{.across = across_};
    read_sources();
    require_facts();
    const std::vector<std::string> values = order_values(figure);
    complete_series(!figure.positions.empty());
    add_curves(values, figure);
    add_titles(figure);
    return figure;
  }

 private:
  [[nodiscard]] Source source_of(const v1::Result& result) {
    Source source{fields_of(result), filter_, result.order(), result.order()};
    source.filter.set_node(result.node_id());
    source.filter.set_series_key(result.series_key());
    source.filter.set_regime(result.regime());
    for (const auto& [name, value] : result.params()) {
      const bool is_of_harness = name == "max-time" || name == "target-error";
      if (find_parameter(workload_, name).role() != v1::PARAMETER_ROLE_MEASUREMENT &&
          !is_of_harness && source.facts.emplace(name, value).second) {
        parameters_.insert(name);
      }
    }
    std::vector<std::string> wanted = series_;
    wanted.push_back(across_);
    for (const std::string& name : wanted) {
      const auto take = [&](const auto& entries, auto& conditions) {
        if (entries.contains(name) && source.facts.emplace(name, entries.at(name)).second) {
          conditions[name] = entries.at(name);
        }
      };
      take(result.params(), *source.filter.mutable_params());
      take(result.tags(), *source.filter.mutable_tags());
      take(result.environment(), *source.filter.mutable_environment());
    }
    return source;
  }

  void read_sources() {
    v1::QueryResultsRequest request;
    *request.mutable_filter() = filter_;
    std::map<Facts, Source> by_facts;
    std::size_t unsound = 0;
    list_results(context_.client(), request, 0).for_each([&](const v1::Result& result) {
      if (result.status() != v1::RESULT_STATUS_OK || result.headline().value() <= 0) {
        ++unsound;
        return;
      }
      input_names_.insert(result.input_names().begin(), result.input_names().end());
      const Source source = source_of(result);
      Source& known = by_facts.try_emplace(source.facts, source).first->second;
      known.first_order = std::min(known.first_order, source.first_order);
      if (source.last_order > known.last_order) {
        known.last_order = source.last_order;
        known.filter = source.filter;
      }
    });
    if (by_facts.empty()) {
      fail(ErrorKind::not_found, "no valid result of '{:.80}' meets the filters; {}",
           filter_.workload(),
           workload_.name().empty() ? suggest(filter_.workload(), context_.catalogue().names())
                                    : "'benchctl results' lists what there is");
    }
    if (unsound > 0) {
      context_.note(fmt::format("Left out {} without a valid figure", count_of(unsound, "result")),
                    Style::caution);
    }
    for (auto& [facts, source] : by_facts) {
      sources_.push_back(std::move(source));
    }
    std::ranges::stable_sort(sources_, {}, &Source::first_order);
  }

  // Whether it differs among sources that agree in all of `others`.
  [[nodiscard]] bool varies(const std::string& name,
                            const std::vector<std::string>& others = {}) const {
    std::map<std::vector<std::string>, std::string> seen;
    return std::ranges::any_of(sources_, [&](const Source& source) {
      return seen.try_emplace(source.values_of(others), source.fact(name)).first->second !=
             source.fact(name);
    });
  }

  [[nodiscard]] bool is_known(const std::string& name) const {
    return std::ranges::any_of(sources_,
                               [&](const Source& source) { return source.facts.contains(name); });
  }

  // A parameter such as gemm's size is resolved into others, which then vary as one.
  [[nodiscard]] std::string stand_in_for(const std::string& name) const {
    const v1::ParameterType type = find_parameter(workload_, name).type();
    std::vector<std::string> heirs;
    for (const std::string& other : parameters_) {
      const v1::Parameter& parameter = find_parameter(workload_, other);
      if (parameter.type() == type && parameter.role() == v1::PARAMETER_ROLE_PROBLEM &&
          varies(other)) {
        heirs.push_back(other);
      }
    }
    const bool agree =
        heirs.size() > 1 && std::ranges::all_of(sources_, [&](const Source& source) {
          return source.values_of(heirs) == std::vector(heirs.size(), source.fact(heirs.front()));
        });
    return agree ? heirs.front() : name;
  }

  void require_facts() {
    across_ = is_known(across_) ? across_ : stand_in_for(across_);
    std::vector<std::string> known(parameters_.begin(), parameters_.end());
    for (const auto& [name, value] : fields_of({})) {
      known.push_back(name);
    }
    std::vector<std::string> wanted = series_;
    wanted.push_back(across_);
    for (const std::string& name : wanted) {
      if (!is_known(name)) {
        fail(ErrorKind::not_found, "these results have no parameter or tag '{:.80}'; {}", name,
             suggest(name, known));
      }
    }
    for (const std::string& name : wanted) {
      // No filter finds only what lacks a tag, so such a point would be of the tagged runs too.
      const auto lacks = [&](const Source& source) { return !source.facts.contains(name); };
      if ((name == across_ || !parameters_.contains(name)) && std::erase_if(sources_, lacks) > 0) {
        context_.note(fmt::format("Left out the results that have no {:.80}", name));
      }
    }
    if (sources_.empty()) {
      fail(ErrorKind::not_found, "no result has all of {:.200}",
           fmt::to_string(fmt::join(wanted, ", ")));
    }
  }

  [[nodiscard]] std::string label(const std::string& name, const std::string& value) const {
    const std::string shown = parameter_value(find_parameter(workload_, name), value, input_names_);
    const auto namesakes = std::ranges::count_if(
        input_names_, [&](const auto& entry) { return entry.second == shown; });
    return namesakes > 1 ? fmt::format("{} ({})", shown, short_id(value)) : shown;
  }

  // Numbers in their order, and anything else in the order in which it first ran.
  std::vector<std::string> order_values(Figure& figure) const {
    std::vector<std::string> values;
    for (const Source& source : sources_) {
      if (std::ranges::count(values, source.fact(across_)) == 0) {
        values.push_back(source.fact(across_));
      }
    }
    if (values.size() > 1 &&
        std::ranges::all_of(values,
                            [](const auto& text) { return parse_number(text).has_value(); }) &&
        (parameters_.contains(across_) || !may_be_versions(values))) {
      const auto number = [](const std::string& text) { return parse_number(text).value_or(0); };
      std::ranges::sort(values, {}, number);
      std::ranges::transform(values, std::back_inserter(figure.positions), number);
    }
    for (const std::string& value : values) {
      figure.labels.push_back(label(across_, value));
    }
    return values;
  }

  // No point may stand for two things, and no curve may change its meaning on the way. But a fact
  // may go along with the axis, as gemm's m does with n, or the threads with the variant.
  void complete_series(bool has_lines) {
    std::vector<std::string> names{"backend", "platform", "variant"};
    names.insert(names.end(), parameters_.begin(), parameters_.end());
    names.insert(names.end(), {"device", "node", "regime"});
    for (const std::string& name : names) {
      const v1::Parameter& parameter = find_parameter(workload_, name);
      const bool is_parameter = parameters_.contains(name);
      const bool is_choice = parameter.type() == v1::PARAMETER_TYPE_CHOICE;
      const bool may_go_along =
          parameters_.contains(across_)
              ? is_parameter && !(has_lines && is_choice)
              : name != "regime" && parameter.role() != v1::PARAMETER_ROLE_PROBLEM;
      std::vector<std::string> held = series_;
      if (may_go_along || name == across_) {
        held.push_back(across_);
      }
      if (varies(name, held)) {
        series_.push_back(name);
      }
    }
  }

  void add_curves(const std::vector<std::string>& values, Figure& figure) const {
    constexpr std::size_t most_curves = 24;
    constexpr std::size_t most_bars = 300;
    constexpr std::size_t most_points = 3000;
    std::map<std::vector<std::string>, std::size_t> curves;
    std::map<std::pair<std::size_t, std::size_t>, const Source*> cells;
    for (const Source& source : sources_) {
      const auto [curve, is_new] = curves.try_emplace(source.values_of(series_), curves.size());
      if (is_new) {
        figure.curves.push_back({.name = describe(series_, source, /*is_key=*/true)});
      }
      const auto place = std::ranges::find(values, source.fact(across_)) - values.begin();
      const Source*& cell = cells[{curve->second, static_cast<std::size_t>(place)}];
      cell = cell == nullptr || source.last_order > cell->last_order ? &source : cell;
    }
    if (curves.size() > most_curves ||
        cells.size() > (figure.positions.empty() ? most_bars : most_points)) {
      fail(ErrorKind::over_limit,
           "{} points in {} series are too many for one figure; filter by {}", cells.size(),
           curves.size(), series_.empty() ? "--since" : fmt::to_string(fmt::join(series_, ", ")));
    }
    for (const auto& [cell, source] : cells) {
      add_point(*source, cell.second, figure.curves[cell.first], figure);
    }
    if (figure.unit.empty()) {
      fail(ErrorKind::not_found, "these results have no headline figure with a unit to draw");
    }
  }

  // The server gives the figure, so that it is the one that `compare` shows.
  void add_point(const Source& source, std::size_t place, Curve& curve, Figure& figure) const {
    v1::CompareRequest request;
    *request.mutable_filter() = source.filter;
    const auto reply = context_.client().call<v1::CompareResponse>(request);
    if (reply.rankings().empty()) {
      return;
    }
    const std::string& unit = reply.rankings(0).problem().unit();
    if (!figure.unit.empty() && figure.unit != unit) {
      fail(ErrorKind::invalid_input,
           "some of these results are in {:.40} and some in {:.40}; filter them", figure.unit,
           unit);
    }
    figure.unit = unit;
    const v1::Contender& one = reply.rankings(0).contenders(0);
    curve.points.push_back({.place = place,
                            .value = one.value(),
                            .low = one.has_ci95_low() ? one.ci95_low() : one.value(),
                            .high = one.has_ci95_high() ? one.ci95_high() : one.value(),
                            .run_count = one.run_count()});
  }

  // In a key a word stands alone, but a number means nothing without its name.
  [[nodiscard]] std::string describe(const std::vector<std::string>& names, const Source& source,
                                     bool is_key) const {
    std::vector<std::string> words;
    for (const std::string& name : names) {
      if (const std::string value = source.fact(name); !value.empty()) {
        const bool needs_name = parse_number(value) || value == "true" || value == "false" ||
                                (!is_key && parameters_.contains(name));
        words.push_back((needs_name ? name + "=" : "") + label(name, value));
      }
    }
    return fmt::to_string(fmt::join(words, " "));
  }

  void add_titles(Figure& figure) const {
    const Source& any = sources_.front();
    figure.title = filter_.workload() +
                   (varies("model") || any.fact("model").empty() ? "" : " on " + any.fact("model"));
    std::vector<std::string> shared{"backend", "variant"};
    shared.insert(shared.end(), parameters_.begin(), parameters_.end());
    if (any.fact("regime") == "sustained") {
      shared.emplace_back("regime");
    }
    std::erase_if(shared, [&](const std::string& name) { return varies(name); });
    figure.subtitle = describe(shared, any, /*is_key=*/false);
  }

  Context& context_;
  const v1::ResultFilter& filter_;
  const v1::Workload& workload_;
  std::string across_;
  std::vector<std::string> series_;
  std::vector<Source> sources_;  // in the order of their first runs
  std::set<std::string> parameters_;
  InputNames input_names_;
};

}  // namespace

Figure gather_figure(Context& context, const v1::ResultFilter& filter, const std::string& across,
                     const std::vector<std::string>& series) {
  return FigureMaker(context, filter, across, series).make();
}

}  // namespace benchd::client
