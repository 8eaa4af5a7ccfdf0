#include "kernels/harness/protocol/worker.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>

#include "common/error.h"
#include "common/model/worker_protocol.h"
#include "common/text/words.h"
#include "kernels/harness/measure/circumstances.h"
#include "kernels/harness/measure/host.h"
#include "kernels/harness/protocol/planner.h"
#include "kernels/harness/protocol/verbs.h"

namespace benchd::harness {
namespace {

// Raise it with any change to the harness or to a back end's timer that can move a timing.
constexpr std::uint32_t harness_revision = 2;

Workload& find_workload(const Workloads& workloads, const std::string& name) {
  for (const auto& workload : workloads) {
    if (workload->describe().name() == name) {
      return *workload;
    }
  }
  fail(ErrorKind::unsupported, "this worker has no workload '{}'", name);
}

InputFiles map_inputs(const v1::WorkerRequest& request) {
  InputFiles inputs;
  for (const auto& [sha256, input] : request.inputs()) {
    inputs[sha256] = map_input_file(input.fd(), input.name());
  }
  return inputs;
}

// It opens no device, and so disturbs nobody who is using one.
void add_counters(v1::WorkerDevice& device) {
  // Those of the host's memory are the same from any of its CPUs.
  if (const auto counters = Circumstances::of(device, {.logical_cpus = {0}}).read_health()) {
    *device.mutable_counters() = *counters;
  }
}

void serve_describe(const Backend& backend, const Workloads& workloads, const EventSink& emit) {
  v1::WorkerEvent event;
  v1::WorkerDescription& description = *event.mutable_description();
  description.set_protocol_version(worker_protocol::version);
  description.set_backend(backend.name());
  description.set_harness_revision(harness_revision);
  std::vector<std::string> reasons = backend.avoid_broken_drivers();
  try {
    for (v1::WorkerDevice& device : backend.find_devices()) {
      if (const std::string why = backend.why_unusable(device); !why.empty()) {
        reasons.push_back(fmt::format("{} at {}: {}", device.model(), device.pci_address(), why));
        continue;
      }
      device.mutable_backend()->set_name(backend.name());
      add_counters(device);
      *description.add_devices() = std::move(device);
    }
  } catch (const std::exception& error) {
    reasons.emplace_back(error.what());
  }
  description.set_unavailable_reason(valid_utf8(fmt::format("{}", fmt::join(reasons, "; "))));
  for (const auto& workload : workloads) {
    *description.add_workloads() = describe_on(backend, *workload);
  }
  emit(event);
}

void serve_counters(const EventSink& emit) {
  v1::WorkerEvent event;
  *event.mutable_description()->mutable_devices() = read_request().devices();
  std::ranges::for_each(*event.mutable_description()->mutable_devices(), add_counters);
  emit(event);
}

void serve_plan(const Backend& backend, const Workloads& workloads, const EventSink& emit) {
  const v1::WorkerRequest request = read_request();
  try {
    plan_cases(backend, find_workload(workloads, request.workload()), request, map_inputs(request),
               emit);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_input) {
      throw;
    }
    v1::WorkerEvent event;
    event.set_rejected(error.what());
    emit(event);
  }
}

// What the daemon learned at its start may be out of date: a driver or this worker may be newer.
std::map<std::string, std::string> current_versions(const Backend& backend,
                                                    const v1::WorkerDevice& wanted) {
  std::map<std::string, std::string> versions;
  for (const v1::WorkerDevice& device : backend.find_devices()) {
    if (device.locator() == wanted.locator() &&
        device.backend().platform() == wanted.backend().platform()) {
      versions = {{"driver_version", device.backend().driver_version()},
                  {"runtime_version", device.backend().runtime_version()}};
    }
  }
  std::erase_if(versions, [](const auto& entry) { return entry.second.empty(); });
  return versions;
}

void add_provenance(const v1::Workload& workload, const v1::Case& ran, const InputFiles& inputs,
                    v1::Result& result) {
  result.set_harness_revision(harness_revision);
  result.set_problem_version(workload.problem_version());
  const auto variant = std::ranges::find(workload.variants(), ran.variant(), &v1::Variant::name);
  if (variant != workload.variants().end()) {
    result.set_variant_revision(variant->revision());
  }
  for (const auto& [name, value] : ran.params()) {
    if (const auto input = inputs.find(value); input != inputs.end()) {
      (*result.mutable_details())[name] = input->second.name;
    }
  }
}

void serve_run(const Backend& backend, const Workloads& workloads, const EventSink& emit) {
  const v1::WorkerRequest request = read_request();
  Workload& workload = find_workload(workloads, request.workload());
  const InputFiles inputs = map_inputs(request);
  backend.attend_to(request.device());
  const Host host = inspect_host();
  const v1::Workload description = workload.describe();
  Circumstances circumstances = Circumstances::of(request.device(), host);
  std::unique_ptr<Device> device;
  std::map<std::string, std::string> versions;

  for (int index = 0; index < request.cases_size(); ++index) {
    const v1::Case& requested = request.cases(index);
    const Parameters params(
        Parameters::Values(requested.params().begin(), requested.params().end()));
    if (request.wait_idle()) {
      circumstances.await_idle(params, device != nullptr, emit);
    }
    v1::WorkerEvent event;
    event.set_started(index);
    emit(event);

    circumstances.count_before(params);
    auto environment = host_environment(host);
    v1::Result result;
    std::optional<CaseRun> run;
    try {
      if (!device) {
        device = backend.open(request.device());
        versions = current_versions(backend, request.device());
        device->set_description(request.device());
      }
      environment.insert(versions.begin(), versions.end());
      run.emplace(
          Case{.variant = requested.variant(), .params = params}, *device, inputs, emit,
          Watch{.circumstances = &circumstances, .headline = description.metrics(0).name()});
      environment.merge(device->environment());
      workload.run(*run);
      result = run->finish();
    } catch (const std::exception& error) {
      result = run ? run->so_far() : v1::Result();
      record_failure(error, result);
    }
    circumstances.report(run ? run->watched_work_per_s() : std::nullopt, result);
    circumstances.count_after(index + 1 == request.cases_size(), result);
    // Under load, a GPU's clock is lower than its driver says.
    if (result.work().has_clock_hz() && result.has_telemetry()) {
      result.mutable_telemetry()->set_clock_hz(result.work().clock_hz());
    }
    result.set_regime(regime_of(params));
    add_provenance(description, requested, inputs, result);
    result.mutable_environment()->insert(environment.begin(), environment.end());
    *event.mutable_result() = result;
    emit(event);
    if (result.status() == v1::RESULT_STATUS_FAILED) {
      return;  // the driver may be poisoned; the daemon starts a fresh worker for the rest
    }
  }
}

}  // namespace

int run_worker(int argc, char** argv, const Backend& backend, const Workloads& workloads) {
  const auto bound = [&](decltype(&serve_run) serve) {
    return [&, serve](const EventSink& emit) { serve(backend, workloads, emit); };
  };
  return serve_verb(argc, argv,
                    {.describe = bound(serve_describe),
                     .plan = bound(serve_plan),
                     .run = bound(serve_run),
                     .counters = serve_counters});
}

}  // namespace benchd::harness
