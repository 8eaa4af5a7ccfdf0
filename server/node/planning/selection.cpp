#include "server/node/planning/selection.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "common/error.h"
#include "common/text/words.h"

namespace benchd::server {
namespace {

using Names = google::protobuf::RepeatedPtrField<std::string>;

template <typename Item>
void add_once(std::vector<Item>& list, const Item& item) {
  if (std::ranges::count(list, item) == 0) {
    list.push_back(item);
  }
}

// " (cuda: no driver; opencl: ...)", or nothing.
std::string missing_backends(const Catalog& catalog) {
  std::vector<std::string> reasons;
  for (const v1::UnavailableBackend& backend : catalog.unavailable_backends()) {
    reasons.push_back(backend.name() + ": " + backend.reason());
  }
  return reasons.empty() ? "" : fmt::format(" ({})", fmt::join(reasons, "; "));
}

const v1::Workload& named_workload(const Catalog& catalog, const std::string& name) {
  if (catalog.devices().empty()) {
    fail(ErrorKind::unsupported, "this node has no usable device{}", missing_backends(catalog));
  }
  std::vector<std::string> known;
  for (const v1::Workload& workload : catalog.workloads()) {
    if (workload.name() == name) {
      return workload;
    }
    known.push_back(workload.name());
  }
  fail(ErrorKind::invalid_input, "unknown workload '{:.80}'; {}", name, suggest(name, known));
}

std::vector<std::string> checked_names(std::string_view noun, const Names& given,
                                       std::vector<std::string> known) {
  known.emplace_back("all");
  std::vector<std::string> names;
  for (const std::string& name : given) {
    if (std::ranges::count(known, name) == 0) {
      fail(ErrorKind::invalid_input, "unknown {} '{:.80}'; {}", noun, name, suggest(name, known));
    }
    if (name != "all") {
      add_once(names, name);
    }
  }
  return names;
}

const Route* find_variant(const std::vector<Route>& offered, const std::string& name) {
  const auto found = std::ranges::find_if(
      offered, [&](const Route& route) { return route.variant->name() == name; });
  return found == offered.end() ? nullptr : &*found;
}

bool is_usable(const Route* route) {
  return route != nullptr && route->variant->unavailable_reason().empty();
}

// For a workload with a single variant, as a lab's own have.
std::string why_nowhere_else(const v1::Workload& workload) {
  if (workload.variants_size() != 1) {
    return "";
  }
  const v1::Variant& only = workload.variants(0);
  return fmt::format("; it is for {}{}", only.backend(),
                     only.unavailable_reason().empty() ? "" : ", but " + only.unavailable_reason());
}

std::string describe_combination(const Combination& what) {
  return fmt::format("{}{}{}{}{}", what.backend, what.variant.empty() ? "" : " ", what.variant,
                     what.backend.empty() ? "" : " on ", what.device->device.name());
}

// Whether the two could be about the same case.
bool overlap(const Combination& a, const Combination& b) {
  return (a.device == nullptr || b.device == nullptr || a.device == b.device) &&
         (a.backend.empty() || b.backend.empty() || a.backend == b.backend) &&
         (a.variant.empty() || b.variant.empty() || a.variant == b.variant);
}

}  // namespace

bool device_matches(const v1::Device& device, const std::string& name) {
  return name == "all" || (name == "gpu" && device.kind() == v1::DEVICE_KIND_GPU) ||
         name == device.name() || (!name.empty() && boost::istarts_with(device.id(), name));
}

std::vector<const NodeDevice*> matching_devices(const Catalog& catalog, const std::string& name) {
  std::vector<const NodeDevice*> found;
  std::vector<std::string> known{"all"};
  for (const NodeDevice& candidate : catalog.devices()) {
    const v1::Device& device = candidate.device;
    const bool is_gpu = device.kind() == v1::DEVICE_KIND_GPU;
    if (device_matches(device, name)) {
      found.push_back(&candidate);
    }
    add_once<std::string>(known, is_gpu ? "gpu" : "cpu");
    add_once(known, device.name());
  }
  if (found.empty() && name.starts_with("gpu") && std::ranges::count(known, "gpu") == 0) {
    fail(ErrorKind::unsupported, "this node has no GPU{}", missing_backends(catalog));
  }
  if (found.empty() && name.starts_with("gpu:")) {
    fail(ErrorKind::invalid_input, "there is no {:.80}; choose from: {}", name,
         fmt::join(known, ", "));
  }
  if (found.empty()) {
    fail(ErrorKind::invalid_input, "unknown device '{:.80}'; {}", name, suggest(name, known));
  }
  return found;
}

Selection::Selection(const Catalog& catalog, const v1::JobSpec& spec,
                     std::vector<const NodeDevice*> covered)
    : catalog_(catalog),
      workload_(named_workload(catalog, spec.workload())),
      platforms_(catalog, spec),
      devices_(std::move(covered)) {
  std::vector<std::string> variants;
  for (const v1::Variant& variant : workload_.variants()) {
    add_once(variants, variant.name());
  }
  backends_ = {checked_names("back end", spec.backends(), catalog.backends()),
               std::ranges::count(spec.backends(), "all") != 0};
  variants_ = {checked_names("variant", spec.variants(), variants),
               std::ranges::count(spec.variants(), "all") != 0};
  candidates_ = spec.backends().empty() ? default_backends(catalog, workload_, variants_.named)
                                        : catalog.backends();
  if (devices_.empty()) {
    choose_devices(spec);
  }
}

void Selection::choose_devices(const v1::JobSpec& spec) {
  for (const std::string& name : spec.devices()) {
    const auto found = matching_devices(catalog_, name);
    if (name != "all" && name != "gpu") {
      if (found.size() > 1) {
        fail(ErrorKind::invalid_input, "'{}' begins the ids of several devices; give more digits",
             name);
      }
      add_once(named_devices_, found.front());
    }
    for (const NodeDevice* device : found) {
      add_once(devices_, device);
    }
  }
  if (devices_.empty()) {
    named_devices_ = devices_ = {&default_device()};
  }
}

// The first GPU, else the CPU; but one that can do what was asked comes before one that cannot.
const NodeDevice& Selection::default_device() const {
  const auto merit = [this](const NodeDevice& device) {
    const auto runs = [&](const std::string& backend) { return can_run(device, backend); };
    return std::tuple(std::ranges::count_if(backends_.named, runs),
                      std::ranges::any_of(candidates_, runs),
                      device.device.kind() == v1::DEVICE_KIND_GPU);
  };
  return *std::ranges::max_element(catalog_.devices(), {}, merit);
}

// Failing one that can run it, the one whose refusal says most.
std::string Selection::default_backend(const NodeDevice& device) const {
  const auto merit = [&](const std::string& backend) {
    const auto offered = routes(device, workload_.name(), backend);
    const bool has_platforms = !offered.empty() && !offered.front().access.platform().empty();
    return std::tuple(
        can_run(device, backend), platforms_.was_given() && has_platforms, !offered.empty(),
        std::ranges::count(device.device.backends(), backend, &v1::DeviceBackend::name) > 0);
  };
  return *std::ranges::max_element(candidates_, {}, merit);
}

// One that could run there if it were named; empty if there is none, or a default can.
std::string Selection::backend_to_name(const NodeDevice& device) const {
  const auto runs = [&](const std::string& backend) { return can_run(device, backend); };
  const auto found = std::ranges::find_if(catalog_.backends(), runs);
  return found == catalog_.backends().end() || std::ranges::any_of(candidates_, runs) ? "" : *found;
}

bool Selection::can_run(const NodeDevice& device, const std::string& backend) const {
  const auto by_platform = platforms_.split(routes(device, workload_.name(), backend));
  if (by_platform.empty()) {
    return false;
  }
  const std::vector<Route>& offered = by_platform.front();
  // Asking for platforms and for no back end means the back end that has them.
  const bool implied = platforms_.was_given() && !backends_.all && backends_.named.empty();
  if (implied && offered.front().access.platform().empty()) {
    return false;
  }
  const auto usable = [&](const std::string& name) {
    return is_usable(find_variant(offered, name));
  };
  return std::ranges::all_of(variants_.named, usable) &&
         std::ranges::any_of(wanted_variants(offered), usable);
}

// `offered` is not empty.
std::vector<std::string> Selection::wanted_variants(const std::vector<Route>& offered) const {
  std::vector<std::string> names = variants_.named;
  if (variants_.all) {
    for (const Route& route : offered) {
      add_once(names, route.variant->name());
    }
  }
  if (!names.empty()) {
    return names;
  }
  for (const v1::Workload* workload : {&workload_, offered.front().workload}) {
    if (find_variant(offered, workload->default_variant()) != nullptr) {
      return {workload->default_variant()};
    }
  }
  return {offered.front().variant->name()};
}

std::string Selection::why_no_routes(const NodeDevice& device, const std::string& backend) const {
  for (const v1::UnavailableBackend& missing : catalog_.unavailable_backends()) {
    if (missing.name() == backend || missing.name() == part_of_backend(backend)) {
      return "the back end is unavailable: " + missing.reason();
    }
  }
  if (std::ranges::count(device.device.backends(), backend, &v1::DeviceBackend::name) == 0) {
    return "the back end does not reach this device";
  }
  if (!routes(device, workload_.name(), backend).empty()) {
    return "the chosen platforms do not reach this device";
  }
  return fmt::format("the back end does not have {}{}", workload_.name(),
                     why_nowhere_else(workload_));
}

// OpenCL's figures are not those of the back end that the device should have.
void Selection::tell_of_substitute(const NodeDevice& device, const std::string& chosen) {
  const bool is_cpu = device.device.kind() == v1::DEVICE_KIND_CPU;
  const std::string own = is_cpu ? "cpu" : "cuda";
  if (chosen == "opencl" && (is_cpu || device.uuid == device.device.id()) &&
      std::ranges::count(device.device.backends(), own, &v1::DeviceBackend::name) == 0) {
    leave_out({&device, own}, why_no_routes(device, own) + "; OpenCL takes its place", true);
  }
}

std::vector<Route> Selection::routes_on(const NodeDevice& device) {
  std::vector<std::string> backends = backends_.all ? catalog_.backends() : backends_.named;
  if (backends.empty()) {
    if (const std::string other = backend_to_name(device); !other.empty()) {
      leave_out({&device, other}, "it runs only when named, with --backend " + other);
      return {};
    }
    backends.push_back(default_backend(device));
    tell_of_substitute(device, backends.back());
  }
  std::vector<Route> chosen;
  for (const std::string& backend : backends) {
    const auto by_platform = platforms_.split(routes(device, workload_.name(), backend));
    if (by_platform.empty()) {
      leave_out({&device, backend}, why_no_routes(device, backend));
    }
    for (const std::vector<Route>& offered : by_platform) {
      choose_variants({&device, backend}, offered, chosen);
    }
  }
  return chosen;
}

void Selection::choose_variants(Combination where, const std::vector<Route>& offered,
                                std::vector<Route>& chosen) {
  for (const std::string& variant : wanted_variants(offered)) {
    const Route* route = find_variant(offered, variant);
    if (is_usable(route)) {
      chosen.push_back(*route);
    } else {
      where.variant = variant;
      leave_out(where, route == nullptr ? "the back end does not have this variant"
                                        : route->variant->unavailable_reason());
    }
  }
}

void Selection::leave_out(const Combination& what, const std::string& reason, bool excused) {
  const bool covered = std::ranges::count(named_devices_, what.device) == 0 ||
                       (backends_.all && !what.backend.empty()) ||
                       (variants_.all && !what.variant.empty());
  std::string text = describe_combination(what) + ": " + reason;
  if (!covered && !excused) {
    fail(ErrorKind::unsupported, "cannot run {}", text);
  }
  // A long sweep can be refused for as many different reasons as it has cases.
  constexpr std::ptrdiff_t most_of_a_kind = 5;
  const auto of_this_kind = std::ranges::count_if(
      omissions_, [&](const Omission& known) { return overlap(known.what, what); });
  if (of_this_kind <= most_of_a_kind &&
      std::ranges::count(omissions_, text, &Omission::reason) == 0) {
    omissions_.push_back({what, of_this_kind < most_of_a_kind
                                    ? std::move(text)
                                    : describe_combination(what) + ": further cases"});
  }
}

void Selection::check_remainder(const std::vector<Combination>& kept) const {
  std::vector<Combination> required{Combination{}};
  for (const NodeDevice* device : named_devices_) {
    required.push_back({.device = device});
  }
  for (const std::string& backend : backends_.named) {
    required.push_back({.backend = backend});
  }
  for (const std::string& variant : variants_.named) {
    required.push_back({.variant = variant});
  }
  for (const Combination& wanted : required) {
    if (std::ranges::any_of(kept, [&](const Combination& one) { return overlap(one, wanted); })) {
      continue;
    }
    std::vector<std::string> reasons;
    for (const Omission& omission : omissions_) {
      if (overlap(omission.what, wanted)) {
        reasons.push_back(omission.reason);
      }
    }
    if (reasons.empty()) {
      reasons.push_back(fmt::format("{}: no chosen back end has it", wanted.variant));
    }
    fail(ErrorKind::unsupported, "cannot run {}", fmt::join(reasons, "; nor "));
  }
}

std::vector<std::string> Selection::notes() const {
  std::vector<std::string> notes;
  notes.reserve(omissions_.size());
  for (const Omission& omission : omissions_) {
    notes.push_back("left out " + omission.reason);
  }
  return notes;
}

}  // namespace benchd::server
