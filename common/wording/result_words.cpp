#include "common/wording/result_words.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <functional>
#include <string_view>
#include <vector>

#include "common/text/units.h"
#include "common/wording/telemetry.h"

namespace benchd {
namespace {

// A reason not to take a figure as it stands.
struct Doubt {
  v1::Trust trust;
  std::string label;
  std::string reason;
  std::string advice;
};

// By the flag.
const std::map<std::string, Doubt>& flag_doubts() {
  constexpr v1::Trust bad = v1::TRUST_BAD;
  constexpr v1::Trust doubtful = v1::TRUST_DOUBTFUL;
  static const std::map<std::string, Doubt> doubts{
      {"above_peak", {bad, "above the peak", "it is faster than the device can be in theory"}},
      {"breakdown", {bad, "broke down", "the solver divided by zero or overflowed"}},
      {"contended",
       {doubtful, "contended", "other work used the device meanwhile",
        "--wait-idle waits until it is free"}},
      {"degraded_link",
       {doubtful, "degraded link", "the PCIe link ran narrower or slower than it can"}},
      {"few_samples", {doubtful, "few samples", "--max-time allowed fewer than ten samples"}},
      {"imported", {doubtful, "imported", "another program measured it"}},
      {"light_load",
       {doubtful, "light load", "checking took over half of the soak",
        "a larger problem would load the device more"}},
      {"near_surface",
       {doubtful, "near the surface", "some points lie too near the surface to be accurate"}},
      {"noisy",
       {doubtful, "noisy", "the time is less certain than --target-error",
        "a longer --max-time may help"}},
      {"not_converged",
       {doubtful, "not converged", "the solver did not converge to --tolerance",
        "the time of an iteration still holds"}},
      {"partial",
       {doubtful, "partial",
        "some of the memory or of the cores could not be had, and was not tested"}},
      {"throttled",
       {doubtful, "throttled", "the device was held back by heat, a fault or a CPU quota"}},
      {"timer_mismatch", {bad, "clocks disagree", "the device's clock and the host's disagree"}},
      {"unvalidated", {doubtful, "unchecked", "nothing checked its output"}}};
  return doubts;
}

std::string with_spaces(std::string key) {
  std::ranges::replace(key, '_', ' ');
  return key;
}

Doubt doubt_of_flag(const std::string& flag) {
  const auto known = flag_doubts().find(flag);
  return known != flag_doubts().end()
             ? known->second
             : Doubt{v1::TRUST_DOUBTFUL, with_spaces(flag), "it is flagged " + with_spaces(flag)};
}

// The gravest first.
std::vector<Doubt> doubts_about(const v1::Result& result) {
  std::vector<Doubt> doubts;
  if (const v1::Headline& headline = result.headline();
      result.has_headline() && headline.value() < result.minimum()) {
    doubts.push_back({v1::TRUST_BAD, "under its minimum",
                      fmt::format("it is {:.3g}% under its suite's minimum of {}",
                                  100 * (1 - headline.value() / result.minimum()),
                                  figure_label(result.minimum(), headline.unit()))});
  }
  if (result.telemetry().uncorrected_ecc_errors() > 0) {
    doubts.push_back({v1::TRUST_BAD, "ECC errors", "its memory had uncorrected errors"});
  }
  // Whatever precision was asked for: either way, as shares of the median.
  constexpr double wide = 0.05;
  constexpr double meaningless = 0.5;
  const v1::Timing& timing = result.timing();
  const double reach = (timing.ci95_high_s() - timing.ci95_low_s()) / 2;
  const bool is_imprecise =
      !uncertainty(result).empty() &&
      (reach > wide * timing.median_s() || std::ranges::count(result.flags(), "noisy") > 0);
  if (is_imprecise) {
    doubts.push_back({reach > meaningless * timing.median_s() ? v1::TRUST_BAD : v1::TRUST_DOUBTFUL,
                      "noisy", "its time is uncertain by " + uncertainty(result)});
  }
  for (const std::string& flag : result.flags()) {
    if (flag != "unvalidated" && (flag != "noisy" || !is_imprecise)) {
      doubts.push_back(doubt_of_flag(flag));
    }
  }
  if (result.validation().checks().empty()) {
    doubts.push_back(doubt_of_flag("unvalidated"));
  }
  std::ranges::stable_sort(doubts, std::greater(), &Doubt::trust);
  return doubts;
}

// A word for a table, and a whole sentence.
Doubt verdict_on(const v1::Result& result) {
  const std::string error = result.error().empty() ? "" : ": " + result.error();
  if (result.status() == v1::RESULT_STATUS_INVALID) {
    return {v1::TRUST_BAD, "invalid", "It has no figure, since its output was wrong" + error};
  }
  if (result.status() != v1::RESULT_STATUS_OK) {
    return {v1::TRUST_BAD, "failed", "It has no figure, since it did not run to its end" + error};
  }
  const std::vector<Doubt> doubts = doubts_about(result);
  if (doubts.empty()) {
    const std::string interval = uncertainty(result);
    return {v1::TRUST_SOUND, "valid",
            fmt::format("Trust this figure: its output passed {}{}.",
                        count_of(result.validation().checks().size(), "check"),
                        interval.empty() ? "" : ", and its time is known to " + interval)};
  }
  std::vector<std::string> reasons;
  reasons.reserve(doubts.size());
  for (const Doubt& doubt : doubts) {
    reasons.push_back(doubt.reason);
  }
  const Doubt& gravest = doubts.front();
  return {gravest.trust, gravest.label,
          fmt::format("{}: {}.",
                      gravest.trust == v1::TRUST_BAD ? "Do not rely on this figure"
                                                     : "Take this figure with care",
                      fmt::join(reasons, "; "))};
}

// Keys end in their unit. The first ending that fits counts.
struct KeyUnit {
  std::string_view ending;
  std::string_view name_ending;
  std::string (*format)(double);
};

constexpr auto key_units = std::to_array<KeyUnit>({
    {"flops_per_s", "arithmetic", [](double value) { return format_rate(value, "FLOP/s"); }},
    {"bytes_per_s", "bandwidth", [](double value) { return format_rate(value, "B/s"); }},
    {"flops_per_byte", "intensity", [](double value) { return format_rate(value, "FLOP/B"); }},
    {"_per_s", "", [](double value) { return format_rate(value, "/s"); }},
    {"_s", "", format_seconds},
    {"_bytes", "", format_bytes},
    {"_mhz", "", [](double value) { return fmt::format("{:g} MHz", value); }},
    {"_hz", "", [](double value) { return format_rate(value, "Hz"); }},
    {"_w", "", [](double value) { return fmt::format("{:.4g} W", value); }},
    {"_share", "_share", [](double value) { return fmt::format("{:.3g}%", 100 * value); }},
});

// "buffer" and "256 MiB" of buffer_bytes=268435456.
std::pair<std::string, std::string> name_and_text(std::string key, std::string value) {
  const auto* unit = std::ranges::find_if(
      key_units, [&](const KeyUnit& known) { return key.ends_with(known.ending); });
  if (const auto number = parse_number(value); number && unit != key_units.end()) {
    key.replace(key.size() - unit->ending.size(), unit->ending.size(), unit->name_ending);
    value = unit->format(*number);
  }
  for (const auto& [code, word] : {std::pair("pcie_", "PCIe_"), std::pair("pci_", "PCI_"),
                                   std::pair("cpu_", "CPU_"), std::pair("vbios_", "VBIOS_")}) {
    if (key.starts_with(code)) {
      boost::replace_first(key, code, word);
    }
  }
  return {with_spaces(key), value};
}

void add_entries(const google::protobuf::Map<std::string, std::string>& entries, FactList& facts) {
  for (const auto& [key, value] : sorted(entries)) {
    const auto [name, text] = name_and_text(key, value);
    add_fact(facts, name, text);
  }
}

std::string setting_text(const v1::Parameter& parameter, const std::string& value,
                         const v1::Result& result) {
  const auto number = parse_number(value);
  if (number && parameter.type() == v1::PARAMETER_TYPE_SIZE) {
    return format_bytes(*number);
  }
  return number && parameter.type() == v1::PARAMETER_TYPE_DURATION
             ? format_seconds(*number)
             : parameter_value(parameter, value, result.input_names());
}

void add_metric_fact(const v1::Result& result, const v1::Workload& workload, const std::string& key,
                     double value, FactList& facts) {
  const auto declared = std::ranges::find(workload.metrics(), key, &v1::Metric::name);
  const v1::Metric& metric =
      declared == workload.metrics().end() ? v1::Metric::default_instance() : *declared;
  const std::string& unit =
      key == result.headline().metric() ? result.headline().unit() : metric.unit();
  const auto [name, text] = name_and_text(key, fmt::format("{:.6g}", value));
  add_fact(facts, name, unit.empty() ? text : figure_label(value, unit), metric.description());
}

void add_telemetry_facts(const v1::Result& result, FactList& facts) {
  add_fact(facts, "sensors", describe_sensors(result.telemetry()));
  add_fact(facts, "energy", describe_energy(result));
  for (const std::string& line : describe_disturbances(result)) {
    add_fact(facts, "disturbed", line);
  }
  for (const std::string& line : describe_launches(result.validation())) {
    add_fact(facts, "launches", line);
  }
  for (const auto& [name, value] : describe_counters(result.telemetry().counters_after())) {
    add_fact(facts, "counters", fmt::format("{}: {}", name, value));
  }
}

}  // namespace

v1::ResultWords judge_result(const v1::Result& result) {
  v1::ResultWords words;
  const Doubt verdict = verdict_on(result);
  words.set_trust(verdict.trust);
  words.set_label(verdict.label);
  words.set_sentence(verdict.reason);
  for (const std::string& flag : result.flags()) {
    const Doubt doubt = doubt_of_flag(flag);
    add_fact(*words.mutable_flags(), doubt.label, doubt.reason, doubt.advice);
  }
  return words;
}

FactList describe_metrics(const v1::Result& result, const v1::Workload& workload) {
  FactList facts;
  const v1::Headline& headline = result.headline();
  if (result.has_headline()) {
    add_metric_fact(result, workload, headline.metric(), headline.value(), facts);
  }
  for (const auto& [key, value] : sorted(result.metrics())) {
    if (key != headline.metric()) {
      add_metric_fact(result, workload, key, value, facts);
    }
  }
  return facts;
}

v1::ResultWords describe_result(const v1::Result& result, const v1::Workload& workload) {
  v1::ResultWords words = judge_result(result);
  for (const auto& [name, value] : sorted(result.params())) {
    const v1::Parameter& parameter = find_parameter(workload, name);
    add_fact(*words.mutable_settings(), name, setting_text(parameter, value, result),
             parameter.description());
  }
  *words.mutable_metrics() = describe_metrics(result, workload);
  for (const auto& [key, value] : sorted(result.outputs())) {
    const auto [name, text] = name_and_text(key, fmt::format("{:.10g}", value));
    add_fact(*words.mutable_metrics(), name, text);
  }
  add_entries(result.details(), *words.mutable_choices());
  add_telemetry_facts(result, *words.mutable_telemetry());
  add_entries(result.environment(), *words.mutable_environment());
  return words;
}

std::map<std::string, v1::Fact> describe_flags() {
  std::map<std::string, v1::Fact> facts;
  for (const auto& [flag, doubt] : flag_doubts()) {
    facts[flag].set_name(doubt.label);
    facts[flag].set_text(doubt.reason);
    facts[flag].set_meaning(doubt.advice);
  }
  return facts;
}

}  // namespace benchd
