#include "server/node/planning/minimums.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>

#include "server/base/text.h"
#include "server/node/planning/selection.h"
#include "storage/files/digest.h"

namespace benchd::server {
namespace {

constexpr std::size_t quoted_note_bytes = 500;

// An id names a device that is known, so it does not ask for one that is not.
bool asks_for_gpus(const v1::JobSpec& spec) {
  return spec.devices().empty() || std::ranges::any_of(spec.devices(), [](const std::string& name) {
           return name == "all" || name.starts_with("gpu");
         });
}

bool is_entry_for(const v1::JobSpec& entry, const v1::Device& device) {
  return entry.devices().empty() ||
         std::ranges::any_of(entry.devices(),
                             [&](const std::string& name) { return device_matches(device, name); });
}

// Whether the entry is for the CPU too, and says nothing of any other device.
bool has_only_minimums_of(const NodeDevice* cpu, const v1::JobSpec& entry) {
  return cpu != nullptr && is_entry_for(entry, cpu->device) &&
         std::ranges::all_of(entry.minimums(), [&](const auto& minimum) {
           return !minimum.first.empty() && boost::icontains(cpu->device.model(), minimum.first);
         });
}

v1::DeviceRef reference_to(const v1::Device& device) {
  v1::DeviceRef reference;
  reference.set_id(device.id());
  reference.set_name(device.name());
  reference.set_model(device.model());
  return reference;
}

v1::DeviceRef unknown_device(const std::string& node_id, const std::string& name) {
  v1::DeviceRef reference;
  reference.set_id(storage::sha256(node_id + "\nunknown " + name).substr(0, 32));
  reference.set_name(name);
  reference.set_model("unknown");
  return reference;
}

// What the submitter's own choice of code keeps from running is no failure of the node's.
bool narrows_code(const v1::JobSpec& flags) {
  return !flags.backends().empty() || !flags.platforms().empty() || !flags.variants().empty();
}

// One on the bus, if no worker reaches any of its maker's. Otherwise it may only be hidden from us.
std::optional<std::string> gpu_without_driver(const PlanningContext& context) {
  const auto maker_of = [](const std::string& gpu) { return gpu.substr(0, gpu.find(' ')); };
  std::set<std::string> reached;
  for (const std::string& gpu : context.gpus_on_bus) {
    for (const NodeDevice& known : context.catalog.devices()) {
      if (gpu.ends_with(" " + known.device.pci_address())) {
        reached.insert(maker_of(gpu));
      }
    }
  }
  const auto found = std::ranges::find_if(context.gpus_on_bus, [&](const std::string& gpu) {
    return !reached.contains(maker_of(gpu));
  });
  return found == context.gpus_on_bus.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

std::optional<double> minimum_for(const v1::JobSpec& spec, const std::string& model) {
  // Of two matches of one length, the higher minimum counts.
  std::set<std::pair<std::size_t, double>> matches;
  for (const auto& [part, minimum] : spec.minimums()) {
    if (boost::icontains(model, part)) {
      matches.emplace(part.size(), minimum);
    }
  }
  return matches.empty() ? std::nullopt : std::optional(matches.rbegin()->second);
}

std::vector<Absence> find_absences(const PlanningContext& context, const v1::JobSpec& entry,
                                   const v1::JobSpec& flags,
                                   const std::vector<const NodeDevice*>& chosen, const Plan& plan) {
  if (entry.minimums().empty() || narrows_code(flags)) {
    return {};
  }
  const std::string why =
      plan.notes.empty() ? "" : "; " + excerpt(plan.notes.front(), quoted_note_bytes);
  std::vector<Absence> absences;
  bool runs_on_gpu = false;
  bool holds_gpu_to_it = false;
  for (const NodeDevice* known : chosen) {
    const v1::Device& device = known->device;
    const bool runs = std::ranges::count(plan.jobs, known, &DevicePlan::device) > 0;
    const bool must_run = is_entry_for(entry, device) && minimum_for(entry, device.model());
    if (must_run && !runs) {
      absences.push_back({reference_to(device), "cannot run on this device" + why});
    }
    if (device.kind() == v1::DEVICE_KIND_GPU) {
      runs_on_gpu |= runs;
      holds_gpu_to_it |= must_run;
    }
  }
  const NodeDevice* cpu = context.catalog.cpu();
  if (holds_gpu_to_it || !asks_for_gpus(entry) || !asks_for_gpus(flags) ||
      has_only_minimums_of(cpu, entry)) {
    return absences;
  }
  const std::string& node_id = context.catalog.devices().front().device.node_id();
  const bool is_kept_from_gpus =
      std::ranges::any_of(context.catalog.devices(), [&](const NodeDevice& known) {
        return &known != cpu && is_entry_for(entry, known.device) &&
               std::ranges::count(chosen, &known) == 0;
      });
  if (is_kept_from_gpus) {
    return absences;
  }
  if (runs_on_gpu) {
    if (const auto gpu = gpu_without_driver(context)) {
      absences.push_back(
          {unknown_device(node_id, "gpu"),
           fmt::format("did not run on the {}, which no worker reaches; see 'benchctl doctor'",
                       *gpu)});
    }
  } else if (!context.gpus_on_bus.empty()) {
    absences.push_back({unknown_device(node_id, "gpu"),
                        fmt::format("ran on no GPU, though the PCI bus has the {}; see 'benchctl "
                                    "doctor'{}",
                                    context.gpus_on_bus.front(), why)});
  } else if (context.is_alone && plan.jobs.empty() && absences.empty()) {
    absences.push_back({unknown_device(node_id, "gpu"), "ran nowhere" + why});
  }
  return absences;
}

std::vector<Absence> find_absences_in_fleet(const std::vector<v1::JobSpec>& specs,
                                            const v1::JobSpec& flags,
                                            const v1::SubmitJobsResponse& reply,
                                            const std::string& hub_id) {
  std::vector<Absence> absences;
  if (narrows_code(flags) || !asks_for_gpus(flags)) {
    return absences;
  }
  for (std::size_t entry = 0; entry < specs.size(); ++entry) {
    const auto is_of_entry = [&](const v1::Job& job) {
      return job.spec().suite_entry() == specs[entry].suite_entry();
    };
    if (!specs[entry].minimums().empty() && std::ranges::none_of(reply.jobs(), is_of_entry)) {
      absences.push_back({unknown_device(hub_id, "any"), "ran on none of the chosen nodes", entry});
    }
  }
  return absences;
}

void tell_unmet_minimums(const std::vector<v1::JobSpec>& specs, v1::SubmitJobsResponse& reply) {
  for (const v1::JobSpec& spec : specs) {
    std::set<std::string> models;
    for (const v1::Job& job : reply.jobs()) {
      if (job.spec().suite_entry() == spec.suite_entry()) {
        models.insert(job.device().model());
      }
    }
    if (models.empty() && !spec.minimums().empty()) {
      reply.add_unmet_entries(spec.suite_entry());
      continue;
    }
    std::set<std::string> keys;
    for (const auto& minimum : spec.minimums()) {
      if (std::ranges::none_of(models, [&](const std::string& model) {
            return boost::icontains(model, minimum.first);
          })) {
        keys.insert(fmt::format("'{:.80}'", minimum.first));
      }
    }
    if (!keys.empty()) {
      reply.add_notes(fmt::format("{}: the minimum for {:.500} matches no device that runs it",
                                  spec.suite_entry(), fmt::to_string(fmt::join(keys, ", "))));
    }
  }
}

}  // namespace benchd::server
