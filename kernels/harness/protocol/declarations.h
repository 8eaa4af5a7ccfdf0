#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "benchd/v1/worker.pb.h"
#include "benchd/v1/workload.pb.h"
#include "kernels/harness/base/parameters.h"

namespace benchd::harness {

// Short ways for a workload or a back end to declare what it takes and gives.

struct ParameterDeclaration {
  std::string name;
  std::string description;
  v1::ParameterType type;
  v1::ParameterRole role = v1::PARAMETER_ROLE_PROBLEM;
  std::vector<std::string> defaults;
  std::optional<double> minimum;
  std::optional<double> maximum;
  std::vector<std::string> choices;
  std::optional<std::string> neutral_value;
};

v1::Parameter parameter(const ParameterDeclaration& declaration);

// Parameters that the harness itself reads, or that mean the same in every workload.
v1::Parameter precision_parameter(std::vector<std::string> choices,
                                  std::vector<std::string> defaults = {"fp32"});
v1::Parameter seed_parameter();
v1::Parameter input_parameter(std::string description);
v1::Parameter save_parameter(std::string description);
v1::Parameter cache_parameter(std::string default_mode);
v1::Parameter target_error_parameter();
v1::Parameter max_time_parameter(std::string default_seconds);

void add_parameters(v1::Workload& workload, const std::vector<v1::Parameter>& parameters);

v1::Metric plain_metric(const std::string& name, const std::string& unit, v1::Direction direction,
                        const std::string& description);
// Higher is better.
v1::Metric rate_metric(const std::string& name, const std::string& unit,
                       const std::string& description);

// For a back end whose driver starts its own threads on a CPU. Their number is a parameter so that
// a smaller cpuset starts a new series.

v1::Parameter cpus_parameter();

// Throws unsupported, naming the driver, if another number was asked for.
void resolve_cpus(const v1::WorkerDevice& device, std::string_view driver, Parameters& params);

}  // namespace benchd::harness
