#include "storage/results/result_index.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <sstream>

#include "common/error.h"
#include "common/model/memory_levels.h"
#include "storage/results/roofline_store.h"
#include "storage/results/series_store.h"

namespace benchd::storage {
namespace {

using Label = std::array<std::string_view, 3>;  // kind, name and value
using Labels = std::vector<Label>;

// Text that sorts as the days do.
std::string day_label(const google::protobuf::Timestamp& time) {
  constexpr std::int64_t day_us = 86'400'000'000;
  return fmt::format("{:09}", (microseconds(time) + 20'000'000 * day_us) / day_us);
}

std::int64_t store_labels(Connection& connection, Labels labels) {
  std::ranges::sort(labels);
  std::string signature;
  for (const Label& label : labels) {
    for (const std::string_view part : label) {
      signature.append(std::to_string(part.size())).append(":").append(part);
    }
  }
  if (Row known = query(connection, "SELECT id FROM label_sets WHERE signature = ?", {signature});
      known.executeStep()) {
    return known.getColumn(0).getInt64();
  }
  execute(connection, "INSERT INTO label_sets (signature) VALUES (?)", {signature});
  const std::int64_t id = connection.getLastInsertRowid();
  for (const auto& [kind, name, value] : labels) {
    execute(connection, "INSERT INTO labels (kind, name, value, label_set) VALUES (?, ?, ?, ?)",
            {std::string(kind), std::string(name), std::string(value), id});
  }
  return id;
}

Labels with_entries(Labels labels, std::string_view kind,
                    const google::protobuf::Map<std::string, std::string>& entries) {
  for (const auto& [name, value] : entries) {
    labels.push_back({kind, name, value});
  }
  return labels;
}

// A result's labels fall into three sets, each of which varies for reasons of its own.
struct LabelSets {
  std::int64_t setup;
  std::int64_t occasion;
  std::int64_t environment;
};

std::int64_t store_occasion(Connection& connection, const v1::Result& result) {
  const std::string day = day_label(result.started_at());
  Labels occasion = with_entries({{"field", "day", day}}, "tag", result.tags());
  for (const auto& [hash, name] : result.input_names()) {
    occasion.push_back({"input", name, hash});
  }
  return store_labels(connection, std::move(occasion));
}

LabelSets store_label_sets(Connection& connection, const v1::Result& result) {
  Labels setup{{"field", "workload", result.workload()},
               {"field", "backend", result.backend()},
               {"field", "platform", result.platform()},
               {"field", "variant", result.variant()},
               {"field", "problem_key", result.problem_key()},
               {"field", "suite", result.suite()},
               {"field", "device", result.device().name()},
               {"field", "status", v1::ResultStatus_Name(result.status())},
               {"field", "regime", v1::Regime_Name(result.regime())}};
  if (result.device().name().starts_with("gpu:")) {
    setup.push_back({"field", "device", "gpu"});
  }
  Labels environment = with_entries({}, "environment", result.environment());
  // It is a reading, which would give nearly every result a set of its own.
  std::erase_if(environment, [](const Label& label) { return label[1] == "load"; });
  return {store_labels(connection, with_entries(setup, "param", result.params())),
          store_occasion(connection, result), store_labels(connection, environment)};
}

std::int64_t traits_of(const v1::Result& result) {
  using Names = std::map<std::string_view, Trait>;
  static const Names flags{{"contended", Trait::contended},
                           {"throttled", Trait::throttled},
                           {"noisy", Trait::noisy},
                           {"few_samples", Trait::few_samples},
                           {"imported", Trait::imported}};
  static const Names reasons{{"thermal", Trait::thermal},
                             {"hardware_slowdown", Trait::hardware_slowdown},
                             {"power_brake", Trait::power_brake}};
  std::int64_t traits = 0;
  const auto add = [&](Trait trait, bool holds = true) {
    traits |= holds ? static_cast<std::int64_t>(trait) : 0;
  };
  add(Trait::in_suite, !result.suite().empty());
  add(Trait::unofficial, result.unofficial());
  add(Trait::sustained, result.regime() == v1::REGIME_SUSTAINED);
  add(Trait::sets_ceilings, may_set_ceilings(result));
  if (const auto probe = memory_probe(result)) {
    for (const auto& [level, bytes] : probe->claims) {
      add(Trait::probes_caches, probe->point.working_set_bytes() / 4 <= bytes);
    }
  }
  for (const std::string& flag : result.flags()) {
    add(flags.contains(flag) ? flags.at(flag) : Trait::other_flag);
  }
  for (const std::string& reason : result.telemetry().throttle_reasons()) {
    if (reasons.contains(reason)) {
      add(reasons.at(reason));
    }
  }
  return traits;
}

// Returns its id. Its metric is that of the first headline.
std::int64_t store_series(Connection& connection, std::int64_t seq, const v1::Result& result,
                          std::int64_t setup) {
  const v1::DeviceRef& device = result.device();
  const v1::Headline& headline = result.headline();
  const auto precision = result.params().find("precision");
  Row row = query(
      connection,
      "INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
      " ON CONFLICT (series_key, node_id, device_id) DO UPDATE SET "
      "device_name = excluded.device_name, newest_seq = excluded.newest_seq, "
      "newest_result_id = excluded.newest_result_id, "
      "probe_seq = max(probe_seq, excluded.probe_seq), "
      "precision = iif(excluded.precision = '', precision, excluded.precision), "
      "metric = iif(metric = '', excluded.metric, metric), "
      "unit = iif(metric = '', excluded.unit, unit), "
      "direction = iif(metric = '', excluded.direction, direction) RETURNING id",
      {result.series_key(),
       result.problem_key(),
       node_identity(result),
       device.id(),
       device.name(),
       device.model(),
       result.workload(),
       result.backend(),
       result.platform(),
       result.variant(),
       precision == result.params().end() ? result.work().precision() : precision->second,
       setup,
       std::int64_t{result.variant_revision()},
       std::int64_t{result.harness_revision()},
       headline.metric(),
       headline.unit(),
       std::int64_t{headline.direction()},
       seq,
       result.id(),
       may_set_ceilings(result) ? seq : 0});
  row.executeStep();
  return row.getColumn(0).getInt64();
}

double positive_or_zero(double figure) {
  return figure > 0 && figure < std::numeric_limits<float>::max() ? figure : 0;
}

void store_run(Connection& connection, std::int64_t seq, const v1::Result& result,
               std::int64_t series, const LabelSets& sets) {
  const v1::Telemetry& telemetry = result.telemetry();
  const v1::Timing& timing = result.timing();
  const bool has_value = result.status() == v1::RESULT_STATUS_OK && result.has_headline() &&
                         std::isfinite(result.headline().value());
  const v1::RooflinePoint point = roofline_point(result).value_or(v1::RooflinePoint());
  // SQLite stores a NaN as NULL.
  execute(connection,
          "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          {series,
           result.order(),
           seq,
           sets.setup,
           sets.occasion,
           sets.environment,
           microseconds(result.started_at()),
           traits_of(result),
           std::int64_t{result.status()},
           has_value ? result.headline().value() : Run::absent,
           result.has_minimum() ? result.minimum() : Run::absent,
           std::int64_t{result.failure_cause()},
           positive_or_zero(telemetry.thermal_share()),
           std::min<std::int64_t>(telemetry.uncorrected_ecc_errors(), UINT16_MAX),
           telemetry.has_uncorrected_ecc_errors_total()
               ? std::min<std::int64_t>(telemetry.uncorrected_ecc_errors_total(), INT32_MAX)
               : -1,
           positive_or_zero(telemetry.work_per_j()),
           positive_or_zero(point.flops_per_s()),
           positive_or_zero(point.flops_per_byte()),
           positive_or_zero(timing.ci95_low_s() / timing.median_s()),
           positive_or_zero(timing.ci95_high_s() / timing.median_s())});
}

// Selects the label sets that meet every requirement.
class SetQuery {
 public:
  void require(const std::string& kind, const std::string& name, const Conditions& on_value) {
    sql += fmt::format("{}SELECT label_set FROM labels WHERE kind = ? AND name = ? AND {}",
                       sql.empty() ? "" : " INTERSECT ", on_value.sql());
    values.insert(values.end(), {kind, name});
    values.insert(values.end(), on_value.values().begin(), on_value.values().end());
  }
  void require(const std::string& kind, const std::string& name, const std::string& value) {
    Conditions equal;
    equal.add("value = ?", {value});
    require(kind, name, equal);
  }
  // An empty value does not filter.
  void require_field(const std::string& name, const std::string& value) {
    if (!value.empty()) {
      require("field", name, value);
    }
  }

  std::string sql;
  Values values;
};

bool is_device_id(const std::string& device) {
  return !device.empty() && device != "all" && device != "cpu" && device != "gpu" &&
         !device.starts_with("gpu:");
}

Conditions any_spelling(const std::vector<std::string>& spellings) {
  std::string sql = "0";
  Values values;
  for (const std::string& value : spellings) {
    // A parameter that names a file is a SHA-256. People give its start, or the file's name.
    sql +=
        " OR value = ? OR (length(value) = 64 AND (value BETWEEN ? AND ? OR "
        "value IN (SELECT value FROM labels WHERE kind = 'input' AND name = ?)))";
    values.insert(values.end(), {value, value, value.size() >= 8 ? value + "g" : value,
                                 value.substr(value.rfind('/') + 1)});
  }
  Conditions any;
  any.add(sql, values);
  return any;
}

SetQuery find_setups(const v1::ResultFilter& filter, const Spellings& spellings) {
  SetQuery sets;
  sets.require_field("problem_key", filter.problem_key());
  sets.require_field("workload", filter.workload());
  sets.require_field("backend", filter.backend());
  sets.require_field("platform", filter.platform());
  sets.require_field("variant", filter.variant());
  sets.require_field("suite", filter.suite());
  if (filter.device() != "all" && !is_device_id(filter.device())) {
    sets.require_field("device", filter.device());
  }
  if (filter.status() != v1::RESULT_STATUS_UNSPECIFIED) {
    sets.require("field", "status", v1::ResultStatus_Name(filter.status()));
  }
  if (filter.regime() != v1::REGIME_UNSPECIFIED) {
    sets.require("field", "regime", v1::Regime_Name(filter.regime()));
  }
  for (const auto& [name, value] : filter.params()) {
    sets.require("param", name, any_spelling(spellings(value)));
  }
  return sets;
}

SetQuery find_occasions(const v1::ResultFilter& filter) {
  SetQuery sets;
  for (const auto& [name, value] : filter.tags()) {
    sets.require("tag", name, value);
  }
  if (filter.has_since() || filter.has_until()) {
    Conditions days;
    days.add("value BETWEEN ? AND ?", {filter.has_since() ? day_label(filter.since()) : "0",
                                       filter.has_until() ? day_label(filter.until()) : "9"});
    sets.require("field", "day", days);
  }
  return sets;
}

SetQuery find_environments(const v1::ResultFilter& filter) {
  SetQuery sets;
  for (const auto& [name, value] : filter.environment()) {
    // Versions are spoken of by their first parts: "550.90" finds "550.90.07".
    Conditions leads;
    leads.add("value = ? OR substr(value, 1, length(?) + 1) IN (?, ?, ?)",
              {value, value, value + ".", value + "-", value + " "});
    sets.require("environment", name, leads);
  }
  return sets;
}

// Each item is "all", a name, or failing that an id or its start.
void add_node_condition(Connection& connection, const std::string& list, Conditions& conditions) {
  constexpr std::ptrdiff_t most_nodes = 1000;
  if (std::ranges::count(list, ',') >= most_nodes) {
    fail(ErrorKind::over_limit, "a query can name at most {} nodes", most_nodes);
  }
  std::set<std::string> items{list};  // a name may itself hold a comma
  std::istringstream text(list);
  for (std::string item; std::getline(text, item, ',');) {
    items.insert(item);
  }
  items.erase("");
  if (items.empty() || items.contains("all")) {
    return;
  }
  Values ids{list};
  for (const std::string& item : items) {
    // A node known by name alone has that for its id, and a part of a name is not enough.
    Row row = query(connection,
                    "SELECT DISTINCT node_id FROM node_names WHERE name = ?1 OR "
                    "(node_id != name AND substr(node_id, 1, length(?1)) = lower(?1) "
                    "AND NOT EXISTS (SELECT 1 FROM node_names WHERE name = ?1))",
                    {item});
    while (row.executeStep()) {
      ids.emplace_back(row.getColumn(0).getString());
    }
  }
  const std::vector<char> marks(ids.size(), '?');
  conditions.add(fmt::format("node_id IN ({})", fmt::join(marks, ", ")), ids);
}

}  // namespace

void index_result(Connection& connection, std::int64_t seq, const v1::Result& result) {
  const LabelSets sets = store_label_sets(connection, result);
  const std::int64_t series = store_series(connection, seq, result, sets.setup);
  execute(connection,
          "INSERT INTO results (seq, job_id, request_id, series, setup, occasion, environment, "
          "started_at_us) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (seq) DO UPDATE SET "
          "request_id = ?3, series = ?4, setup = ?5, occasion = ?6, environment = ?7, "
          "started_at_us = ?8",
          {seq, result.job_id(), result.request_id(), series, sets.setup, sets.occasion,
           sets.environment, microseconds(result.started_at())});
  store_run(connection, seq, result, series, sets);
}

void index_tags(Connection& connection, std::int64_t seq, const v1::Result& result) {
  const std::int64_t occasion = store_occasion(connection, result);
  execute(connection, "UPDATE results SET occasion = ? WHERE seq = ?", {occasion, seq});
  execute(
      connection,
      "UPDATE runs SET occasion = ?1 WHERE series = (SELECT series FROM results WHERE seq = ?2) "
      "AND place = ?3 AND seq = ?2",
      {occasion, seq, result.order()});
}

ResultSearch::ResultSearch(Connection& connection, const v1::ResultFilter& filter,
                           const Spellings& spellings)
    : connection_(connection) {
  on_series_.add_equal("series_key", filter.series_key());
  add_node_condition(connection, filter.node(), on_series_);
  if (is_device_id(filter.device())) {
    on_series_.add_prefix("device_id", filter.device());
  }
  const bool names_series = !on_series_.values().empty();
  // The setups say these again. Here they spare reading the runs of other series.
  on_series_.add_equal("problem_key", filter.problem_key());
  on_series_.add_equal("workload", filter.workload());
  if (names_series) {
    add_term("series", "series IN (SELECT id FROM series WHERE " + on_series_.sql() + ")",
             on_series_.values());
  }
  add_submission("job_id", "job", filter.job_id());
  add_submission("request_id", "request", filter.request_id());
  for (const auto& [column, sets] : {std::pair("occasion", find_occasions(filter)),
                                     std::pair("environment", find_environments(filter)),
                                     std::pair("setup", find_setups(filter, spellings))}) {
    if (!sets.sql.empty()) {
      const std::string sql = fmt::format("{} IN ({})", column, sets.sql);
      add_term(column, sql, sets.values);
      on_runs_.add(sql, sets.values);
    }
  }
  if (filter.has_since()) {
    period_.add("started_at_us >= ?", {microseconds(filter.since())});
  }
  if (filter.has_until()) {
    period_.add("started_at_us < ?", {microseconds(filter.until())});
  }
  on_runs_.add(period_);
}

void ResultSearch::add_term(const std::string& index, const std::string& sql,
                            const Values& values) {
  terms_.push_back({.index = "results_by_" + index});
  terms_.back().condition.add(sql, values);
}

void ResultSearch::add_submission(const std::string& column, const std::string& index,
                                  const std::string& id) {
  if (!id.empty()) {
    add_term(index, column + " = ?", {id});
    on_series_.add(fmt::format("id IN (SELECT series FROM results WHERE {} = ?)", column), {id});
    on_runs_.add(fmt::format("+seq IN (SELECT seq FROM results WHERE {} = ?)", column), {id});
  }
}

// SQLite cannot know which term is rare. Counting stops where any would fill a page soon enough.
const ResultSearch::Term* ResultSearch::narrowest_term() const {
  if (terms_.size() < 2) {
    return terms_.empty() ? nullptr : terms_.data();
  }
  const Term* narrowest = terms_.data();
  std::int64_t fewest = 20'000;
  for (const Term& term : terms_) {
    Values values = term.condition.values();
    values.emplace_back(fewest);
    Row row =
        query(connection_,
              fmt::format("SELECT count(*) FROM (SELECT 1 FROM results INDEXED BY {} WHERE {} "
                          "LIMIT ?)",
                          term.index, term.condition.sql()),
              values);
    row.executeStep();
    if (const std::int64_t count = row.getColumn(0).getInt64(); count < fewest) {
      fewest = count;
      narrowest = &term;
    }
  }
  return narrowest;
}

std::vector<std::int64_t> ResultSearch::page(std::optional<std::int64_t> from, bool ascending,
                                             std::size_t count) const {
  Conditions all = period_;
  for (const Term& term : terms_) {
    all.add(term.condition);
  }
  if (from) {
    all.add(ascending ? "seq >= ?" : "seq <= ?", {*from});
  }
  const Term* first = narrowest_term();
  Row row = query(connection_,
                  fmt::format("SELECT seq FROM results {} WHERE {} ORDER BY seq {} LIMIT {}",
                              first == nullptr ? "" : "INDEXED BY " + first->index, all.sql(),
                              ascending ? "ASC" : "DESC", count),
                  all.values());
  std::vector<std::int64_t> seqs;
  while (row.executeStep()) {
    seqs.push_back(row.getColumn(0).getInt64());
  }
  return seqs;
}

}  // namespace benchd::storage
