#include "client/output/details.h"

#include <fmt/ranges.h>

#include "client/output/labels.h"
#include "client/output/summary.h"
#include "client/output/table.h"
#include "common/text/units.h"
#include "common/wording/device_words.h"
#include "common/wording/result_words.h"
#include "common/wording/telemetry.h"

namespace benchd::client {
namespace {

// Names with their values. An empty value is left out.
class Fields {
 public:
  void add(const std::string& name, const std::string& value, Style style = Style::plain) {
    if (!value.empty()) {
      table_.add_row(
          {{std::exchange(last_name_, name) == name ? "" : name, Style::faint}, {value, style}});
    }
  }
  // Each under its own name.
  void add_each(const FactList& facts) {
    for (const v1::Fact& fact : facts) {
      add(fact.name(), fact.text());
    }
  }
  // A line each, under one name.
  void add_under(const std::string& name, const FactList& facts, Style style = Style::plain) {
    for (const v1::Fact& fact : facts) {
      add(name, fmt::format("{}: {}", fact.name(), fact.text()), style);
    }
  }
  void print(Console& console) { table_.print(console); }

 private:
  Table table_ = definition_table();
  std::string last_name_;
};

std::string device_in_full(const v1::DeviceRef& device, const std::string& node) {
  return fmt::format("{} ({}) on {}", device.name(), device.model(), node);
}

void print_job(const v1::Job& job, const v1::Workload& workload, Console& console) {
  console.print({{"Job " + job.id(), Style::bold}, {"  "}, state_label(job)});
  Fields fields;
  fields.add("error", job.error(), Style::bad);
  fields.add("queue", queue_place(job));
  fields.add("workload", job.workload());
  fields.add("parameters", submitted_parameters(job, workload));
  fields.add("device", device_in_full(job.device(), job.node()));
  fields.add("cases", fmt::format("{} of {} done", job.result_count(), job.case_count()));
  fields.add("submitted",
             fmt::format("{} by {}", local_time(job.submitted_at()), job.submitted_by()));
  fields.add("started", local_time(job.started_at()));
  fields.add("took", job_duration(job));
  fields.add("priority", job.spec().priority() == 0 ? "" : fmt::to_string(job.spec().priority()));
  fields.add("exclusive", job.spec().exclusive() ? "yes" : "");
  fields.add("waits", job.spec().wait_idle() ? "until its device is idle" : "");
  fields.add("time-out", job.spec().has_timeout_s() ? format_seconds(job.spec().timeout_s()) : "");
  fields.add("tags", join_pairs(job.spec().tags()));
  fields.print(console);
}

std::string describe_timing(const v1::Timing& timing) {
  std::string text = "median " + format_seconds(timing.median_s());
  if (timing.has_ci95_low_s()) {
    text += fmt::format(" (95%: {} to {})", format_seconds(timing.ci95_low_s()),
                        format_seconds(timing.ci95_high_s()));
  }
  text += fmt::format(", least {}, {}", format_seconds(timing.min_s()),
                      count_of(timing.sample_count(), "sample"));
  return timing.batch_size() > 1 ? fmt::format("{} of {}", text, timing.batch_size()) : text;
}

std::string describe_phases(const v1::Phases& phases) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view name, bool occurred, double seconds) {
    if (occurred) {
      parts.push_back(fmt::format("{} {}", name, format_seconds(seconds)));
    }
  };
  add("set-up", phases.has_setup_s(), phases.setup_s());
  add("compile", phases.has_compile_s(), phases.compile_s());
  add("transfer", phases.has_transfer_s(), phases.transfer_s());
  add("run", phases.has_run_s(), phases.run_s());
  add("total", phases.has_total_s(), phases.total_s());
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_regime(v1::Regime regime) {
  if (regime == v1::REGIME_SUSTAINED) {
    return "sustained: timed over a soak";
  }
  return regime == v1::REGIME_BURST ? "burst: timed briefly; --duration gives the sustained rate"
                                    : "";
}

void add_measurements(const v1::Result& result, const v1::Workload& workload,
                      const v1::ResultWords& words, Fields& fields) {
  fields.add("time", result.has_timing() ? describe_timing(result.timing()) : "");
  fields.add("regime", result.has_timing() ? describe_regime(result.regime()) : "");
  fields.add_under("rates", describe_metrics(result, workload));
  if (const v1::RooflinePlacement& placement = result.roofline(); result.has_roofline()) {
    fields.add("roofline",
               fmt::format("{}-bound: {} executed, of {} attainable at {:.3g} FLOP/B",
                           roofline_label(result), format_rate(placement.flops_per_s(), "FLOP/s"),
                           format_rate(placement.attainable_flops_per_s(), "FLOP/s"),
                           placement.flops_per_byte()));
  }
  fields.add_under("flags", words.flags(), Style::caution);
  for (const auto& [name, value] : sorted(result.outputs())) {
    fields.add("outputs", fmt::format("{} = {}", name, value));
  }
  for (const v1::Check& check : result.validation().checks()) {
    const std::string error =
        check.has_error() ? fmt::format("{:.2g}", check.error()) : "not finite";
    fields.add("checks",
               fmt::format("{} {}: error {}, tolerance {:.2g}", check.name(),
                           check.passed() ? "passed" : "failed", error, check.tolerance()),
               check.passed() ? Style::plain : Style::bad);
  }
  fields.add("phases", describe_phases(result.phases()));
}

void add_telemetry(const v1::Result& result, Fields& fields) {
  for (const std::string& line : describe_launches(result.validation())) {
    fields.add("launches", line,
               result.validation().launches().wrong() > 0 ? Style::bad : Style::plain);
  }
  fields.add("sensors", describe_sensors(result.telemetry()));
  fields.add("energy", describe_energy(result));
  for (const std::string& line : describe_disturbances(result)) {
    fields.add("disturbed", line, Style::caution);
  }
  for (const std::string& line : describe_timeline(result)) {
    fields.add("over time", line);
  }
}

void print_result(const v1::Result& result, const Report& report, const v1::Workload& workload,
                  Console& console) {
  const v1::ResultWords words = describe_result(result, workload);
  const Style doubt = words.trust() == v1::TRUST_BAD ? Style::bad : Style::caution;
  const Style style = words.trust() == v1::TRUST_SOUND ? Style::good : doubt;
  console.print(
      {{"Result " + result.id(), Style::bold}, {"  "}, {validation_label(result).text, style}});
  Fields fields;
  fields.add("trust", words.sentence(), style);
  if (report.jobs.empty()) {
    fields.add("workload", result.workload());
    fields.add("node", result.node());
    fields.add("device", fmt::format("{}  {}", result.device().name(), result.device().model()));
    fields.add("started", local_time(result.started_at()));
    fields.add("tags", join_pairs(result.tags()));
    fields.add("pushed by", result.pushed_by());
  } else if (sorted(result.tags()) != sorted(report.jobs.front().spec().tags())) {
    fields.add("tags now", result.tags().empty() ? "none" : join_pairs(result.tags()));
  }
  if (!result.variant().empty()) {
    fields.add("variant", fmt::format("{} on {}{}", result.variant(), result.backend(),
                                      result.platform().empty() ? "" : ", " + result.platform()));
  }
  auto parameters = result.params();
  for (auto& [name, value] : parameters) {
    value = result.input_names().contains(value)
                ? result.input_names().at(value)
                : parameter_value(find_parameter(workload, name), value, report.jobs);
  }
  fields.add("parameters", join_pairs(parameters));
  add_measurements(result, workload, words, fields);
  add_telemetry(result, fields);
  fields.add_under("choices", words.choices());
  for (const v1::Artifact& artifact : result.artifacts()) {
    fields.add("saved", fmt::format("{} ({})", artifact.name(),
                                    format_bytes(static_cast<double>(artifact.size_bytes()))));
  }
  fields.add("problem key", result.problem_key());
  fields.add("series key", result.series_key());
  // By their keys, which --env takes.
  for (const auto& [name, value] : sorted(result.environment())) {
    fields.add("environment", fmt::format("{}: {}", name, value));
  }
  fields.print(console);
}

}  // namespace

std::string submitted_parameters(const v1::Job& job, const v1::Workload& workload) {
  google::protobuf::Map<std::string, std::string> lists;
  for (const auto& [name, given] : job.spec().params()) {
    std::string& list = lists[name];
    for (const std::string& value : given.values()) {
      list += list.empty() ? "" : ",";
      list += parameter_value(find_parameter(workload, name), value, {&job, 1});
    }
  }
  return join_pairs(lists);
}

void print_telemetry(const Report& report, Console& console) {
  for (const v1::Result& result : report.results) {
    if (result.params().contains("energy") || result.params().contains("duration")) {
      console.print({});
      console.print(
          {{fmt::format("{} {} {}", result.device().name(), result.backend(), result.variant()),
            Style::bold},
           {"  " + short_id(result.id()), Style::faint}});
      Fields fields;
      add_telemetry(result, fields);
      fields.print(console);
    }
  }
}

void print_specification(const v1::Device& device, Console& console) {
  const v1::DeviceWords words = describe_device(device);
  console.print({{device.name(), Style::bold}});
  Fields fields;
  fields.add_each(words.specification());
  std::vector<std::string> counters;
  for (const v1::Fact& counter : words.counters()) {
    counters.push_back(fmt::format("{}: {}", counter.name(), counter.text()));
  }
  fields.add("counters", list_present(counters));
  fields.print(console);
}

void print_details(const Report& report, const std::string& log, const Catalogue& catalogue,
                   Console& console) {
  if (console.markup() != Markup::none) {
    print_summary(report, catalogue, console);
    return;
  }
  for (const v1::Job& job : report.jobs) {
    print_job(job, catalogue.find(job.workload()), console);
  }
  if (report.results.size() > 1) {
    console.print({});
    print_summary(report, catalogue, console);
  }
  for (const v1::Result& result : report.results) {
    console.print({});
    print_result(result, report, catalogue.find(result.workload()), console);
  }
  if (!log.empty()) {
    console.print({});
    console.print({{"Log", Style::bold}});
    console.print_text(log);
  }
}

}  // namespace benchd::client
