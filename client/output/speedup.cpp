#include "client/output/speedup.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "client/command_line/arguments.h"
#include "client/output/catalogue.h"
#include "common/error.h"

namespace benchd::client {
namespace {

bool has_time(const v1::Result& result) {
  return result.status() == v1::RESULT_STATUS_OK && result.timing().median_s() > 0;
}

int equal_parameter_count(const v1::Result& one, const v1::Result& other,
                          const v1::Workload& workload, v1::ParameterRole role) {
  int count = 0;
  for (const v1::Parameter& parameter : workload.parameters()) {
    const std::string& name = parameter.name();
    if (parameter.role() == role && one.params().contains(name) && other.params().contains(name)) {
      count += static_cast<int>(one.params().at(name) == other.params().at(name));
    }
  }
  return count;
}

// Greater is more alike; earlier elements matter more.
auto likeness(const v1::Result& one, const v1::Result& other, const v1::Workload& workload) {
  return std::tuple(&one == &other, one.device().id() == other.device().id(),
                    one.backend() == other.backend(), one.platform() == other.platform(),
                    equal_parameter_count(one, other, workload, v1::PARAMETER_ROLE_EXECUTION),
                    one.job_id() == other.job_id(), one.repetition() == other.repetition());
}

// By the headline rate where both have one, since a size of "auto" differs between devices.
double speed_ratio(const v1::Result& result, const v1::Result& baseline,
                   const v1::Workload& workload) {
  if (!workload.metrics().empty() &&
      workload.metrics(0).direction() == v1::DIRECTION_HIGHER_IS_BETTER) {
    const std::string& name = workload.metrics(0).name();
    if (result.metrics().contains(name) && baseline.metrics().contains(name) &&
        baseline.metrics().at(name) > 0) {
      return result.metrics().at(name) / baseline.metrics().at(name);
    }
  }
  if (const v1::Headline& own = result.headline();
      own.direction() == v1::DIRECTION_LOWER_IS_BETTER && own.value() > 0 &&
      own.metric() == baseline.headline().metric()) {
    return baseline.headline().value() / own.value();
  }
  return baseline.timing().median_s() / result.timing().median_s();
}

}  // namespace

Baseline Baseline::parse(const std::string& text) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, '/')) {
    parts.emplace_back(part.begin(), part.end());
  }
  if (parts.empty() || parts.size() > 3 || std::ranges::any_of(parts, &std::string::empty)) {
    fail(ErrorKind::invalid_input,
         "--relative-to cannot be '{:.80}'; it takes VARIANT, BACKEND/VARIANT or "
         "DEVICE/BACKEND/VARIANT",
         text);
  }
  parts.insert(parts.begin(), 3 - parts.size(), "");
  return {.device = parts[0], .backend = parts[1], .variant = parts[2]};
}

void Baseline::check(const v1::Workload& workload) const {
  choose("relative-to", variant, variant_names(workload));
  if (!backend.empty()) {
    choose("relative-to", backend, backend_names(workload));
  }
  const bool may_be_id = device.find_first_not_of("0123456789abcdef-") == std::string::npos;
  if (!may_be_id && !device.starts_with("gpu:")) {
    choose("relative-to", device, {"cpu", "gpu"});
  }
}

bool Baseline::matches(const v1::Result& result) const {
  const v1::DeviceRef& where = result.device();
  const bool on_device = device.empty() || where.name() == device ||
                         where.name().starts_with(device + ":") || where.id().starts_with(device);
  return has_time(result) && on_device && (backend.empty() || result.backend() == backend) &&
         result.variant() == variant;
}

std::string Baseline::name() const {
  return (device.empty() ? "" : device + "/") + (backend.empty() ? "" : backend + "/") + variant;
}

std::vector<std::optional<double>> speedups(std::span<const v1::Result* const> results,
                                            const Baseline& baseline,
                                            const v1::Workload& workload) {
  std::map<std::string, std::vector<const v1::Result*>> baselines_by_problem;
  for (const v1::Result* result : results) {
    if (baseline.matches(*result)) {
      baselines_by_problem[result->problem_key()].push_back(result);
    }
  }
  std::vector<std::optional<double>> ratios;
  for (const v1::Result* result : results) {
    const auto& candidates = baselines_by_problem[result->problem_key()];
    if (!has_time(*result) || candidates.empty()) {
      ratios.emplace_back();
      continue;
    }
    const v1::Result* nearest = std::ranges::max(candidates, {}, [&](const v1::Result* candidate) {
      return likeness(*result, *candidate, workload);
    });
    ratios.emplace_back(speed_ratio(*result, *nearest, workload));
  }
  return ratios;
}

}  // namespace benchd::client
