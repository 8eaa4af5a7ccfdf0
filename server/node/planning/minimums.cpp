#include "server/node/planning/minimums.h"

#include <fmt/format.h>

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

v1::DeviceRef unknown_gpu(const std::string& node_id) {
  v1::DeviceRef reference;
  reference.set_id(storage::sha256(node_id + "\nunknown GPU").substr(0, 32));
  reference.set_name("gpu");
  reference.set_model("unknown");
  return reference;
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
  // What the submitter's own choice of code keeps from running is no failure of the node's.
  const bool is_narrowed =
      !flags.backends().empty() || !flags.platforms().empty() || !flags.variants().empty();
  if (entry.minimums().empty() || is_narrowed) {
    return {};
  }
  const std::string why =
      plan.notes.empty() ? "" : "; " + excerpt(plan.notes.front(), quoted_note_bytes);
  std::vector<Absence> absences;
  bool has_gpu = false;
  for (const NodeDevice* known : chosen) {
    const v1::Device& device = known->device;
    const bool runs = std::ranges::count(plan.jobs, known, &DevicePlan::device) > 0;
    const bool must_run = is_entry_for(entry, device) && minimum_for(entry, device.model());
    if (must_run && !runs) {
      absences.push_back({reference_to(device), "cannot run on this device" + why});
    }
    has_gpu = has_gpu || (device.kind() == v1::DEVICE_KIND_GPU && (runs || must_run));
  }
  const NodeDevice* cpu = context.catalog.cpu();
  if (has_gpu || !asks_for_gpus(entry) || !asks_for_gpus(flags) ||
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
  if (!context.gpus_on_bus.empty()) {
    absences.push_back({unknown_gpu(node_id),
                        fmt::format("ran on no GPU, though the PCI bus has the {}; see 'benchctl "
                                    "doctor'{}",
                                    context.gpus_on_bus.front(), why)});
  } else if (context.is_alone && plan.jobs.empty() && absences.empty()) {
    absences.push_back({unknown_gpu(node_id), "ran nowhere" + why});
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
