#include "client/session/workload_flags.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "client/output/catalogue.h"
#include "client/output/labels.h"
#include "common/error.h"
#include "common/model/parameters.h"
#include "common/text/words.h"

namespace benchd::client {
namespace {

std::string value_name_of(const v1::Parameter& parameter) {
  switch (parameter.type()) {
    case v1::PARAMETER_TYPE_BOOLEAN:
      return "";
    case v1::PARAMETER_TYPE_INTEGER:
      return "N";
    case v1::PARAMETER_TYPE_REAL:
      return "X";
    case v1::PARAMETER_TYPE_CHOICE:
      return "NAME";
    case v1::PARAMETER_TYPE_SIZE:
      return "SIZE";
    case v1::PARAMETER_TYPE_DURATION:
      return "TIME";
    case v1::PARAMETER_TYPE_FILE:
      return "FILE";
    default:
      return "TEXT";
  }
}

std::string parameter_help(const v1::Parameter& parameter, const v1::Workload& workload) {
  std::vector<std::string> remarks;
  if (parameter.type() == v1::PARAMETER_TYPE_FILE) {
    remarks.emplace_back("- for standard input; [NAME@]sha256:HASH for a stored one");
  } else if (parameter.type() != v1::PARAMETER_TYPE_BOOLEAN) {
    remarks.push_back(describe_values(parameter));
    std::vector<std::string> defaults;
    for (const std::string& value : parameter.default_values()) {
      defaults.push_back(parameter_value(parameter, value));
    }
    if (!defaults.empty()) {
      remarks.push_back(fmt::format("default: {}", fmt::join(defaults, ",")));
    }
  }
  const auto& backends = parameter.backends();
  if (!backends.empty() && std::cmp_less(backends.size(), backend_names(workload).size())) {
    remarks.push_back(fmt::format("{} only", fmt::join(backends, " and ")));
  }
  std::string_view description = parameter.description();
  if (description.ends_with('.')) {
    description.remove_suffix(1);
  }
  return remarks.empty() ? std::string(description)
                         : fmt::format("{} [{}]", description, fmt::join(remarks, "; "));
}

void require_parameter(const v1::Workload& workload, const std::string& name) {
  std::vector<std::string> names;
  for (const v1::Parameter& parameter : workload.parameters()) {
    names.push_back(parameter.name());
  }
  if (std::ranges::count(names, name) == 0) {
    fail(ErrorKind::invalid_input, "{} has no parameter '{:.80}'; {}", workload.name(), name,
         suggest(name, names));
  }
}

}  // namespace

std::vector<Flag> workload_flags(const v1::Workload& workload, const Arguments& submit) {
  std::vector<Flag> flags;
  for (const v1::Parameter& parameter : workload.parameters()) {
    if (!submit.knows(parameter.name())) {
      flags.push_back(
          {parameter.name(), value_name_of(parameter), parameter_help(parameter, workload)});
    }
  }
  return flags;
}

std::map<std::string, std::vector<std::string>> read_parameters(const v1::Workload& workload,
                                                                const std::vector<Flag>& flags,
                                                                const Arguments& arguments) {
  const auto is_file = [&](const std::string& name) {
    return find_parameter(workload, name).type() == v1::PARAMETER_TYPE_FILE;
  };
  std::map<std::string, std::vector<std::string>> given;
  for (const Flag& flag : flags) {
    if (is_file(flag.name) && arguments.has(flag.name)) {
      given[flag.name] = arguments.values(flag.name);
      continue;
    }
    for (const std::string& item : arguments.list(flag.name)) {
      std::ranges::move(swept_values(find_parameter(workload, flag.name), item),
                        std::back_inserter(given[flag.name]));
    }
  }
  for (auto [name, value] : arguments.pairs("param")) {
    std::ranges::replace(name, '_', '-');
    require_parameter(workload, name);
    given[name].push_back(is_file(name) ? value
                                        : canonical_value(find_parameter(workload, name), value));
  }
  return given;
}

}  // namespace benchd::client
