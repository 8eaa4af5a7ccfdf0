#include "server/node/devices/catalog.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "server/node/devices/merge.h"
#include "server/node/devices/sharing.h"

namespace benchd::server {
namespace {

// In order of preference. Any others follow by name.
constexpr std::array<std::string_view, 3> standard_backends{"cuda", "cpu", "opencl"};

auto backend_rank(const std::string& name) {
  return std::pair(std::ranges::find(standard_backends, name) - standard_backends.begin(), name);
}

}  // namespace

Catalog::Catalog(const v1::Node& node, std::vector<Worker> workers) : workers_(std::move(workers)) {
  // Where workers disagree the first wins, and benchd-worker-cpu comes before others for "cpu".
  std::ranges::stable_sort(workers_, {}, [](const Worker& worker) {
    const std::string& backend = worker.description.backend();
    return std::pair(backend_rank(backend), !worker.program.native().ends_with("-" + backend));
  });
  share_devices(workers_);
  devices_ = merge_devices(node, workers_);
  workloads_ = merge_workloads(workers_);
  list_backends(node);
}

void Catalog::list_backends(const v1::Node& node) {
  backends_.assign(standard_backends.begin(), standard_backends.end());
  for (const Worker& worker : workers_) {
    if (std::ranges::count(backends_, worker.description.backend()) == 0) {
      backends_.push_back(worker.description.backend());
    }
  }
  for (const std::string& backend : backends_) {
    std::vector<std::string> reasons;
    std::string why_in_part;
    bool available = false;
    for (const Worker& worker : workers_) {
      if (worker.description.backend() != backend) {
        continue;
      }
      if (!worker.description.devices().empty()) {
        available = true;
        why_in_part += worker.description.unavailable_reason();
      } else if (std::ranges::count(reasons, unavailable_reason(worker)) == 0) {
        reasons.push_back(unavailable_reason(worker));
      }
    }
    const auto add = [&](const std::string& name, const std::string& reason) {
      v1::UnavailableBackend& missing = unavailable_backends_.emplace_back();
      missing.set_name(name);
      missing.set_node(node.name());
      missing.set_reason(reason);
    };
    if (!available) {
      add(backend, reasons.empty() ? fmt::format("benchd-worker-{} is not installed", backend)
                                   : fmt::format("{}", fmt::join(reasons, "; ")));
    } else if (!why_in_part.empty()) {
      add(part_of_backend(backend), why_in_part);
    }
  }
}

std::string part_of_backend(const std::string& backend) { return "part of " + backend; }

std::vector<std::string> Catalog::complaints() const {
  std::vector<std::string> all;
  for (const Worker& worker : workers_) {
    all.insert(all.end(), worker.complaints.begin(), worker.complaints.end());
  }
  return all;
}

const NodeDevice* Catalog::find_device(const std::string& id) const {
  const auto found = std::ranges::find_if(
      devices_, [&](const NodeDevice& candidate) { return candidate.device.id() == id; });
  return found == devices_.end() ? nullptr : &*found;
}

const NodeDevice* Catalog::cpu() const {
  const bool present = !devices_.empty() && devices_.front().device.kind() == v1::DEVICE_KIND_CPU;
  return present ? devices_.data() : nullptr;
}

std::vector<std::string> default_backends(const Catalog& catalog, const v1::Workload& workload,
                                          const std::vector<std::string>& variants) {
  std::set<std::string> standard_variants;
  for (const v1::Variant& variant : workload.variants()) {
    if (std::ranges::count(standard_backends, variant.backend()) > 0) {
      standard_variants.insert(variant.name());
    }
  }
  const auto is_standard = [&](const auto& name) { return standard_variants.contains(name); };
  if (standard_variants.empty() || !std::ranges::all_of(variants, is_standard)) {
    return catalog.backends();
  }
  return {standard_backends.begin(), standard_backends.end()};
}

std::vector<Route> routes(const NodeDevice& device, const std::string& workload,
                          const std::string& backend) {
  std::vector<Route> found;
  for (const Access& access : device.accesses) {
    for (const v1::Workload& offered : access.worker->description.workloads()) {
      if (access.worker->description.backend() != backend || offered.name() != workload) {
        continue;
      }
      for (const v1::Variant& variant : offered.variants()) {
        if (std::ranges::none_of(found, [&](const Route& route) {
              return route.variant->name() == variant.name() &&
                     route.access.platform() == access.platform();
            })) {
          found.push_back({access, &offered, &variant, device.uuid});
        }
      }
    }
  }
  return found;
}

const v1::Parameter* find_parameter(const v1::Workload& workload, const std::string& name) {
  const auto found = std::ranges::find(workload.parameters(), name, &v1::Parameter::name);
  return found == workload.parameters().end() ? nullptr : &*found;
}

}  // namespace benchd::server
