#include "server/node/planning/sweep.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/error.h"
#include "common/model/parameters.h"
#include "common/text/words.h"

namespace benchd::server {
namespace {

[[noreturn]] void refuse_parameter(const v1::Workload& workload, const std::string& name) {
  std::vector<std::string> known;
  for (const v1::Parameter& parameter : workload.parameters()) {
    known.push_back(parameter.name());
  }
  fail(ErrorKind::invalid_input, "{} has no parameter '{:.80}'; {}", workload.name(), name,
       suggest(name, known));
}

std::vector<std::string> distinct_values(const v1::Parameter& parameter,
                                         const v1::ParameterValues& given) {
  if (given.values().empty()) {
    fail(ErrorKind::invalid_input, "--{} has no value; it takes {}", parameter.name(),
         describe_values(parameter));
  }
  std::vector<std::string> values;
  std::set<std::string> seen;
  for (const std::string& text : given.values()) {
    std::string value = canonical_value(parameter, text);
    if (seen.insert(value).second) {
      values.push_back(std::move(value));
    }
  }
  return values;
}

}  // namespace

Sweep::Sweep(const v1::Workload& workload, const v1::JobSpec& spec) {
  for (const auto& [name, given] : spec.params()) {
    const v1::Parameter* parameter = find_parameter(workload, parameter_name(name));
    if (parameter == nullptr) {
      refuse_parameter(workload, parameter_name(name));
    }
    if (std::ranges::count(axes_, parameter, &Axis::parameter) != 0) {
      fail(ErrorKind::invalid_input, "--{} is given twice", parameter->name());
    }
    axes_.push_back({parameter, distinct_values(*parameter, given)});
  }
  std::ranges::sort(axes_, {}, [&](const Axis& axis) {
    return std::ranges::find(workload.parameters(), axis.parameter->name(), &v1::Parameter::name);
  });
}

double Sweep::size(const v1::Workload& offer) const {
  double product = 1;
  for (const Axis& axis : axes_) {
    if (find_parameter(offer, axis.parameter->name()) != nullptr) {
      product *= static_cast<double>(axis.values.size());
    }
  }
  return product;
}

std::vector<v1::Case> Sweep::expand(const v1::Workload& offer) const {
  std::vector<v1::Case> cases(1);
  for (const Axis& axis : axes_) {
    if (find_parameter(offer, axis.parameter->name()) == nullptr) {
      continue;
    }
    std::vector<v1::Case> extended;
    for (const v1::Case& partial : cases) {
      for (const std::string& value : axis.values) {
        (*extended.emplace_back(partial).mutable_params())[axis.parameter->name()] = value;
      }
    }
    cases = std::move(extended);
  }
  return cases;
}

std::string parameter_name(std::string given) {
  std::ranges::replace(given, '_', '-');
  return given;
}

v1::WorkerRequest worker_request(const Route& route, const v1::JobSpec& spec,
                                 const std::vector<v1::Case>& cases) {
  v1::WorkerRequest request;
  request.set_workload(route.workload->name());
  *request.mutable_device() = *route.access.view;
  request.mutable_cases()->Add(cases.begin(), cases.end());
  for (const v1::Case& one : cases) {
    for (const auto& [name, value] : one.params()) {
      const v1::Parameter* parameter = find_parameter(*route.workload, name);
      if (parameter != nullptr && names_a_file(*parameter, value)) {
        const auto given = spec.input_names().find(value);
        (*request.mutable_inputs())[value].set_name(
            given == spec.input_names().end() ? "--" + name : given->second);
      }
    }
  }
  return request;
}

bool names_a_file(const v1::Parameter& parameter, const std::string& value) {
  return parameter.type() == v1::PARAMETER_TYPE_FILE && !value.empty() &&
         std::ranges::count(parameter.choices(), value) == 0;
}

}  // namespace benchd::server
