#include "kernels/harness/protocol/declarations.h"

#include <sched.h>

#include <algorithm>

#include "common/error.h"

namespace benchd::harness {

v1::Parameter parameter(const ParameterDeclaration& declaration) {
  v1::Parameter result;
  result.set_name(declaration.name);
  result.set_description(declaration.description);
  result.set_type(declaration.type);
  result.set_role(declaration.role);
  result.mutable_default_values()->Add(declaration.defaults.begin(), declaration.defaults.end());
  result.mutable_choices()->Add(declaration.choices.begin(), declaration.choices.end());
  if (declaration.minimum) {
    result.set_minimum(*declaration.minimum);
  }
  if (declaration.maximum) {
    result.set_maximum(*declaration.maximum);
  }
  if (declaration.neutral_value) {
    result.set_neutral_value(*declaration.neutral_value);
  }
  return result;
}

v1::Parameter precision_parameter(std::vector<std::string> choices,
                                  std::vector<std::string> defaults) {
  return parameter({.name = "precision",
                    .description = "Type of the arithmetic",
                    .type = v1::PARAMETER_TYPE_CHOICE,
                    .defaults = std::move(defaults),
                    .choices = std::move(choices)});
}

v1::Parameter seed_parameter() {
  return parameter({.name = "seed",
                    .description = "Seed of the generated data, which is the same on every machine",
                    .type = v1::PARAMETER_TYPE_INTEGER,
                    .defaults = {"1"},
                    .minimum = 0});
}

v1::Parameter input_parameter(std::string description) {
  return parameter(
      {.name = "input", .description = std::move(description), .type = v1::PARAMETER_TYPE_FILE});
}

v1::Parameter save_parameter(std::string description) {
  return parameter({.name = "save",
                    .description = std::move(description),
                    .type = v1::PARAMETER_TYPE_BOOLEAN,
                    .role = v1::PARAMETER_ROLE_MEASUREMENT,
                    .defaults = {"false"}});
}

v1::Parameter cache_parameter(std::string default_mode) {
  return parameter({.name = "cache",
                    .description = "Whether the caches are emptied before each launch",
                    .type = v1::PARAMETER_TYPE_CHOICE,
                    .defaults = {std::move(default_mode)},
                    .choices = {"cold", "warm"}});
}

v1::Parameter target_error_parameter() {
  return parameter(
      {.name = "target-error",
       .description = "Sample until the 95% interval of the median is this tight (0.01 or 1%)",
       .type = v1::PARAMETER_TYPE_REAL,
       .role = v1::PARAMETER_ROLE_MEASUREMENT,
       .defaults = {"0.01"},
       .minimum = 0,
       .maximum = 0.5});
}

v1::Parameter max_time_parameter(std::string default_seconds) {
  return parameter(
      {.name = "max-time",
       .description = "Stop repeating a case after this long; it never cuts the problem",
       .type = v1::PARAMETER_TYPE_DURATION,
       .role = v1::PARAMETER_ROLE_MEASUREMENT,
       .defaults = {std::move(default_seconds)},
       .minimum = 0,
       .maximum = 86400});
}

void add_parameters(v1::Workload& workload, const std::vector<v1::Parameter>& parameters) {
  workload.mutable_parameters()->Add(parameters.begin(), parameters.end());
}

v1::Metric plain_metric(const std::string& name, const std::string& unit, v1::Direction direction,
                        const std::string& description) {
  v1::Metric metric;
  metric.set_name(name);
  metric.set_unit(unit);
  metric.set_direction(direction);
  metric.set_description(description);
  return metric;
}

v1::Metric rate_metric(const std::string& name, const std::string& unit,
                       const std::string& description) {
  return plain_metric(name, unit, v1::DIRECTION_HIGHER_IS_BETTER, description);
}

v1::Parameter cpus_parameter() {
  return parameter(
      {.name = "cpus",
       .description = "On a CPU, how many the driver has; follows from the daemon's affinity",
       .type = v1::PARAMETER_TYPE_INTEGER,
       .role = v1::PARAMETER_ROLE_EXECUTION,
       .minimum = 1});
}

void resolve_cpus(const v1::WorkerDevice& device, std::string_view driver, Parameters& params) {
  if (device.kind() != v1::DEVICE_KIND_CPU) {
    params.erase("cpus");
    return;
  }
  // Drivers count the machine's CPUs whether or not they may run on them.
  std::uint64_t cpus = device.spec().compute_units();
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cpus = std::min<std::uint64_t>(cpus, CPU_COUNT(&allowed));
  }
  if (params.has("cpus") && params.count("cpus") != cpus) {
    fail(ErrorKind::unsupported, "{} uses {} CPUs here; for fewer, start benchd under taskset",
         driver, cpus);
  }
  params.set("cpus", cpus);
}

}  // namespace benchd::harness
