#include "server/fleet/overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace benchd::server {
namespace {

constexpr std::int64_t seconds_a_day = 86'400;
constexpr std::int64_t certificate_notice_days = 30;
// Far more than a message takes to arrive, or than NTP leaves.
constexpr double tolerable_clock_offset_s = 10;

std::string rough_span(double seconds) {
  if (seconds >= 2 * seconds_a_day) {
    return fmt::format("{:.0f} days", seconds / seconds_a_day);
  }
  if (seconds >= 7200) {
    return fmt::format("{:.0f} hours", seconds / 3600);
  }
  return seconds >= 120 ? fmt::format("{:.0f} minutes", seconds / 60)
                        : fmt::format("{:.0f} seconds", seconds);
}

void warn_of_certificate(v1::FleetNode& node, const google::protobuf::Timestamp& now) {
  const std::int64_t left_s = node.certificate_expires_at().seconds() - now.seconds();
  if (!node.has_certificate_expires_at() || left_s > certificate_notice_days * seconds_a_day) {
    return;
  }
  node.add_warnings(fmt::format(
      "its certificate {}; renew it and restart benchd there",
      left_s > 0 ? "expires in " + rough_span(static_cast<double>(left_s)) : "has expired"));
}

template <typename Item>
Item& same_named(google::protobuf::RepeatedPtrField<Item>& items, const Item& wanted) {
  const auto found = std::ranges::find(items, wanted.name(), &Item::name);
  return found == items.end() ? *items.Add() = wanted : *found;
}

void add_new_words(google::protobuf::RepeatedPtrField<std::string>& words,
                   const google::protobuf::RepeatedPtrField<std::string>& more) {
  for (const std::string& word : more) {
    if (std::ranges::count(words, word) == 0) {
      *words.Add() = word;
    }
  }
}

void merge_node_workload(v1::Workload& workload, const v1::Workload& offer) {
  for (const v1::Parameter& offered : offer.parameters()) {
    v1::Parameter& parameter = same_named(*workload.mutable_parameters(), offered);
    add_new_words(*parameter.mutable_backends(), offered.backends());
    add_new_words(*parameter.mutable_choices(), offered.choices());
  }
  for (const v1::Metric& metric : offer.metrics()) {
    same_named(*workload.mutable_metrics(), metric);
  }
  auto& variants = *workload.mutable_variants();
  for (const v1::Variant& offered : offer.variants()) {
    const auto known = std::ranges::find_if(variants, [&](const v1::Variant& variant) {
      return variant.name() == offered.name() && variant.backend() == offered.backend();
    });
    if (known == variants.end()) {
      *variants.Add() = offered;
    } else if (offered.unavailable_reason().empty()) {
      known->clear_unavailable_reason();
    }
  }
}

}  // namespace

void add_warnings(v1::ListNodesResponse& listed, const google::protobuf::Timestamp& now) {
  for (v1::FleetNode& node : *listed.mutable_nodes()) {
    warn_of_certificate(node, now);
    if (const double offset_s = node.clock_offset_s();
        std::abs(offset_s) > tolerable_clock_offset_s) {
      node.add_warnings(fmt::format("its clock is {} {} the hub's, and so are its results' dates",
                                    rough_span(std::abs(offset_s)),
                                    offset_s > 0 ? "ahead of" : "behind"));
    }
    if (std::ranges::count(listed.nodes(), node.name(), &v1::FleetNode::name) > 1) {
      node.add_warnings(fmt::format(
          "another node has the same name; call this one {:.8}, or set its node_name", node.id()));
    }
  }
}

void merge_node_workloads(v1::ListWorkloadsResponse& merged,
                          const v1::ListWorkloadsResponse& more) {
  auto& workloads = *merged.mutable_workloads();
  for (const v1::Workload& offer : more.workloads()) {
    merge_node_workload(same_named(workloads, offer), offer);
  }
  std::sort(workloads.pointer_begin(), workloads.pointer_end(),
            [](const auto* one, const auto* other) { return one->name() < other->name(); });
}

}  // namespace benchd::server
