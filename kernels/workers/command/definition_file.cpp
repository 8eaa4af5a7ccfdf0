#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "common/model/parameters.h"
#include "common/text/toml_section.h"
#include "common/text/units.h"
#include "common/text/words.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/workers/command/arguments.h"
#include "kernels/workers/command/definition.h"

namespace benchd::command {
namespace {

using Keys = std::vector<std::string>;

Pattern compile_pattern(const Section& section, const std::string& text) {
  RE2::Options options;
  options.set_log_errors(false);
  auto pattern = std::make_shared<const RE2>(text, options);
  if (!pattern->ok()) {
    section.refuse("pattern", fmt::format("the pattern is not valid: {:.200}", pattern->error()));
  }
  return pattern;
}

// `taken` holds the names of its kind so far.
std::string read_name(const Section& section, char joiner, std::set<std::string>& taken) {
  std::string name = section.text("name");
  if (!RE2::FullMatch(name, fmt::format("[a-z][a-z0-9{}]{{0,63}}", joiner))) {
    section.refuse("name", fmt::format("the name '{:.80}' must be a lower-case letter and then up "
                                       "to 63 letters, digits and '{}'",
                                       name, joiner));
  }
  if (!taken.insert(name).second) {
    section.refuse("name", fmt::format("the name '{}' is taken; choose another", name));
  }
  return name;
}

// A value of that type and of 0 or more, with or without a unit.
double read_quantity(const Section& section, const std::string& key, v1::ParameterType type,
                     double otherwise) {
  if (!section.has(key)) {
    return otherwise;
  }
  const v1::Parameter kind = harness::parameter(
      {.name = key,
       .type = type,
       .minimum = 0,
       .maximum = type == v1::PARAMETER_TYPE_DURATION ? std::optional(86400.0) : std::nullopt});
  const std::string given = section.value(key);
  try {
    return parse_number(canonical_value(kind, given)).value_or(0);
  } catch (const Error&) {
    section.refuse(key, fmt::format("{} must be {}", key, describe_values(kind)));
  }
}

void read_range(const Section& section, v1::Parameter& declared) {
  const auto bound = [&](const char* key) {
    const v1::Parameter unbounded =
        harness::parameter({.name = declared.name(), .type = declared.type()});
    const std::string given = section.value(key);
    return parse_number(section.at(key, [&] { return canonical_value(unbounded, given); }))
        .value_or(0);
  };
  // A negative number looks like an option, so it has to be asked for.
  declared.set_minimum(section.has("min") ? bound("min") : 0);
  if (section.has("max")) {
    declared.set_maximum(bound("max"));
    if (declared.maximum() < declared.minimum()) {
      section.refuse("max", "max is below min, which is 0 unless it is given");
    }
  }
}

void read_choices(const Section& section, OwnParameter& parameter) {
  if (section.has_table("choices")) {
    parameter.spellings = section.pairs("choices");
    for (const auto& [name, spelling] : parameter.spellings) {
      parameter.declared.add_choices(name);
    }
  } else {
    for (const std::string& name : section.values("choices")) {
      parameter.declared.add_choices(name);
    }
  }
  if (parameter.declared.choices().empty()) {
    section.refuse("choices", R"(a choice needs choices, such as choices = ["a", "b"])");
  }
}

// Returns the keys that go with the type.
Keys read_type(const Section& section, OwnParameter& parameter) {
  parameter.declared.set_type(
      section.choice<v1::ParameterType>("type", {{"integer", v1::PARAMETER_TYPE_INTEGER},
                                                 {"real", v1::PARAMETER_TYPE_REAL},
                                                 {"size", v1::PARAMETER_TYPE_SIZE},
                                                 {"duration", v1::PARAMETER_TYPE_DURATION},
                                                 {"choice", v1::PARAMETER_TYPE_CHOICE},
                                                 {"boolean", v1::PARAMETER_TYPE_BOOLEAN},
                                                 {"text", v1::PARAMETER_TYPE_TEXT},
                                                 {"file", v1::PARAMETER_TYPE_FILE}}));
  switch (parameter.declared.type()) {
    case v1::PARAMETER_TYPE_CHOICE:
      read_choices(section, parameter);
      return {"default", "choices"};
    case v1::PARAMETER_TYPE_BOOLEAN:
      if (section.has("flag")) {
        parameter.spellings = {{"true", section.text("flag")}, {"false", ""}};
      }
      return {"default", "flag"};
    case v1::PARAMETER_TYPE_TEXT:
      parameter.pattern = compile_pattern(section, section.text("pattern", R"(\w[\w.-]*)"));
      return {"default", "pattern"};
    case v1::PARAMETER_TYPE_FILE:
      return {};
    default:
      read_range(section, parameter.declared);
      return {"default", "min", "max"};
  }
}

OwnParameter read_own_parameter(const Section& section, std::set<std::string>& taken) {
  OwnParameter parameter;
  v1::Parameter& declared = parameter.declared;
  declared.set_name(read_name(section, '-', taken));
  Keys keys = read_type(section, parameter);
  keys.insert(keys.end(), {"name", "type", "description", "role"});
  section.allow(keys);
  declared.set_description(section.text("description", ""));
  declared.set_role(
      section.choice<v1::ParameterRole>("role",
                                        {{"problem", v1::PARAMETER_ROLE_PROBLEM},
                                         {"execution", v1::PARAMETER_ROLE_EXECUTION},
                                         {"measurement", v1::PARAMETER_ROLE_MEASUREMENT}},
                                        "problem"));
  for (const std::string& given : section.values("default")) {
    section.at("default", [&] {
      declared.add_default_values(canonical_value(declared, given));
      spell_argument(parameter, *declared.default_values().rbegin());
    });
  }
  if (declared.type() == v1::PARAMETER_TYPE_BOOLEAN && declared.default_values().empty()) {
    declared.add_default_values("false");
  }
  return parameter;
}

Source read_source(const Section& section, const Definition& definition, bool gives_a_number) {
  if (section.has("field") && !definition.is_google_benchmark) {
    section.refuse("field", R"(a field needs format = "google-benchmark"; else give a pattern)");
  }
  if (section.has("field")) {
    if (section.has("pattern")) {
      section.refuse("pattern", "give a pattern or a field, not both");
    }
    return {.field = section.text("field")};
  }
  const Pattern pattern = compile_pattern(section, "(?m)" + section.text("pattern"));
  if (gives_a_number && pattern->NumberOfCapturingGroups() != 1) {
    section.refuse(
        "pattern",
        "the pattern needs one group, (...), around the number; write others as (?:...)");
  }
  return {.pattern = pattern};
}

v1::Direction read_direction(const Section& section, const std::string& unit) {
  std::optional<std::string> usual;
  if (unit == "s" || unit.ends_with("/s")) {
    usual = unit == "s" ? "lower" : "higher";
  } else if (!section.has("better")) {
    section.refuse("unit", R"(say whether better = "higher" or "lower" in this unit)");
  }
  return section.choice<v1::Direction>(
      "better",
      {{"higher", v1::DIRECTION_HIGHER_IS_BETTER}, {"lower", v1::DIRECTION_LOWER_IS_BETTER}},
      usual);
}

void read_pick_and_scale(const Section& section, OwnMetric& metric) {
  metric.pick = section.choice<Pick>("pick",
                                     {{"only", Pick::only},
                                      {"first", Pick::first},
                                      {"last", Pick::last},
                                      {"min", Pick::min},
                                      {"max", Pick::max},
                                      {"mean", Pick::mean},
                                      {"sum", Pick::sum}},
                                     "only");
  metric.scale = section.number("scale").value_or(1);
  if (metric.scale <= 0) {
    section.refuse("scale", "scale must be above 0");
  }
}

OwnMetric read_own_metric(const Section& section, const Definition& definition,
                          std::set<std::string>& taken) {
  section.allow(
      {"name", "description", "unit", "better", "pattern", "field", "pick", "scale", "optional"});
  OwnMetric metric;
  metric.declared.set_name(read_name(section, '_', taken));
  metric.declared.set_description(section.text("description", ""));
  metric.declared.set_unit(section.text("unit"));
  // Displays add their own prefix.
  if (RE2::FullMatch(metric.declared.unit(),
                     "[mun]s|(?i:[kmgtp]i?(?:b|bytes?|bit|flops?|op)(?:/s)?)")) {
    section.refuse("unit",
                   R"(give a base unit, such as "s", "B/s" or "FLOP/s", and a scale, such as 1e9)");
  }
  metric.declared.set_direction(read_direction(section, metric.declared.unit()));
  metric.source = read_source(section, definition, true);
  read_pick_and_scale(section, metric);
  metric.is_optional = section.flag("optional");
  if (metric.is_optional && definition.metrics.empty()) {
    section.refuse("optional", "the first metric is the headline, so it cannot be optional");
  }
  return metric;
}

std::vector<OwnMetric> usual_metrics(bool is_google_benchmark) {
  const auto metric = [](const char* name, const std::string& unit, const char* field,
                         const char* description) {
    OwnMetric made{.declared = harness::rate_metric(name, unit, description),
                   .source = {.field = field},
                   .is_optional = unit != "s"};
    if (unit == "s") {
      made.declared.set_direction(v1::DIRECTION_LOWER_IS_BETTER);
    }
    return made;
  };
  if (!is_google_benchmark) {
    return {metric("wall_time_s", "s", "", "From the command's start to its exit")};
  }
  return {metric("real_time_s", "s", "real_time", "Of one iteration"),
          metric("cpu_time_s", "s", "cpu_time", "Of one iteration"),
          metric("bytes_per_s", "B/s", "bytes_per_second", "As the benchmark counts them"),
          metric("items_per_s", "items/s", "items_per_second", "As the benchmark counts them")};
}

OwnCheck read_own_check(const Section& section, const Definition& definition,
                        std::set<std::string>& taken) {
  section.allow({"name", "pattern", "field", "expected", "tolerance"});
  OwnCheck check{.name = read_name(section, '_', taken)};
  if (section.has("expected") || section.has("tolerance") || section.has("field")) {
    check.expected = section.number("expected").value_or(0);
    const double tolerance = section.number("tolerance").value_or(0);
    if (tolerance < 0) {
      section.refuse("tolerance", "tolerance must be 0 or more");
    }
    check.tolerance = tolerance;
  }
  check.source = read_source(section, definition, check.tolerance.has_value());
  if (!check.tolerance && RE2::PartialMatch("", *check.source.pattern)) {
    section.refuse("pattern", "this pattern matches an empty output, so it checks nothing");
  }
  return check;
}

OwnAmount read_own_amount(const Section& work, const std::string& key,
                          const Definition& definition) {
  OwnAmount amount;
  amount.read.declared.set_name("work." + key);
  if (!work.has_table(key)) {
    amount.read.scale = parse_number(work.has_list(key) ? "" : work.value(key)).value_or(0);
    if (amount.read.scale <= 0) {
      work.expect(key, R"(a number above 0, or a table such as { pattern = 'Total: (\S+)' })");
    }
    return amount;
  }
  const Section section = work.section(key);
  section.allow({"pattern", "field", "pick", "scale", "times"});
  amount.times = section.texts("times");
  if (section.has("pattern") || section.has("field") || amount.times.empty()) {
    amount.read.source = read_source(section, definition, true);
  }
  read_pick_and_scale(section, amount.read);
  Keys numbers;
  for (const OwnParameter& parameter : definition.parameters) {
    if (parameter.declared.has_minimum()) {
      numbers.push_back(parameter.declared.name());
    }
  }
  for (const std::string& name : amount.times) {
    section.require_known("times", "numeric parameter", name, numbers);
  }
  return amount;
}

OwnWork read_own_work(const Section& section, const Definition& definition) {
  section.allow({"operations", "bytes", "working_set", "seconds", "precision", "unit"});
  OwnWork work;
  for (const std::string key : {"operations", "bytes", "working_set", "seconds"}) {
    if (section.has(key)) {
      work.amounts[key] = read_own_amount(section, key, definition);
    } else if (key == "operations" || key == "bytes") {
      section.refuse(key, "[work] needs both operations and bytes");
    }
  }
  work.unit = section.choice<v1::ComputeUnit>(
      "unit", {{"vector", v1::COMPUTE_UNIT_VECTOR}, {"matrix", v1::COMPUTE_UNIT_MATRIX}}, "vector");
  if (find_own_parameter(definition, "precision") == nullptr) {
    work.precision = section.text("precision", "fp64");
    section.require_known("precision", "precision", work.precision,
                          {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int32", "int8"});
  } else if (section.has("precision")) {
    section.refuse("precision", "the parameter `precision` says this already");
  }
  return work;
}

void read_device(const Section& top, Definition& definition) {
  using Need = std::pair<v1::DeviceKind, Keys>;
  const auto [kind, backends] =
      top.choice<Need>("device",
                       {{"cpu", {v1::DEVICE_KIND_CPU, {"cpu", "opencl"}}},
                        {"gpu", {v1::DEVICE_KIND_GPU, {"cuda", "opencl"}}},
                        {"any", {v1::DEVICE_KIND_UNSPECIFIED, {"opencl"}}}},
                       "cpu");
  definition.device = kind;
  definition.backend = top.text("backend", backends.front());
  if (std::ranges::count(backends, definition.backend) == 0) {
    top.refuse("backend", fmt::format(R"(with device = "{}", backend must be {})",
                                      top.text("device", "cpu"), fmt::join(backends, " or ")));
  }
  definition.memory_bytes =
      static_cast<std::uint64_t>(read_quantity(top, "memory", v1::PARAMETER_TYPE_SIZE, 0));
}

void read_command(const Section& top, Definition& definition) {
  const std::filesystem::path folder = definition.file.parent_path();
  definition.command = top.values("command");
  definition.command_line = top.line_of("command");
  if (!top.has_list("command") || definition.command.empty() || definition.command[0].empty()) {
    top.refuse("command",
               R"(command must be a list, as in command = ["program", "--size", "{n}"])");
  }
  definition.command[0] = fill_placeholders(
      definition.command[0], [&](const std::string& name, const std::string& /*before*/) {
        if (name != "folder") {
          top.refuse("command", "no parameter can choose the program");
        }
        return folder.native();
      });
  definition.environment = top.pairs("environment");
  for (const auto& [name, value] : definition.environment) {
    if (!RE2::FullMatch(name, R"([A-Za-z_]\w*)")) {
      top.refuse("environment", fmt::format("'{:.80}' cannot be a variable's name", name));
    }
  }
  if (top.has("directory")) {
    definition.directory = folder / top.text("directory");
  }
  for (const std::string& path : top.values("depends_on")) {
    definition.depends_on.push_back(folder / path);
  }
}

// Returns the names that the arguments and the environment use.
std::set<std::string> check_placeholders(const Section& top, const Definition& definition) {
  Keys known{"folder", "cpus", "device.uuid", "device.pci_address"};
  if (definition.backend == "opencl") {
    known.insert(known.end(), {"opencl.platform", "opencl.device"});
  }
  for (const OwnParameter& parameter : definition.parameters) {
    known.push_back(parameter.declared.name());
  }
  std::set<std::string> used;
  const auto check = [&](const char* key, const std::string& text) {
    fill_placeholders(text, [&](const std::string& name, const std::string& before) {
      if (std::ranges::count(known, name) == 0) {
        top.refuse(key,
                   fmt::format("unknown placeholder {{{:.80}}}; {}", name, suggest(name, known)));
      }
      const OwnParameter* own = find_own_parameter(definition, name);
      if (own != nullptr && own->pattern && (before == "-" || before == "--")) {
        top.refuse(key,
                   fmt::format("a client could name any option with {}{{{}}}; make it a choice",
                               before, name));
      }
      used.insert(name);
      return std::string();
    });
  };
  for (std::size_t index = 1; index < definition.command.size(); ++index) {
    check("command", definition.command[index]);
  }
  for (const auto& [name, value] : definition.environment) {
    check("environment", value);
  }
  return used;
}

void read_parameters(const Section& top, Definition& definition) {
  // benchctl's flags, and what every definition has.
  std::set<std::string> taken{
      "backend",  "ca-file",  "detach",     "device",      "exclusive", "format",      "help",
      "param",    "platform", "priority",   "relative-to", "repeat",    "request-id",  "server",
      "tag",      "timeout",  "token-file", "variant",     "version",   "benchmark",   "cpus",
      "duration", "energy",   "folder",     "max-time",    "sensors",   "target-error"};
  const std::vector<Section> sections = top.sections("parameter");
  for (const Section& section : sections) {
    definition.parameters.push_back(read_own_parameter(section, taken));
  }
  const std::set<std::string> used = check_placeholders(top, definition);
  for (const Section& section : sections) {
    if (const std::string name = section.text("name"); !used.contains(name)) {
      section.refuse("name", fmt::format("neither command nor environment has {{{}}}", name));
    }
  }
  if (definition.backend == "opencl" && !used.contains("opencl.device") &&
      !used.contains("device.uuid") && !used.contains("device.pci_address")) {
    top.refuse("command",
               "nothing tells the command which device to use; pass it {opencl.platform} and "
               "{opencl.device}, or {device.pci_address}");
  }
}

}  // namespace

Definition read_definition(std::string_view text, const std::filesystem::path& file) {
  const Section top(text, file);
  top.allow({"description", "command", "environment", "directory", "depends_on", "device",
             "backend", "memory", "timeout", "max_time", "format", "parameter", "metric", "check",
             "work"});
  Definition definition{.file = file, .description = top.text("description", "")};
  read_command(top, definition);
  read_device(top, definition);
  definition.timeout_s = read_quantity(top, "timeout", v1::PARAMETER_TYPE_DURATION, 3600);
  if (definition.timeout_s == 0) {
    top.refuse("timeout", "timeout must be above 0");
  }
  definition.max_time_s = read_quantity(top, "max_time", v1::PARAMETER_TYPE_DURATION, 5);
  definition.is_google_benchmark =
      top.choice<bool>("format", {{"text", false}, {"google-benchmark", true}}, "text");
  read_parameters(top, definition);
  std::set<std::string> metric_names;
  for (const Section& section : top.sections("metric")) {
    definition.metrics.push_back(read_own_metric(section, definition, metric_names));
  }
  if (definition.metrics.empty()) {
    definition.metrics = usual_metrics(definition.is_google_benchmark);
  }
  std::set<std::string> check_names;
  for (const Section& section : top.sections("check")) {
    definition.checks.push_back(read_own_check(section, definition, check_names));
  }
  if (top.has("work")) {
    definition.work = read_own_work(top.section("work"), definition);
  }
  return definition;
}

}  // namespace benchd::command
