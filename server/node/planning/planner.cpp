#include "server/node/planning/planner.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "common/error.h"
#include "common/text/units.h"
#include "server/base/config.h"
#include "server/base/text.h"
#include "server/node/planning/selection.h"
#include "server/node/planning/sweep.h"

namespace benchd::server {
namespace {

constexpr std::size_t max_spec_bytes = std::size_t{256} << 10;
constexpr std::size_t max_tags = 64;
constexpr std::size_t max_tag_bytes = 1024;
constexpr std::size_t max_inputs = 256;
constexpr std::size_t max_suite_name_bytes = 128;

void check_suite_fields(const v1::JobSpec& spec) {
  if (std::max(spec.suite().size(), spec.suite_entry().size()) > max_suite_name_bytes) {
    fail(ErrorKind::over_limit, "the name of a suite or of an entry is at most {} bytes long",
         max_suite_name_bytes);
  }
  for (const auto& [model, minimum] : spec.minimums()) {
    if (!std::isfinite(minimum) || minimum <= 0) {
      fail(ErrorKind::invalid_input, "the minimum for '{:.80}' must be a number above 0", model);
    }
  }
}

void check_spec(const v1::JobSpec& spec) {
  if (spec.ByteSizeLong() > max_spec_bytes) {
    fail(ErrorKind::over_limit, "the submission takes {}; the limit is {}",
         format_bytes(static_cast<double>(spec.ByteSizeLong())), format_bytes(max_spec_bytes));
  }
  check_tags(spec.tags());
  const bool timeout_in_range =
      spec.timeout_s() > 0 && std::chrono::duration<double>(spec.timeout_s()) <= longest_duration;
  if (spec.has_timeout_s() && !timeout_in_range) {
    fail(ErrorKind::invalid_input, "the time-out must be above 0 and at most {}",
         format_duration(longest_duration));
  }
  const std::chrono::duration<double> start_within(spec.start_within_s());
  const bool start_in_range = start_within.count() > 0 && start_within <= longest_duration;
  if (spec.has_start_within_s() && !start_in_range) {
    fail(ErrorKind::invalid_input, "start_within_s must be above 0 and at most {}",
         format_duration(longest_duration));
  }
  check_suite_fields(spec);
}

// Empty if it fits, or if the memory's size is unknown.
std::string memory_shortage(double needed, const NodeDevice* device) {
  if (device == nullptr || !device->device.spec().has_memory_bytes()) {
    return {};
  }
  const auto present = static_cast<double>(device->device.spec().memory_bytes());
  const bool is_host = device->device.kind() == v1::DEVICE_KIND_CPU;
  return needed <= present
             ? ""
             : fmt::format("it needs {} of memory, and {} has {}", format_bytes(needed),
                           is_host ? "the host" : device->device.name(), format_bytes(present));
}

// " (n=1000, precision=fp64)", or nothing.
std::string describe_given(const v1::Case& requested) {
  std::set<std::string> pairs;
  for (const auto& [name, value] : requested.params()) {
    pairs.insert(fmt::format("{}={:.20}", name, value));
  }
  return pairs.empty() ? "" : fmt::format(" ({})", fmt::join(pairs, ", "));
}

class Planner {
 public:
  Planner(const PlanningContext& context, const v1::JobSpec& spec, Selection selection)
      : context_(context),
        spec_(spec),
        selection_(std::move(selection)),
        sweep_(selection_.workload(), spec) {}

  // `insist` makes it an error that something which was named has no effect.
  Plan plan(bool insist) {
    // Every check that needs no worker comes first, so that a mistake is refused at once.
    std::vector<DeviceRoutes> targets;
    for (const NodeDevice* device : selection_.devices()) {
      targets.push_back(route(*device));
    }
    if (insist) {
      check_parameters_are_taken(targets);
    }
    check_inputs();

    Plan plan;
    for (const DeviceRoutes& target : targets) {
      DevicePlan job{.device = target.device};
      for (const std::vector<Route>& group : target.by_worker) {
        plan_with_worker(group, job);
      }
      if (!job.cases.empty()) {
        plan.jobs.push_back(std::move(job));
      }
    }
    if (insist) {
      selection_.check_remainder(kept_);
    }
    plan.notes = selection_.notes();
    return plan;
  }

 private:
  using Values = std::map<std::string, std::string>;
  struct DeviceRoutes {
    const NodeDevice* device;
    std::vector<std::vector<Route>> by_worker;
  };

  DeviceRoutes route(const NodeDevice& device) {
    DeviceRoutes target{.device = &device};
    const auto unavailable = context_.unavailable_devices.find(device.device.id());
    if (unavailable != context_.unavailable_devices.end()) {
      selection_.leave_out({&device}, "it is unavailable: " + unavailable->second);
      return target;
    }
    double case_count = 0;
    for (const Route& next : selection_.routes_on(device)) {
      auto group = std::ranges::find_if(target.by_worker, [&](const std::vector<Route>& known) {
        return known.front().access.view == next.access.view;
      });
      if (group == target.by_worker.end()) {
        group = target.by_worker.emplace(group);
      }
      group->push_back(next);
      case_count += sweep_.size(*next.workload);
    }
    check_case_count(case_count);
    return target;
  }

  void check_case_count(double per_repetition) const {
    const double count = per_repetition * repetitions(spec_);
    if (count > context_.cases_per_job) {
      fail(ErrorKind::over_limit, "this makes {:.0f} cases in one job; the limit is {}", count,
           context_.cases_per_job);
    }
  }

  void check_parameters_are_taken(const std::vector<DeviceRoutes>& targets) const {
    std::vector<const v1::Workload*> offers;
    for (const DeviceRoutes& target : targets) {
      for (const std::vector<Route>& group : target.by_worker) {
        offers.push_back(group.front().workload);
      }
    }
    for (const Sweep::Axis& axis : sweep_.axes()) {
      const std::string& name = axis.parameter->name();
      const auto takes = [&](const v1::Workload* offer) {
        return find_parameter(*offer, name) != nullptr;
      };
      if (!offers.empty() && std::ranges::none_of(offers, takes)) {
        fail(ErrorKind::invalid_input,
             "no chosen back end takes --{}; it is for {} (see --device and --backend)", name,
             fmt::join(axis.parameter->backends(), ", "));
      }
    }
  }

  void check_inputs() const {
    std::size_t count = 0;
    for (const Sweep::Axis& axis : sweep_.axes()) {
      for (const std::string& value : axis.values) {
        if (!names_a_file(*axis.parameter, value)) {
          continue;
        }
        if (++count > max_inputs) {
          fail(ErrorKind::over_limit, "a job can have at most {} input files", max_inputs);
        }
        if (!context_.has_input(value)) {
          fail(ErrorKind::invalid_input,
               "--{} names the file {}, which has not been uploaded, or has expired",
               axis.parameter->name(), value);
        }
      }
    }
  }

  // A worker sweeps the defaults itself, and may leave some out. Where they could pass the limit,
  // its plan for the first point tells, long before it would have planned them all.
  void check_swept_defaults(const std::vector<Route>& group,
                            const std::vector<v1::Case>& requested) const {
    const Route& first = group.front();
    auto most = static_cast<double>(requested.size()) * repetitions(spec_);
    for (const v1::Parameter& parameter : first.workload->parameters()) {
      if (!requested.front().params().contains(parameter.name())) {
        most *= std::max(parameter.default_values_size(), 1);
      }
    }
    if (most > context_.cases_per_job && requested.size() > group.size()) {
      const std::vector<v1::Case> point(requested.begin(), requested.begin() + std::ssize(group));
      const auto planned = std::ranges::count_if(
          context_.ask(*first.access.worker, worker_request(first, spec_, point)),
          &v1::WorkerEvent::has_planned);
      check_case_count(static_cast<double>(planned) * sweep_.size(*first.workload));
    }
  }

  // The routes of a group share their worker and platform.
  void plan_with_worker(const std::vector<Route>& group, DevicePlan& job) {
    const Route& first = group.front();
    const Worker& worker = *first.access.worker;
    std::vector<v1::Case> requested;
    for (const v1::Case& point : sweep_.expand(*first.workload)) {
      for (const Route& variant : group) {
        requested.emplace_back(point).set_variant(variant.variant->name());
      }
    }
    check_swept_defaults(group, requested);
    std::set<std::uint32_t> answered;
    for (const v1::WorkerEvent& event :
         context_.ask(worker, worker_request(first, spec_, requested))) {
      if (event.has_rejected()) {
        fail(ErrorKind::invalid_input, "{}", event.rejected());
      }
      const std::uint32_t index = event.has_planned() ? event.planned().request_index()
                                                      : event.unsupported().request_index();
      if ((event.has_planned() || event.has_unsupported()) && index < requested.size()) {
        answered.insert(index);
        take_answer(event, first.access, requested[index], job);
      }
    }
    if (answered.size() != requested.size()) {
      fail(ErrorKind::internal, "{} planned only {} of {} cases",
           worker.program.filename().native(), answered.size(), requested.size());
    }
    check_case_count(static_cast<double>(job.cases.size()));
  }

  void take_answer(const v1::WorkerEvent& event, const Access& access, const v1::Case& requested,
                   DevicePlan& job) {
    const std::string& backend = access.worker->description.backend();
    const Combination what{job.device, backend, requested.variant()};
    if (event.has_unsupported()) {
      selection_.leave_out(what, excerpt(event.unsupported().reason(), 500),
                           event.unsupported().from_default());
    } else if (const std::string shortage = check_memory(event.planned(), *job.device);
               !shortage.empty()) {
      selection_.leave_out(what, shortage + describe_given(requested));
    } else {
      // Different requests, such as "auto" and what it stands for, may resolve to one case.
      const auto& params = event.planned().resolved().params();
      if (planned_.emplace(access.view, requested.variant(), Values(params.begin(), params.end()))
              .second) {
        job.cases.push_back({backend, event.planned().resolved(), access.platform()});
        job.cases.back().resolved.set_variant(requested.variant());
      }
      kept_.push_back(what);
    }
  }

  [[nodiscard]] std::string check_memory(const v1::PlannedCase& planned,
                                         const NodeDevice& device) const {
    const auto on_host = static_cast<double>(planned.host_bytes());
    const auto on_device = static_cast<double>(planned.device_bytes());
    if (device.device.kind() == v1::DEVICE_KIND_CPU) {
      return memory_shortage(on_host + on_device, &device);
    }
    const std::string shortage = memory_shortage(on_device, &device);
    return shortage.empty() ? memory_shortage(on_host, context_.catalog.cpu()) : shortage;
  }

  const PlanningContext& context_;
  const v1::JobSpec& spec_;
  Selection selection_;
  Sweep sweep_;
  std::vector<Combination> kept_;
  std::set<std::tuple<const v1::WorkerDevice*, std::string, Values>> planned_;
};

}  // namespace

Plan plan_submission(const PlanningContext& context, const v1::JobSpec& spec) {
  check_spec(spec);
  return Planner(context, spec, Selection(context.catalog, spec)).plan(/*insist=*/true);
}

Plan plan_entry(const PlanningContext& context, const v1::JobSpec& spec,
                const std::vector<const NodeDevice*>& devices) {
  check_spec(spec);
  std::optional<Selection> selection;
  try {
    selection.emplace(context.catalog, spec, devices);
  } catch (const Error& unknown_name) {
    // One suite serves nodes that have different workers.
    return {.notes = {fmt::format("left out: {}", unknown_name.what())}};
  }
  return Planner(context, spec, std::move(*selection)).plan(/*insist=*/false);
}

void check_tags(const google::protobuf::Map<std::string, std::string>& tags) {
  if (tags.size() > max_tags) {
    fail(ErrorKind::over_limit, "there are {} tags; the limit is {}", tags.size(), max_tags);
  }
  for (const auto& [key, value] : tags) {
    if (key.empty()) {
      fail(ErrorKind::invalid_input, "a tag needs a key, as in key=value");
    }
    if (key.size() + value.size() > max_tag_bytes) {
      fail(ErrorKind::over_limit, "the tag '{:.40}' is longer than the limit of {} bytes", key,
           max_tag_bytes);
    }
  }
}

std::uint32_t repetitions(const v1::JobSpec& spec) { return std::max(spec.repeat(), 1U); }

}  // namespace benchd::server
