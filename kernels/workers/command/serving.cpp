#include "kernels/workers/command/serving.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/error.h"
#include "common/model/exit_cause.h"
#include "common/model/parameters.h"
#include "common/model/worker_protocol.h"
#include "common/text/words.h"
#include "kernels/harness/protocol/declarations.h"
#include "kernels/harness/protocol/planner.h"
#include "kernels/harness/protocol/verbs.h"
#include "kernels/workers/command/arguments.h"
#include "kernels/workers/command/measurement.h"

namespace benchd::command {
namespace {

using harness::EventSink;
using harness::Parameters;

// Raise it with any change to this worker that can move a figure.
constexpr std::uint32_t command_harness_revision = 1;
constexpr const char* only_variant = "command";
// The daemon takes 1,000 events from `describe`.
constexpr std::size_t max_definitions = 400;
constexpr std::size_t max_complaints = 500;

void reject(const std::string& cause, const EventSink& emit) {
  v1::WorkerEvent event;
  event.set_rejected(valid_utf8(cause));
  emit(event);
}

v1::Workload declare_workload(const Definition& definition) {
  v1::Workload workload;
  workload.set_name(definition.file.stem());
  workload.set_description(definition.description);
  workload.set_problem_version(problem_version_of(definition));
  for (const OwnParameter& parameter : definition.parameters) {
    *workload.add_parameters() = parameter.declared;
  }
  if (definition.is_google_benchmark) {
    *workload.add_parameters() =
        harness::parameter({.name = "benchmark",
                            .description = "A benchmark's whole name; by default each in turn",
                            .type = v1::PARAMETER_TYPE_TEXT});
  }
  *workload.add_parameters() = harness::target_error_parameter();
  *workload.add_parameters() = harness::max_time_parameter(fmt::to_string(definition.max_time_s));
  harness::add_parameters(workload, harness::watching_parameters());
  // It is a parameter so that a smaller cpuset starts a new series.
  *workload.add_parameters() = harness::parameter(
      {.name = "cpus",
       .description = "On a CPU, how many the command has; follows from the daemon's affinity",
       .type = v1::PARAMETER_TYPE_INTEGER,
       .role = v1::PARAMETER_ROLE_EXECUTION,
       .minimum = 1});
  for (const OwnMetric& metric : definition.metrics) {
    *workload.add_metrics() = metric.declared;
  }
  return workload;
}

v1::WorkerEvent cpu_description() {
  v1::WorkerEvent event;
  v1::WorkerDescription& description = *event.mutable_description();
  description.set_protocol_version(worker_protocol::version);
  description.set_harness_revision(command_harness_revision);
  description.set_backend("cpu");
  description.add_devices()->set_locator(worker_protocol::shared_devices);
  return event;
}

// One that is faulty is listed too, so that whoever asks for it learns why.
v1::WorkerEvent describe_file(const std::string& name, const std::filesystem::path& file,
                              std::vector<std::string>& complaints) {
  v1::WorkerEvent event = cpu_description();
  v1::WorkerDescription& description = *event.mutable_description();
  v1::Workload& workload = *description.add_workloads();
  v1::Variant variant;
  variant.set_name(only_variant);
  variant.set_description(valid_utf8(file.native()));
  try {
    const Definition definition = load_definition(file);
    description.set_backend(definition.backend);
    description.mutable_devices(0)->set_kind(definition.device);
    workload = declare_workload(definition);
    variant.set_revision(find_program(definition).revision);
  } catch (const std::exception& error) {
    variant.set_unavailable_reason(valid_utf8(error.what()));
    complaints.emplace_back(error.what());
  }
  workload.set_name(name);
  workload.set_default_variant(only_variant);
  *workload.add_variants() = variant;
  return event;
}

void describe_definitions(const EventSink& emit) {
  emit(cpu_description());
  std::vector<std::string> complaints;
  std::size_t count = 0;
  for (const auto& [name, file] : find_definition_files(complaints)) {
    if (++count > max_definitions) {
      reject(fmt::format("{} and those after it are not read; the limit is {} workloads",
                         file.native(), max_definitions),
             emit);
      break;
    }
    emit(describe_file(name, file, complaints));
  }
  complaints.resize(std::min(complaints.size(), max_complaints));
  for (const std::string& complaint : complaints) {
    reject(complaint, emit);
  }
}

// The request's name is only ever looked up, never made into a path.
Task load_task(const v1::WorkerRequest& request, const harness::Host& host) {
  std::vector<std::string> ignored;
  const auto files = find_definition_files(ignored);
  const auto file = files.find(request.workload());
  if (file == files.end()) {
    fail(ErrorKind::invalid_input, "{} is no longer defined on this node", request.workload());
  }
  Task task{.request = request,
            .definition = load_definition(file->second),
            .cpus = host.logical_cpus.size()};
  task.program = find_program(task.definition);
  return task;
}

void check_own_values(const Task& task, const Parameters& params) {
  for (const OwnParameter& own : task.definition.parameters) {
    const std::string& name = own.declared.name();
    if (!params.has(name)) {
      fail(ErrorKind::invalid_input, "{} needs --{}: {}", task.request.workload(), name,
           describe_values(own.declared));
    }
    spell_argument(own, params.text(name));
  }
}

void resolve_cpus(const Task& task, Parameters& params) {
  if (task.request.device().kind() != v1::DEVICE_KIND_CPU) {
    params.erase("cpus");
    return;
  }
  if (params.has("cpus") && params.count("cpus") != task.cpus) {
    fail(ErrorKind::unsupported,
         "the command has {} CPUs here; for fewer, start benchd under taskset", task.cpus);
  }
  params.set("cpus", task.cpus);
}

// One for each benchmark that is wanted of a Google Benchmark program.
std::vector<Parameters> with_benchmarks(const Task& task, const Parameters& params) {
  const std::vector<std::string> listed = list_benchmarks(invocation_for(task, params));
  if (listed.empty()) {
    fail(ErrorKind::invalid_input, "{} lists no benchmark", task.program.path.native());
  }
  if (params.has("benchmark")) {
    if (const std::string& name = params.text("benchmark"); std::ranges::count(listed, name) == 0) {
      fail(ErrorKind::invalid_input, "unknown benchmark '{:.80}'; {:.1000}", name,
           suggest(name, listed));
    }
    return {params};
  }
  std::vector<Parameters> all;
  for (const std::string& name : listed) {
    all.emplace_back(params).set("benchmark", name);
  }
  return all;
}

void plan_command_cases(const Task& task, const harness::Host& /*host*/, const EventSink& emit) {
  const v1::Workload workload = declare_workload(task.definition);
  for (int index = 0; index < task.request.cases_size(); ++index) {
    const Parameters given = harness::canonical_parameters(workload, task.request.cases(index));
    try {
      for (Parameters& params : harness::sweep_defaults(workload, given)) {
        check_own_values(task, params);
        resolve_cpus(task, params);
        for (const Parameters& resolved : task.definition.is_google_benchmark
                                              ? with_benchmarks(task, params)
                                              : std::vector{params}) {
          emit(harness::planned_event(index, {only_variant, resolved},
                                      {.device_bytes = task.definition.memory_bytes}));
        }
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported) {
        throw;
      }
      emit(harness::unsupported_event(index, valid_utf8(error.what()), false));
    }
  }
}

// The definition may have been edited while the job waited.
Parameters parameters_if_still_valid(const Task& task, const v1::Case& planned) {
  try {
    Parameters params = harness::canonical_parameters(declare_workload(task.definition), planned);
    check_own_values(task, params);
    resolve_cpus(task, params);
    if (task.definition.backend != task.request.device().backend().name() ||
        task.definition.is_google_benchmark != params.has("benchmark")) {
      fail(ErrorKind::invalid_input, "it has another back end or format");
    }
    return params;
  } catch (const Error& error) {
    fail(ErrorKind::invalid_input, "{} has changed since the job was queued: {}",
         task.request.workload(), error.what());
  }
}

v1::Result run_command_case(const Task& task, const v1::Case& planned,
                            harness::Circumstances& circumstances, const EventSink& emit) {
  v1::Result result;
  try {
    const Parameters params = parameters_if_still_valid(task, planned);
    // The sensors would take a parameter named "threads" for pinned ones.
    Parameters watching = params;
    watching.erase("threads");
    circumstances.open_window(watching);
    result = measure_command(task, params, circumstances, emit);
  } catch (const std::exception& error) {
    harness::record_failure(error, result);
    result.set_failure_cause(cause_around_process(error));
  }
  result.set_regime(harness::regime_of(
      Parameters(Parameters::Values(planned.params().begin(), planned.params().end()))));
  // The window holds more than the work that the headline counts.
  circumstances.report(std::nullopt, result);
  result.set_harness_revision(command_harness_revision);
  result.set_problem_version(problem_version_of(task.definition));
  result.set_variant_revision(task.program.revision);
  for (const auto& [name, value] : planned.params()) {
    if (task.request.inputs().contains(value)) {
      (*result.mutable_details())[name] = task.request.inputs().at(value).name();
    }
  }
  return result;
}

void run_command_cases(const Task& task, const harness::Host& host, const EventSink& emit) {
  auto circumstances = harness::Circumstances::of(task.request.device(), host);
  for (int index = 0; index < task.request.cases_size(); ++index) {
    if (task.request.wait_idle()) {
      circumstances.await_idle({}, false, emit);
    }
    v1::WorkerEvent event;
    event.set_started(index);
    emit(event);
    const auto environment = harness::host_environment(host);
    v1::Result& result = *event.mutable_result();
    result = run_command_case(task, task.request.cases(index), circumstances, emit);
    result.mutable_environment()->insert(environment.begin(), environment.end());
    emit(event);
    if (result.status() == v1::RESULT_STATUS_FAILED) {
      return;  // so that the supervisor ends whatever the command left running
    }
  }
}

harness::Verbs::Serve with_task(decltype(&run_command_cases) serve_task) {
  return [serve_task](const EventSink& emit) {
    const v1::WorkerRequest request = harness::read_request();
    const harness::Host host = harness::inspect_host();
    try {
      serve_task(load_task(request, host), host, emit);
    } catch (const Error& error) {
      reject(error.what(), emit);
    }
  };
}

}  // namespace

int serve(int argc, char** argv) {
  return harness::serve_verb(argc, argv,
                             {.describe = describe_definitions,
                              .plan = with_task(plan_command_cases),
                              .run = with_task(run_command_cases)});
}

}  // namespace benchd::command
