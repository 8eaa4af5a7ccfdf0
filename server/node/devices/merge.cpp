#include "server/node/devices/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <tuple>

#include "storage/files/digest.h"
#include "storage/results/upgrade.h"

namespace benchd::server {
namespace {

using google::protobuf::RepeatedPtrField;

// All that the workers have said so far about one physical device.
struct Sighting {
  v1::WorkerDevice merged;
  std::vector<Access> accesses;
};

bool is_same_device(const v1::WorkerDevice& a, const v1::WorkerDevice& b) {
  if (a.kind() == v1::DEVICE_KIND_CPU || b.kind() == v1::DEVICE_KIND_CPU) {
    return a.kind() == b.kind();
  }
  if (!a.uuid().empty() && !b.uuid().empty()) {
    return a.uuid() == b.uuid();
  }
  return !a.pci_address().empty() && a.pci_address() == b.pci_address();
}

void add_sighting(std::vector<Sighting>& sightings, const Worker& worker,
                  const v1::WorkerDevice& view) {
  auto known = std::ranges::find_if(
      sightings, [&](const Sighting& other) { return is_same_device(other.merged, view); });
  if (known == sightings.end()) {
    known = sightings.insert(known, Sighting{});
  }
  // A worker sees a device once for each OpenCL platform.
  if (std::ranges::any_of(known->accesses, [&](const Access& access) {
        return access.worker == &worker && access.platform() == view.backend().platform();
      })) {
    return;
  }
  known->accesses.push_back({&worker, &view});
  v1::WorkerDevice merged = view;
  merged.MergeFrom(known->merged);
  known->merged = std::move(merged);
}

std::string device_address(const Sighting& sighting) {
  const v1::WorkerDevice& merged = sighting.merged;
  if (merged.kind() == v1::DEVICE_KIND_CPU) {
    return "cpu";
  }
  if (!merged.pci_address().empty()) {
    return merged.pci_address();
  }
  const Access& first = sighting.accesses.front();
  return first.worker->description.backend() + ":" + first.view->locator();
}

std::string device_lock_name(const Sighting& sighting) {
  const v1::WorkerDevice& merged = sighting.merged;
  if (merged.kind() == v1::DEVICE_KIND_CPU) {
    return "cpu";
  }
  std::string identity = merged.parent_uuid().empty() ? merged.uuid() : merged.parent_uuid();
  if (identity.empty()) {
    identity = device_address(sighting);
  }
  // It becomes a file name.
  std::ranges::replace_if(identity, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return "gpu-" + identity.substr(0, 100);
}

NodeDevice to_node_device(const v1::Node& node, const Sighting& sighting) {
  const v1::WorkerDevice& merged = sighting.merged;
  const bool is_cpu = merged.kind() == v1::DEVICE_KIND_CPU;
  const std::string origin =
      fmt::format("{}\n{}\n{}", node.id(), device_address(sighting), merged.model());
  v1::Device device;
  const std::string uuid = is_cpu ? "" : boost::to_lower_copy(merged.uuid());
  device.set_id(uuid.empty() ? storage::sha256(origin).substr(0, 32)
                             : storage::fleet_wide_id(uuid, merged.model(), node.id()));
  device.set_model(merged.model());
  device.set_kind(is_cpu ? v1::DEVICE_KIND_CPU : v1::DEVICE_KIND_GPU);
  device.set_node(node.name());
  device.set_node_id(node.id());
  *device.mutable_spec() = merged.spec();
  if (merged.has_counters()) {
    *device.mutable_counters() = merged.counters();
  }
  device.set_pci_address(merged.pci_address());
  device.set_parent_id(storage::fleet_wide_id(merged.parent_uuid(), merged.model(), node.id()));
  for (const Access& access : sighting.accesses) {
    const std::string& backend = access.worker->description.backend();
    if (std::ranges::none_of(device.backends(), [&](const v1::DeviceBackend& listed) {
          return listed.name() == backend && listed.platform() == access.platform();
        })) {
      v1::DeviceBackend& added = *device.add_backends();
      added = access.view->backend();
      added.set_name(backend);
    }
  }
  return {device, device_lock_name(sighting), sighting.accesses, uuid};
}

void add_if_absent(RepeatedPtrField<std::string>& list, const std::string& value) {
  if (std::ranges::count(list, value) == 0) {
    *list.Add() = value;
  }
}

// The element with the same name, which is added if there is none.
template <typename Named>
Named& find_or_add(RepeatedPtrField<Named>& list, const Named& wanted) {
  for (Named& known : list) {
    if (known.name() == wanted.name()) {
      return known;
    }
  }
  return *list.Add() = wanted;
}

void merge_offer(v1::Workload& workload, const v1::Workload& offer, const Worker& worker) {
  const std::string& backend = worker.description.backend();
  for (const v1::Parameter& offered : offer.parameters()) {
    v1::Parameter& parameter = find_or_add(*workload.mutable_parameters(), offered);
    add_if_absent(*parameter.mutable_backends(), backend);
    for (const std::string& choice : offered.choices()) {
      add_if_absent(*parameter.mutable_choices(), choice);
    }
  }
  for (const v1::Metric& metric : offer.metrics()) {
    find_or_add(*workload.mutable_metrics(), metric);
  }
  for (const v1::Variant& offered : offer.variants()) {
    v1::Variant& variant = *workload.add_variants();
    variant = offered;
    variant.set_backend(backend);
    if (worker.description.devices().empty()) {
      variant.set_unavailable_reason(unavailable_reason(worker));
    }
  }
  if (workload.default_variant().empty()) {
    workload.set_default_variant(offer.default_variant());
  }
  if (workload.baseline_variant().empty()) {
    workload.set_baseline_variant(offer.baseline_variant());
  }
}

}  // namespace

std::vector<NodeDevice> merge_devices(const v1::Node& node, const std::vector<Worker>& workers) {
  std::vector<Sighting> sightings;
  for (const Worker& worker : workers) {
    for (const v1::WorkerDevice& view : worker.description.devices()) {
      add_sighting(sightings, worker, view);
    }
  }
  std::ranges::stable_sort(sightings, {}, [](const Sighting& sighting) {
    const v1::WorkerDevice& merged = sighting.merged;
    return std::tuple(merged.kind() != v1::DEVICE_KIND_CPU, merged.pci_address().empty(),
                      merged.pci_address());
  });
  std::vector<NodeDevice> devices;
  int gpus = 0;
  for (const Sighting& sighting : sightings) {
    v1::Device& device = devices.emplace_back(to_node_device(node, sighting)).device;
    device.set_name(device.kind() == v1::DEVICE_KIND_CPU ? "cpu" : fmt::format("gpu:{}", gpus++));
  }
  return devices;
}

std::vector<v1::Workload> merge_workloads(const std::vector<Worker>& workers) {
  std::vector<v1::Workload> workloads;
  for (const Worker& worker : workers) {
    for (const v1::Workload& offer : worker.description.workloads()) {
      auto known = std::ranges::find(workloads, offer.name(), &v1::Workload::name);
      if (known == workloads.end()) {
        known = workloads.insert(known, offer);
        known->clear_variants();
      }
      merge_offer(*known, offer, worker);
    }
  }
  std::ranges::sort(workloads, {}, &v1::Workload::name);
  return workloads;
}

std::string unavailable_reason(const Worker& worker) {
  const std::string& given = worker.description.unavailable_reason();
  return given.empty() ? "it found no device" : given;
}

}  // namespace benchd::server
