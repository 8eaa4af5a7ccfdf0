#include "server/analysis/acceptance/examination.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "common/text/words.h"

namespace benchd::server {
namespace {

std::string command_for(const v1::Result& result, const std::string& more_flags) {
  std::string command =
      fmt::format("benchctl run {} --device {} --backend {}", shell_word(result.workload()),
                  shell_word(result.device().name()), shell_word(result.backend()));
  for (const auto& [flag, value] :
       {std::pair("platform", result.platform()), std::pair("variant", result.variant())}) {
    command += value.empty() ? "" : fmt::format(" --{}={}", flag, shell_word(value));
  }
  for (const auto& [name, value] :
       std::map<std::string, std::string>(result.params().begin(), result.params().end())) {
    // A file is listed by its name among the details.
    const std::string file = value.size() == 64 ? value_in(result.details(), name) : "";
    if (more_flags.find("--" + name + "=") == std::string::npos) {
      command +=
          fmt::format(" {}={}", shell_word("--" + name), shell_word(file.empty() ? value : file));
    }
  }
  return more_flags.empty() ? command : command + " " + more_flags;
}

}  // namespace

Examination::Examination(v1::NodeAcceptance& acceptance, const std::string& name,
                         const v1::Device* device)
    : check_(*acceptance.add_checks()) {
  check_.set_name(name);
  check_.set_outcome(v1::OUTCOME_NOT_TESTED);
  if (device != nullptr) {
    check_.mutable_device()->set_id(device->id());
    check_.mutable_device()->set_name(device->name());
    check_.mutable_device()->set_model(device->model());
  }
}

void Examination::rest_on(const v1::Result& result, const std::string& more_flags) {
  check_.set_result_id(result.id());
  if (!result.backend().empty()) {
    check_.set_command(command_for(result, more_flags));
  }
}

void Examination::hold_to(double value, double limit, const std::string& unit,
                          const std::string& source) {
  check_.set_value(value);
  check_.set_limit(limit);
  check_.set_unit(unit);
  check_.set_limit_source(source);
}

void Examination::pass(const std::string& finding) {
  check_.set_outcome(v1::OUTCOME_PASSED);
  check_.set_finding(finding);
}

void Examination::fail(const std::string& finding, const std::string& remedy) {
  check_.set_outcome(v1::OUTCOME_FAILED);
  check_.set_finding(finding);
  check_.set_remedy(remedy);
}

void Examination::leave_untested(const std::string& reason) { check_.set_finding(reason); }

bool Examination::has_valid(const v1::Result* result) {
  if (result == nullptr) {
    leave_untested(
        "it has not run: its job waits or was cancelled, or no back end can run it here");
    return false;
  }
  if (check_.result_id().empty()) {
    rest_on(*result);
  }
  if (result->status() == v1::RESULT_STATUS_INVALID) {
    fail(result->error(),
         "the device gives wrong results: undo any overclocking and check its cooling and power; "
         "if it recurs, replace it");
  } else if (result->failure_cause() == v1::FAILURE_CAUSE_DEVICE) {
    fail(result->error(),
         "the device or its driver failed under load: see the kernel's log, then check its power "
         "cables and supply");
  } else if (result->failure_cause() == v1::FAILURE_CAUSE_NO_DEVICE) {
    fail(result->error(), "see 'benchctl doctor'");
  } else if (result->status() != v1::RESULT_STATUS_OK) {
    leave_untested(result->error());
  }
  return result->status() == v1::RESULT_STATUS_OK;
}

const v1::Result* Candidate::result_of(const std::string& entry) const {
  const auto found = std::ranges::find_if(results, [&](const v1::Result* result) {
    return result->suite_entry() == entry ||
           result->suite_entry() == (is_gpu() ? "gpu-" : "cpu-") + entry;
  });
  return found == results.end() ? nullptr : *found;
}

const v1::HealthCounters& Candidate::counters_before() const {
  for (const v1::Result* result : results) {
    if (result->telemetry().has_counters_before()) {
      return result->telemetry().counters_before();
    }
  }
  return v1::HealthCounters::default_instance();
}

const v1::HealthCounters& Candidate::counters_after() const {
  for (const v1::Result* result : std::views::reverse(results)) {
    if (result->telemetry().has_counters_after()) {
      return result->telemetry().counters_after();
    }
  }
  return v1::HealthCounters::default_instance();
}

bool has_flag(const v1::Result& result, const std::string& flag) {
  return std::ranges::count(result.flags(), flag) > 0;
}

}  // namespace benchd::server
