#include "server/node/queue/results.h"

#include <fmt/ranges.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "common/doctor/doctor.h"
#include "common/model/worker_protocol.h"
#include "common/os/cgroup.h"
#include "common/verdicts/acceptance.h"
#include "common/version.h"
#include "server/base/config.h"
#include "server/base/text.h"
#include "server/node/planning/suite.h"
#include "server/node/queue/keys.h"
#include "storage/files/digest.h"

namespace benchd::server {
namespace {

using Numbers = google::protobuf::Map<std::string, double>;

constexpr std::size_t max_error_bytes = 4000;
constexpr std::size_t max_stage_bytes = 200;
constexpr int max_throttle_reasons = 16;
constexpr int max_wrong_values = 64;
constexpr std::size_t max_reason_bytes = 64;

void copy_finite(const Numbers& from, Numbers& to) {
  for (const auto& [name, value] : from) {
    if (std::isfinite(value)) {
      to[name] = value;
    }
  }
}

// A message's own doubles, whichever they are. One that is not finite becomes absent.
void clear_non_finite(google::protobuf::Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->type() == google::protobuf::FieldDescriptor::TYPE_DOUBLE && !field->is_repeated() &&
        !std::isfinite(reflection.GetDouble(message, field))) {
      reflection.ClearField(&message, field);
    }
  }
}

bool is_time(double seconds) { return std::isfinite(seconds) && seconds > 0; }

void accept_validation(const v1::Result& reported, v1::Result& result) {
  for (v1::Check check : reported.validation().checks()) {
    check.set_passed(check.passed() && std::isfinite(check.error()));
    clear_non_finite(check);
    if (!check.passed() && result.status() == v1::RESULT_STATUS_OK) {
      result.set_status(v1::RESULT_STATUS_INVALID);
      result.set_error(excerpt("it failed the check " + check.name(), max_error_bytes));
    }
    *result.mutable_validation()->add_checks() = std::move(check);
  }
  const v1::Validation& found = reported.validation();
  if (found.has_launches()) {
    v1::LaunchChecks& launches = *result.mutable_validation()->mutable_launches();
    launches = found.launches();
    clear_non_finite(launches);
  }
  for (int i = 0; i < std::min(found.wrong_values_size(), max_wrong_values); ++i) {
    *result.mutable_validation()->add_wrong_values() = found.wrong_values(i);
  }
  if (found.has_wrong_value_count()) {
    result.mutable_validation()->set_wrong_value_count(found.wrong_value_count());
  }
  if (found.launches().wrong() > 0 && result.status() == v1::RESULT_STATUS_OK) {
    result.set_status(v1::RESULT_STATUS_INVALID);
    result.set_error(fmt::format("{} of its launches were wrong", found.launches().wrong()));
  }
}

void accept_measurements(const v1::Result& reported, v1::Result& result) {
  copy_finite(reported.metrics(), *result.mutable_metrics());
  if (const std::string& metric = reported.headline().metric();
      reported.has_headline() && result.metrics().contains(metric)) {
    *result.mutable_headline() = reported.headline();
    result.mutable_headline()->set_value(result.metrics().at(metric));
  }
  if (is_time(reported.timing().median_s())) {
    *result.mutable_timing() = reported.timing();
    clear_non_finite(*result.mutable_timing());
  }
  if (reported.has_work()) {
    *result.mutable_work() = reported.work();
    clear_non_finite(*result.mutable_work());
  }
  if (reported.has_samples()) {
    *result.mutable_samples() = accept_samples(reported.samples());
  }
}

// Whatever the status: errors and heat may be why a case went wrong.
void accept_telemetry(const v1::Result& reported, v1::Result& result) {
  if (is_time(reported.telemetry().window_s()) || reported.telemetry().has_counters_after()) {
    v1::Telemetry& telemetry = *result.mutable_telemetry();
    telemetry = reported.telemetry();
    clear_non_finite(telemetry);
    if (telemetry.has_counters_after()) {
      clear_non_finite(*telemetry.mutable_counters_before());
      clear_non_finite(*telemetry.mutable_counters_after());
    }
    telemetry.clear_throttle_reasons();
    for (const std::string& reason : reported.telemetry().throttle_reasons()) {
      if (telemetry.throttle_reasons_size() < max_throttle_reasons) {
        telemetry.add_throttle_reasons(excerpt(reason, max_reason_bytes));
      }
    }
    if (result.status() != v1::RESULT_STATUS_OK) {
      telemetry.clear_work_per_j();
    }
  }
  const int points = std::min(reported.timeline().points_size(), worker_protocol::max_samples);
  for (int i = 0; i < points; ++i) {
    v1::TimelinePoint& point = *result.mutable_timeline()->add_points();
    point = accept_timeline_point(reported.timeline().points(i));
    if (result.status() != v1::RESULT_STATUS_OK) {
      point.clear_rate();
    }
  }
}

// By the harness's rule, so that a result which no worker finished is in the series of the others.
void add_cpu_quota(v1::Result& result) {
  const char* root = std::getenv("BENCHD_HOST_ROOT");
  const std::optional<CpuQuota> quota = cpu_quota(root == nullptr ? "" : root);
  std::array<cpu_set_t, 16> allowed{};
  if (quota && ::sched_getaffinity(0, sizeof allowed, allowed.data()) == 0 &&
      quota->cpus < CPU_COUNT_S(sizeof allowed, allowed.data())) {
    result.mutable_environment()->insert({"cpu_quota", fmt::format("{:g}", quota->cpus)});
  }
}

void add_circumstances(const Route* route, v1::Result& result) {
  add_cpu_quota(result);
  utsname system{};
  ::uname(&system);
  const v1::DeviceBackend& backend =
      route ? route->access.view->backend() : v1::DeviceBackend::default_instance();
  auto& environment = *result.mutable_environment();
  environment["host"] = host_name();
  environment["kernel"] = valid_utf8(system.release);
  environment["benchd_version"] = std::string(version());
  if (route != nullptr && !route->access.view->pci_address().empty()) {
    environment["pci_address"] = route->access.view->pci_address();
  }
  // The worker's own word is newer than the probe's.
  for (const auto& [name, probed] : {std::pair("driver_version", backend.driver_version()),
                                     std::pair("runtime_version", backend.runtime_version())}) {
    if (!probed.empty()) {
      environment.insert({name, probed});
    }
  }
}

void add_headline(const v1::Workload& workload, v1::Result& result) {
  const auto first = std::ranges::find_if(workload.metrics(), [&](const v1::Metric& declared) {
    return result.metrics().contains(declared.name());
  });
  if (result.has_headline() || first == workload.metrics().end()) {
    return;
  }
  const v1::Metric& metric = *first;
  v1::Headline& headline = *result.mutable_headline();
  headline.set_metric(metric.name());
  headline.set_unit(metric.unit());
  headline.set_direction(metric.direction());
  headline.set_value(result.metrics().at(metric.name()));
}

}  // namespace

v1::Result accept_result(const v1::Result& reported) {
  v1::Result result;
  const bool ran =
      reported.status() == v1::RESULT_STATUS_OK || reported.status() == v1::RESULT_STATUS_INVALID;
  result.set_status(ran ? reported.status() : v1::RESULT_STATUS_FAILED);
  if (result.status() != v1::RESULT_STATUS_OK) {
    result.set_error(reported.error().empty() ? "the worker gave no reason"
                                              : excerpt(reported.error(), max_error_bytes));
  }
  if (result.status() == v1::RESULT_STATUS_FAILED) {
    result.set_failure_cause(reported.failure_cause() == v1::FAILURE_CAUSE_UNSPECIFIED
                                 ? v1::FAILURE_CAUSE_DEVICE
                                 : reported.failure_cause());
  }
  result.set_regime(reported.regime());
  accept_validation(reported, result);
  if (result.status() == v1::RESULT_STATUS_OK) {
    accept_measurements(reported, result);
  }
  accept_telemetry(reported, result);
  result.set_problem_version(reported.problem_version());
  result.set_variant_revision(reported.variant_revision());
  result.set_harness_revision(reported.harness_revision());
  *result.mutable_flags() = reported.flags();
  if (result.status() == v1::RESULT_STATUS_OK && result.validation().checks().empty() &&
      std::ranges::count(result.flags(), "unvalidated") == 0) {
    result.add_flags("unvalidated");
  }
  *result.mutable_environment() = reported.environment();
  *result.mutable_details() = reported.details();
  copy_finite(reported.outputs(), *result.mutable_outputs());
  if (reported.has_phases()) {
    *result.mutable_phases() = reported.phases();
    clear_non_finite(*result.mutable_phases());
  }
  const int points = std::min(reported.trace().points_size(), worker_protocol::max_trace_points);
  for (int i = 0; i < points; ++i) {
    *result.mutable_trace()->add_points() = accept_trace_point(reported.trace().points(i));
  }
  return result;
}

v1::Result failed_result(const std::string& cause) {
  v1::Result result;
  result.set_status(v1::RESULT_STATUS_FAILED);
  result.set_error(excerpt(cause, max_error_bytes));
  return result;
}

v1::Progress accept_progress(const v1::Progress& reported) {
  v1::Progress progress;
  progress.set_stage(excerpt(reported.stage(), max_stage_bytes));
  progress.set_fraction(
      std::isnan(reported.fraction()) ? 0 : std::clamp(reported.fraction(), 0.0, 1.0));
  return progress;
}

v1::Samples accept_samples(const v1::Samples& reported) {
  v1::Samples samples;
  for (const double seconds : reported.seconds()) {
    if (std::isfinite(seconds) && samples.seconds_size() < worker_protocol::max_samples) {
      samples.add_seconds(seconds);
    }
  }
  return samples;
}

v1::TracePoint accept_trace_point(const v1::TracePoint& reported) {
  v1::TracePoint point;
  point.set_step(reported.step());
  copy_finite(reported.values(), *point.mutable_values());
  return point;
}

v1::TimelinePoint accept_timeline_point(const v1::TimelinePoint& reported) {
  v1::TimelinePoint point = reported;
  clear_non_finite(point);
  return point;
}

void identify_result(const v1::Job& job, const std::string& backend, const v1::Case& resolved,
                     const Route* route, v1::Result& result) {
  result.set_id(storage::random_id());
  result.set_job_id(job.id());
  result.set_node(job.node());
  result.set_node_id(job.node_id());
  *result.mutable_device() = job.device();
  result.set_workload(job.workload());
  result.set_backend(backend);
  result.set_variant(resolved.variant());
  *result.mutable_params() = resolved.params();
  for (const auto& [name, value] : resolved.params()) {
    if (const auto& names = job.spec().input_names(); names.contains(value)) {
      (*result.mutable_input_names())[value] = names.at(value);
    }
  }
  result.set_submitted_by(job.submitted_by());
  *result.mutable_tags() = job.spec().tags();
  result.set_request_id(job.request_id());
  result.set_unofficial(job.unofficial());
  if (result.regime() == v1::REGIME_UNSPECIFIED) {
    result.set_regime(resolved.params().contains("duration") ? v1::REGIME_SUSTAINED
                                                             : v1::REGIME_BURST);
  }
  place_in_suite(job, result);
  add_circumstances(route, result);
  if (is_acceptance_suite(result.suite())) {
    (*result.mutable_details())["gpus_on_bus"] =
        fmt::to_string(fmt::join(doctor::gpus_on_bus(doctor::this_host()), ","));
  }
  if (route != nullptr) {
    add_headline(*route->workload, result);
    result.set_platform(route->access.view->backend().platform());
    // A worker that gives its revisions may have been upgraded since it was probed.
    if (result.harness_revision() == 0) {
      result.set_problem_version(route->workload->problem_version());
      result.set_variant_revision(route->variant->revision());
      result.set_harness_revision(route->access.worker->description.harness_revision());
    }
    set_keys(*route->workload, result, route->device_uuid);
  }
}

void flag_impossible_rates(const v1::DeviceSpec& spec, v1::Result& result) {
  if (!result.has_timing()) {
    return;
  }
  // Allows for a clock that is reported rounded.
  constexpr double peak_margin = 1.02;
  const auto exceeds = [&](double amount, double peak_per_s) {
    return peak_per_s > 0 && amount > peak_margin * peak_per_s * result.timing().median_s();
  };
  const auto parameter = [&](const char* name) {
    return result.params().contains(name) ? result.params().at(name) : "";
  };
  const v1::Work& work = result.work();
  const auto& peaks = work.unit() == v1::COMPUTE_UNIT_MATRIX ? spec.peak_matrix_flops_per_s()
                                                             : spec.peak_flops_per_s();
  const auto peak = peaks.find(parameter("precision"));
  if ((work.unit() != v1::COMPUTE_UNIT_UNSPECIFIED && peak != peaks.end() &&
       exceeds(work.operations(), peak->second)) ||
      (parameter("cache") == "cold" && exceeds(work.bytes(), spec.peak_bytes_per_s()))) {
    result.add_flags("above_peak");
  }
}

v1::Result absence_result(const v1::Job& job, const std::string& reason) {
  v1::Result result = failed_result(reason);
  result.set_failure_cause(v1::FAILURE_CAUSE_NO_DEVICE);
  identify_result(job, "", {}, nullptr, result);
  // No worker has resolved its problem, so the entry stands for that.
  const auto key_of = [](const std::string& text) { return storage::sha256(text).substr(0, 16); };
  result.set_problem_key(key_of(
      fmt::format("absent\n{}\n{}\n{}", job.workload(), result.suite(), result.suite_entry())));
  result.set_series_key(key_of(result.problem_key() + job.device().id()));
  return result;
}

}  // namespace benchd::server
