#include "storage/result_index.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "storage/label_sets.h"
#include "storage/roofline_store.h"

namespace benchd::storage {
namespace {

// Four rows to a page.
constexpr std::int64_t runs_per_row = 13;

template <typename Item>
Blob bytes_of(const Item& item) {
  return {.data = &item, .size = sizeof item};
}

std::uint16_t traits_of(const v1::Result& result) {
  using Names = std::map<std::string_view, Trait>;
  static const Names flags{{"contended", Trait::contended},
                           {"throttled", Trait::throttled},
                           {"noisy", Trait::noisy},
                           {"few_samples", Trait::few_samples},
                           {"imported", Trait::imported}};
  static const Names reasons{{"thermal", Trait::thermal},
                             {"hardware_slowdown", Trait::hardware_slowdown},
                             {"power_brake", Trait::power_brake}};
  std::uint16_t traits = 0;
  const auto add = [&](Trait trait) { traits |= static_cast<std::uint16_t>(trait); };
  if (!result.suite().empty()) {
    add(Trait::in_suite);
  }
  if (result.unofficial()) {
    add(Trait::unofficial);
  }
  if (result.regime() == v1::REGIME_SUSTAINED) {
    add(Trait::sustained);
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

float single_or_zero(double figure) {
  return figure > 0 && figure < std::numeric_limits<float>::max() ? static_cast<float>(figure) : 0;
}

template <typename Narrow>
Narrow saturated(std::uint32_t count) {
  return static_cast<Narrow>(std::min<std::uint32_t>(count, std::numeric_limits<Narrow>::max()));
}

Run run_of(std::int64_t seq, const v1::Result& result) {
  const v1::Telemetry& telemetry = result.telemetry();
  const v1::Timing& timing = result.timing();
  Run run{.seq = seq,
          .started_at_us = microseconds(result.started_at()),
          .order = result.order() != 0 ? result.order() : microseconds(result.started_at()),
          .minimum = result.has_minimum() ? result.minimum() : Run::absent,
          .work_per_j = single_or_zero(telemetry.work_per_j()),
          .time_ci95_low = single_or_zero(timing.ci95_low_s() / timing.median_s()),
          .time_ci95_high = single_or_zero(timing.ci95_high_s() / timing.median_s()),
          .uncorrected_ecc_errors = saturated<std::uint16_t>(telemetry.uncorrected_ecc_errors()),
          .traits = traits_of(result),
          .status = result.status(),
          .failure_cause = result.failure_cause(),
          .thermal_share = single_or_zero(telemetry.thermal_share())};
  if (result.status() == v1::RESULT_STATUS_OK && result.has_headline() &&
      std::isfinite(result.headline().value())) {
    run.value = result.headline().value();
  }
  if (telemetry.has_uncorrected_ecc_errors_total()) {
    run.uncorrected_ecc_errors_total =
        saturated<std::int32_t>(telemetry.uncorrected_ecc_errors_total());
  }
  if (const auto point = roofline_figures(result.work(), result.timing());
      point && point->unit() == v1::COMPUTE_UNIT_VECTOR) {
    run.flops_per_s = single_or_zero(point->flops_per_s());
    run.flops_per_byte = single_or_zero(point->flops_per_byte());
  }
  return run;
}

// A series before a result is added to it.
struct SeriesState {
  std::int64_t id = 0;
  std::int64_t run_count = 0;
  bool has_its_names = false;
  bool has_metric = false;
};

SeriesState find_or_add_series(Connection& connection, std::int64_t seq, const v1::Result& result) {
  const v1::DeviceRef& device = result.device();
  if (Row row = query(
          connection,
          "SELECT id, run_count, node = ? AND device_name = ?, metric != '' FROM series "
          "WHERE series_key = ? AND node_id = ? AND device_id = ?",
          {result.node(), device.name(), result.series_key(), node_identity(result), device.id()});
      row.executeStep()) {
    return {.id = row.getColumn(0).getInt64(),
            .run_count = row.getColumn(1).getInt64(),
            .has_its_names = row.getColumn(2).getInt() != 0,
            .has_metric = row.getColumn(3).getInt() != 0};
  }
  const auto precision = result.params().find("precision");
  execute(
      connection,
      "INSERT INTO series (series_key, problem_key, node, node_id, device_id, device_name, "
      "device_model, workload, backend, platform, variant, precision, variant_revision, "
      "harness_revision, params_id, oldest_seq) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?, ?)",
      {result.series_key(), result.problem_key(), result.node(), node_identity(result), device.id(),
       device.name(), device.model(), result.workload(), result.backend(), result.platform(),
       result.variant(), precision == result.params().end() ? std::string() : precision->second,
       std::int64_t{result.variant_revision()}, std::int64_t{result.harness_revision()},
       std::int64_t{store_params(connection, result)}, seq});
  return {.id = connection.getLastInsertRowid()};
}

void update_series(Connection& connection, const SeriesState& series, std::int64_t seq,
                   const v1::Result& result) {
  execute(connection,
          "UPDATE series SET run_count = run_count + 1, newest_seq = ?, newest_result_id = ? "
          "WHERE id = ?",
          {seq, result.id(), series.id});
  if (!series.has_its_names) {
    if (!query(connection, "SELECT 1 FROM node_names WHERE name = ? AND node_id = ?",
               {result.node(), node_identity(result)})
             .executeStep()) {
      name_node(connection, node_identity(result), result.node());
    }
    execute(connection, "UPDATE series SET node = ?, device_name = ? WHERE id = ?",
            {result.node(), result.device().name(), series.id});
  }
  if (!series.has_metric && result.has_headline()) {
    const v1::Headline& headline = result.headline();
    execute(connection, "UPDATE series SET metric = ?, unit = ?, direction = ? WHERE id = ?",
            {headline.metric(), headline.unit(), std::int64_t{headline.direction()}, series.id});
  }
}

void add_to_history(Connection& connection, const SeriesState& series, const Run& run) {
  if (series.run_count % runs_per_row == 0) {
    execute(connection, "INSERT INTO series_runs (series, first_seq, runs) VALUES (?, ?, ?)",
            {series.id, run.seq, bytes_of(run)});
  } else {
    execute(connection,
            "UPDATE series_runs SET runs = CAST(runs || ? AS BLOB) WHERE id = "
            "(SELECT id FROM series_runs WHERE series = ? ORDER BY first_seq DESC LIMIT 1)",
            {bytes_of(run), series.id});
  }
}

}  // namespace

void Outline::add(std::int64_t seq, const OutlineEntry& entry) {
  if (entries_.empty() || seq / entries_per_block != first_seq_ / entries_per_block) {
    flush();
    first_seq_ = seq;
  }
  entries_.resize(static_cast<std::size_t>(seq - first_seq_));
  entries_.push_back(entry);
}

void Outline::flush() {
  if (entries_.empty()) {
    return;
  }
  std::set<std::int64_t> times_us;
  std::set<std::uint32_t> label_sets;
  for (const OutlineEntry& entry : entries_) {
    if (entry.series != 0) {
      times_us.insert(std::int64_t{entry.started_at_us});
      label_sets.insert({entry.setup, entry.occasion});
    }
  }
  const std::int64_t block = first_seq_ / entries_per_block;
  execute(connection_,
          "INSERT INTO log_outline VALUES (?1, ?2, ?3, CAST(zeroblob(?4) || ?5 AS BLOB)) "
          "ON CONFLICT (block) DO UPDATE SET earliest_us = min(earliest_us, ?2), "
          "latest_us = max(latest_us, ?3), "
          "entries = CAST(entries || (zeroblob(?4 - length(entries)) || ?5) AS BLOB)",
          {block, *times_us.begin(), *times_us.rbegin(),
           first_seq_ % entries_per_block * std::int64_t{sizeof(OutlineEntry)},
           Blob{.data = entries_.data(), .size = entries_.size() * sizeof(OutlineEntry)}});
  for (const std::uint32_t id : label_sets) {
    mark_set_used(connection_, id, block);
  }
  entries_.clear();
}

std::int64_t microseconds(const google::protobuf::Timestamp& time) {
  constexpr std::int64_t far_s = 1'000'000'000'000;  // keeps the product in range
  return std::clamp(time.seconds(), -far_s, far_s) * 1'000'000 + time.nanos() / 1000;
}

void index_result(Connection& connection, std::int64_t seq, const v1::Result& result,
                  Outline& outline) {
  Run run = run_of(seq, result);
  run.setup = store_setup(connection, result);
  run.occasion = store_occasion(connection, result);
  const SeriesState series = find_or_add_series(connection, seq, result);
  update_series(connection, series, seq, result);
  add_to_history(connection, series, run);
  outline.add(seq, {.started_at_us = run.started_at_us,
                    .series = static_cast<std::uint32_t>(series.id),
                    .setup = run.setup,
                    .occasion = run.occasion});
}

}  // namespace benchd::storage
