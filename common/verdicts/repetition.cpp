#include "common/verdicts/repetition.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "common/verdicts/acceptance.h"

namespace benchd {
namespace {

// The most that a daemon accepts.
constexpr double longest_timeout_s = 365.0 * 24 * 3600;

}  // namespace

bool is_worth_repeating(const v1::Result& result) {
  return !is_acceptance_suite(result.suite()) || !result.params().contains("duration");
}

v1::SubmitJobsRequest repetition_of(const v1::Result& result, const v1::JobSpec& original,
                                    std::uint32_t runs, const std::string& local_node_id) {
  v1::SubmitJobsRequest request;
  std::random_device random;
  request.set_request_id(fmt::format("confirm-{:08x}{:08x}{:08x}", random(), random(), random()));
  if (result.node_id() != local_node_id) {
    request.add_nodes(result.node_id());
  }
  v1::JobSpec& spec = *request.mutable_spec();
  spec.set_workload(result.workload());
  for (const auto& [name, value] : result.params()) {
    (*spec.mutable_params())[name].add_values(value);
  }
  spec.add_devices(result.device().id());
  spec.add_backends(result.backend());
  spec.add_variants(result.variant());
  if (!result.platform().empty()) {
    spec.add_platforms(result.platform());
  }
  spec.set_repeat(runs);
  spec.set_exclusive(original.exclusive());
  spec.set_wait_idle(original.wait_idle() || std::ranges::count(result.flags(), "contended") > 0);
  if (original.has_timeout_s()) {
    const double growth =
        std::max(1.0, static_cast<double>(runs) / std::max(original.repeat(), 1U));
    spec.set_timeout_s(std::min(growth * original.timeout_s(), longest_timeout_s));
  }
  *spec.mutable_tags() = result.tags();
  spec.set_suite(result.suite());
  spec.set_suite_entry(result.suite_entry());
  if (result.has_minimum()) {
    (*spec.mutable_minimums())[result.device().model()] = result.minimum();
  }
  return request;
}

}  // namespace benchd
