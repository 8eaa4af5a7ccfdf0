#include "tests/kernels/worker_client.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "common/error.h"
#include "common/model/json.h"
#include "common/model/worker_protocol.h"
#include "common/os/file_descriptor.h"
#include "common/os/process.h"

namespace benchd::test {
namespace {

std::string path_of(const FileDescriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

// Children inherit it.
FileDescriptor memory_file(std::string_view content) {
  FileDescriptor file(memfd_create("benchd-test", 0));
  std::ofstream(path_of(file)) << content;
  return file;
}

std::vector<v1::WorkerEvent> call_worker(const std::string& executable, const std::string& verb,
                                         const v1::WorkerRequest& request) {
  const FileDescriptor input = memory_file(to_json_line(request));
  const FileDescriptor output = memory_file("");
  static_assert(worker_protocol::event_descriptor == 3);
  const pid_t pid =
      spawn({.words = {executable, verb},
             .descriptors = {input.get(), STDOUT_FILENO, STDERR_FILENO, output.get()}});
  int status = 0;
  if (pid < 0 || waitpid(pid, &status, 0) != pid || status != 0) {
    fail(ErrorKind::internal, "{} {} ended with status {:#x}", executable, verb, status);
  }

  std::vector<v1::WorkerEvent> events;
  std::ifstream lines(path_of(output));
  for (std::string line; std::getline(lines, line);) {
    parse_json(line, events.emplace_back());
  }
  return events;
}

// A request whose input files stay open for as long as it lives.
struct OpenRequest {
  v1::WorkerRequest message;
  // Occupies descriptor 3, if it is free, which the worker's events will take over.
  FileDescriptor placeholder = memory_file("");
  std::vector<FileDescriptor> inputs;
};

OpenRequest open_request(const std::string& workload, const v1::WorkerDevice& device,
                         const std::vector<std::string>& variants,
                         const std::vector<CaseRequest>& requests) {
  OpenRequest open;
  open.message.set_protocol_version(worker_protocol::version);
  open.message.set_workload(workload);
  *open.message.mutable_device() = device;
  for (const CaseRequest& request : requests) {
    v1::Case requested;
    requested.mutable_params()->insert(request.params.begin(), request.params.end());
    std::map<std::string, std::string_view> files(request.files.begin(), request.files.end());
    if (!request.input.empty()) {
      files["input"] = request.input;
    }
    for (const auto& [name, content] : files) {
      // A worker only needs it to be a distinct name in the form of a SHA-256.
      const std::string key = fmt::format("{:064x}", std::hash<std::string_view>{}(content));
      (*requested.mutable_params())[name] = key;
      v1::WorkerInput& input = (*open.message.mutable_inputs())[key];
      input.set_fd(open.inputs.emplace_back(memory_file(content)).get());
      input.set_name(name + ".txt");
    }
    for (const std::string& variant : variants) {
      requested.set_variant(variant);
      *open.message.add_cases() = requested;
    }
  }
  return open;
}

std::vector<std::pair<std::string, v1::WorkerDescription>> describe_workers() {
  std::vector<std::pair<std::string, v1::WorkerDescription>> workers;
  const char* named = std::getenv("BENCHD_TEST_WORKERS");
  const std::filesystem::path directory =
      named != nullptr ? named
                       : std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (entry.path().filename().string().starts_with("benchd-worker-")) {
      workers.emplace_back(entry.path(),
                           call_worker(entry.path(), "describe", {}).at(0).description());
    }
  }
  return workers;
}

}  // namespace

WorkerTarget::WorkerTarget(std::string executable, v1::WorkerDescription description,
                           int device_index)
    : executable_(std::move(executable)),
      description_(std::move(description)),
      device_index_(device_index) {}

const v1::WorkerDevice& WorkerTarget::device() const { return description_.devices(device_index_); }

WorkerTarget WorkerTarget::spoilt() const {
  const std::string name = "spoilt-" + std::filesystem::path(executable_).filename().string();
  return {std::filesystem::canonical("/proc/self/exe").replace_filename(name), description_,
          device_index_};
}

std::vector<std::string> WorkerTarget::workloads() const {
  std::vector<std::string> names;
  for (const v1::Workload& described : description_.workloads()) {
    if (!variants(described.name()).empty()) {
      names.push_back(described.name());
    }
  }
  return names;
}

std::vector<std::string> WorkerTarget::variants(const std::string& workload) const {
  std::vector<std::string> names;
  for (const v1::Workload& described : description_.workloads()) {
    for (const v1::Variant& variant : described.variants()) {
      if (described.name() == workload && variant.unavailable_reason().empty()) {
        names.push_back(variant.name());
      }
    }
  }
  return names;
}

std::vector<std::string> WorkerTarget::choices(const std::string& parameter) const {
  for (const v1::Workload& workload : description_.workloads()) {
    const auto found = std::ranges::find(workload.parameters(), parameter, &v1::Parameter::name);
    if (found != workload.parameters().end()) {
      return {found->choices().begin(), found->choices().end()};
    }
  }
  return {};
}

Plan WorkerTarget::plan(const std::string& workload, const std::vector<std::string>& variants,
                        const std::vector<CaseRequest>& requests) const {
  const OpenRequest request = open_request(workload, device(), variants, requests);
  Plan plan;
  for (const v1::WorkerEvent& event : call_worker(executable_, "plan", request.message)) {
    if (event.has_planned()) {
      plan.cases.push_back(event.planned());
    } else if (event.has_unsupported()) {
      plan.unsupported.push_back(event.unsupported());
    } else {
      plan.rejected = event.rejected();
    }
  }
  return plan;
}

std::vector<CaseOutcome> WorkerTarget::run(const std::string& workload,
                                           const std::vector<std::string>& variants,
                                           const std::vector<CaseRequest>& requests) const {
  std::vector<CaseOutcome> outcomes = attempt(workload, variants, requests);
  if (!outcomes.empty() && outcomes.back().result.status() == v1::RESULT_STATUS_FAILED) {
    fail(ErrorKind::internal, "a case failed: {}", to_json_line(outcomes.back().result));
  }
  return outcomes;
}

std::vector<CaseOutcome> WorkerTarget::attempt(const std::string& workload,
                                               const std::vector<std::string>& variants,
                                               const std::vector<CaseRequest>& requests) const {
  const Plan planned = plan(workload, variants, requests);
  if (!planned.rejected.empty()) {
    fail(ErrorKind::invalid_input, "{}", planned.rejected);
  }
  OpenRequest request = open_request(workload, device(), {}, requests);
  for (const v1::PlannedCase& one : planned.cases) {
    *request.message.add_cases() = one.resolved();
  }

  std::vector<CaseOutcome> outcomes;
  for (const v1::WorkerEvent& event : call_worker(executable_, "run", request.message)) {
    if (event.has_started()) {
      outcomes.emplace_back();
    } else if (event.has_artifact()) {
      outcomes.back().artifacts[event.artifact().name()] += event.artifact().data();
    } else if (event.has_result()) {
      const v1::Case& resolved = planned.cases.at(outcomes.size() - 1).resolved();
      v1::Result& result = outcomes.back().result = event.result();
      result.set_variant(resolved.variant());
      *result.mutable_params() = resolved.params();
    }
  }
  return outcomes;
}

std::string Place::name() const {
  return backend == "cpu" ? backend : backend + (kind == v1::DEVICE_KIND_CPU ? "_cpu" : "_gpu");
}

std::vector<WorkerTarget> find_targets(const Place& place) {
  static const auto workers = describe_workers();
  std::vector<WorkerTarget> targets;
  for (const auto& [executable, description] : workers) {
    const auto& devices = description.devices();
    const auto found = std::ranges::find(devices, place.kind, &v1::WorkerDevice::kind);
    if (description.backend() == place.backend && found != devices.end()) {
      targets.emplace_back(executable, description, static_cast<int>(found - devices.begin()));
    }
  }
  return targets;
}

WorkerTarget cpu_target(const std::string& workload, const std::string& variant) {
  for (const WorkerTarget& target : find_targets(native_cpu)) {
    if (std::ranges::count(target.variants(workload), variant) > 0) {
      return target;
    }
  }
  fail(ErrorKind::not_found, "no CPU worker has the variant {} of {}", variant, workload);
}

Plan plan_on_cpu(const std::string& workload, const CaseRequest& request,
                 const std::string& variant) {
  return cpu_target(workload, variant).plan(workload, {variant}, {request});
}

}  // namespace benchd::test
