#include "kernels/harness/protocol/planner.h"

#include <algorithm>

#include "common/error.h"
#include "common/model/parameters.h"
#include "kernels/harness/protocol/declarations.h"

namespace benchd::harness {
namespace {

ParameterValues swept_values(const v1::Workload& description, const v1::WorkerRequest& request) {
  ParameterValues swept;
  for (const v1::Case& requested : request.cases()) {
    const Parameters given = canonical_parameters(description, requested);
    swept.insert(given.values().begin(), given.values().end());
  }
  return swept;
}

void require_variant(const v1::Workload& description, const std::string& name) {
  const auto variant = std::ranges::find(description.variants(), name, &v1::Variant::name);
  if (variant == description.variants().end()) {
    fail(ErrorKind::unsupported, "this worker has no variant '{}'", name);
  }
  if (!variant->unavailable_reason().empty()) {
    fail(ErrorKind::unsupported, "{}", variant->unavailable_reason());
  }
}

void require_precision(const v1::WorkerDevice& device, const Parameters& params) {
  if (!params.has("precision")) {
    return;
  }
  const auto& offered = device.backend().precisions();
  if (std::ranges::find(offered, params.text("precision")) == offered.end()) {
    fail(ErrorKind::unsupported, "{} has no {} through {}", device.model(),
         params.text("precision"), device.backend().name());
  }
}

}  // namespace

// Every workload takes them. They have no defaults, so that a result lists them only if given.
std::vector<v1::Parameter> watching_parameters() {
  return {parameter({.name = "energy",
                     .description = "Keep the device at work for long enough to measure its energy",
                     .type = v1::PARAMETER_TYPE_BOOLEAN,
                     .role = v1::PARAMETER_ROLE_MEASUREMENT}),
          parameter({.name = "duration",
                     .description = "Soak: run each case for this long, checking every launch",
                     .type = v1::PARAMETER_TYPE_DURATION,
                     .role = v1::PARAMETER_ROLE_MEASUREMENT,
                     .minimum = 1,
                     .maximum = 30 * 86400}),
          parameter(
              {.name = "sensors",
               .description = "Whether the device is watched while the case runs; it is by default",
               .type = v1::PARAMETER_TYPE_CHOICE,
               .role = v1::PARAMETER_ROLE_MEASUREMENT,
               .choices = {"on", "off"}})};
}

Parameters canonical_parameters(const v1::Workload& description, const v1::Case& requested) {
  Parameters given;
  for (const auto& [name, value] : requested.params()) {
    const auto declared = std::ranges::find(description.parameters(), name, &v1::Parameter::name);
    if (declared == description.parameters().end()) {
      fail(ErrorKind::invalid_input, "{} has no parameter '{}'", description.name(), name);
    }
    given.set(name, canonical_value(*declared, value));
  }
  return given;
}

// Parameters declared earlier vary more slowly.
std::vector<Parameters> sweep_defaults(const v1::Workload& description, const Parameters& given) {
  std::vector<Parameters> sweep{given};
  for (const v1::Parameter& declared : description.parameters()) {
    if (given.has(declared.name()) || declared.default_values().empty()) {
      continue;
    }
    std::vector<Parameters> wider;
    for (const Parameters& partial : sweep) {
      for (const std::string& value : declared.default_values()) {
        wider.push_back(partial);
        wider.back().set(declared.name(), canonical_value(declared, value));
      }
    }
    sweep = std::move(wider);
  }
  return sweep;
}

v1::WorkerEvent planned_event(int request_index, const Case& planned, MemoryNeed memory) {
  v1::WorkerEvent event;
  v1::PlannedCase& message = *event.mutable_planned();
  message.set_request_index(request_index);
  message.mutable_resolved()->set_variant(planned.variant);
  message.mutable_resolved()->mutable_params()->insert(planned.params.values().begin(),
                                                       planned.params.values().end());
  message.set_host_bytes(memory.host_bytes);
  message.set_device_bytes(memory.device_bytes +
                           (planned.params.has("duration") ? memory.soak_bytes : 0));
  return event;
}

v1::WorkerEvent unsupported_event(int request_index, const std::string& reason, bool from_default) {
  v1::WorkerEvent event;
  event.mutable_unsupported()->set_request_index(request_index);
  event.mutable_unsupported()->set_reason(reason);
  event.mutable_unsupported()->set_from_default(from_default);
  return event;
}

v1::Workload describe_on(const Backend& backend, const Workload& workload) {
  v1::Workload description = workload.describe();
  add_parameters(description, watching_parameters());
  add_parameters(description, backend.parameters());
  for (v1::Variant& variant : *description.mutable_variants()) {
    variant.set_backend(backend.name());
  }
  return description;
}

void plan_cases(const Backend& backend, Workload& workload, const v1::WorkerRequest& request,
                const InputFiles& inputs, const EventSink& emit) {
  const v1::Workload description = describe_on(backend, workload);
  const ParameterValues swept = swept_values(description, request);
  for (int index = 0; index < request.cases_size(); ++index) {
    const v1::Case& requested = request.cases(index);
    const Parameters given = canonical_parameters(description, requested);
    std::vector<Case> accepted;
    std::vector<std::string> refusals;
    for (Parameters& params : sweep_defaults(description, given)) {
      Case planned{.variant = requested.variant(), .params = std::move(params)};
      try {
        require_variant(description, planned.variant);
        if (!workload.checks_precision()) {
          require_precision(request.device(), planned.params);
        }
        backend.resolve(request.device(), planned.params);
        const MemoryNeed memory = workload.plan(
            planned,
            {.device = request.device(), .inputs = inputs, .given = given, .swept = swept});
        // A workload may overrule a swept default, which leaves copies of one case.
        if (std::ranges::find(accepted, planned) == accepted.end()) {
          emit(planned_event(index, planned, memory));
          accepted.push_back(std::move(planned));
        }
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::unsupported) {
          throw;
        }
        if (std::ranges::find(refusals, error.what()) == refusals.end()) {
          refusals.emplace_back(error.what());
        }
      }
    }
    for (const std::string& reason : refusals) {
      emit(unsupported_event(index, reason, !accepted.empty()));
    }
  }
}

}  // namespace benchd::harness
