#include "server/import/admission.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/error.h"
#include "common/model/json.h"
#include "common/model/worker_protocol.h"
#include "server/base/clock.h"
#include "server/node/queue/keys.h"
#include "storage/files/digest.h"

namespace benchd::server {
namespace {

constexpr std::size_t max_imported_bytes = std::size_t{2} << 20;
constexpr std::size_t max_imported_name_bytes = 256;
constexpr std::size_t max_imported_names = 256;
constexpr std::size_t derived_id_digits = 32;

std::string derived_id(const std::string& kind, const google::protobuf::Message& content) {
  const std::string bytes = fmt::format("imported {}\n{}", kind, reproducible_bytes(content));
  return storage::sha256(bytes).substr(0, derived_id_digits);
}

void check_hexadecimal(std::string_view field, const std::string& text, std::size_t digits) {
  if (text.size() != digits || text.find_first_not_of("0123456789abcdef") != std::string::npos) {
    fail(ErrorKind::invalid_input, "{} must be {} hexadecimal digits in lower case, not '{:.80}'",
         field, digits, text);
  }
}

void check_identity(const v1::Result& result) {
  constexpr std::size_t key_digits = 16;
  check_hexadecimal("id", result.id(), derived_id_digits);
  check_hexadecimal("node_id", result.node_id(), derived_id_digits);
  if (!result.job_id().empty()) {
    check_hexadecimal("job_id", result.job_id(), derived_id_digits);
  }
  // A case whose back end had vanished has failed without keys.
  if (result.status() != v1::RESULT_STATUS_FAILED || !result.problem_key().empty() ||
      !result.series_key().empty()) {
    check_hexadecimal("problem_key", result.problem_key(), key_digits);
    check_hexadecimal("series_key", result.series_key(), key_digits);
  }
  if (result.node().empty() || result.workload().empty() || result.device().id().empty()) {
    fail(ErrorKind::invalid_input, "a result needs a node, a workload and a device with an id");
  }
  if (std::ranges::any_of(result.device().id(), [](char letter) {
        return letter <= ' ' || letter > '~' || (letter >= 'A' && letter <= 'Z');
      })) {
    fail(ErrorKind::invalid_input, "device.id must be plain lower-case text, not '{:.80}'",
         result.device().id());
  }
}

void check_at_most(std::string_view field, std::size_t size, std::size_t limit,
                   std::string_view unit) {
  if (size > limit) {
    fail(ErrorKind::over_limit, "{} has {} {}; the limit is {}", field, size, unit, limit);
  }
}

void check_sizes(const v1::Result& result) {
  check_at_most("the result", result.ByteSizeLong(), max_imported_bytes, "bytes");
  for (const auto& [field, name] :
       {std::pair("node", &result.node()), std::pair("workload", &result.workload()),
        std::pair("backend", &result.backend()), std::pair("platform", &result.platform()),
        std::pair("variant", &result.variant()), std::pair("device.id", &result.device().id()),
        std::pair("device.name", &result.device().name()),
        std::pair("device.model", &result.device().model()), std::pair("suite", &result.suite()),
        std::pair("suite_entry", &result.suite_entry()),
        std::pair("request_id", &result.request_id()),
        std::pair("headline.metric", &result.headline().metric()),
        std::pair("headline.unit", &result.headline().unit())}) {
    check_at_most(field, name->size(), max_imported_name_bytes, "bytes");
  }
  for (const auto& [field, count] :
       {std::pair("params", result.params_size()), std::pair("tags", result.tags_size()),
        std::pair("metrics", result.metrics_size()), std::pair("outputs", result.outputs_size()),
        std::pair("flags", result.flags_size()),
        std::pair("input_names", result.input_names_size())}) {
    check_at_most(field, static_cast<std::size_t>(count), max_imported_names, "entries");
  }
  for (const auto& [field, count] : {std::pair("samples", result.samples().seconds_size()),
                                     std::pair("trace", result.trace().points_size()),
                                     std::pair("timeline", result.timeline().points_size())}) {
    check_at_most(field, static_cast<std::size_t>(count), worker_protocol::max_samples, "entries");
  }
}

// The path to a double that is infinite or not a number, at any depth. Empty if there is none.
std::string find_non_finite(const google::protobuf::Message& message) {
  using google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool repeated = field->is_repeated();
    const int count = repeated ? reflection.FieldSize(message, field) : 1;
    for (int i = 0; i < count && field->type() == FieldDescriptor::TYPE_DOUBLE; ++i) {
      if (!std::isfinite(repeated ? reflection.GetRepeatedDouble(message, field, i)
                                  : reflection.GetDouble(message, field))) {
        return {field->name().data(), field->name().size()};
      }
    }
    for (int i = 0; i < count && field->type() == FieldDescriptor::TYPE_MESSAGE; ++i) {
      const std::string inner =
          find_non_finite(repeated ? reflection.GetRepeatedMessage(message, field, i)
                                   : reflection.GetMessage(message, field));
      if (!inner.empty()) {
        return std::string(field->name()) + "." + inner;
      }
    }
  }
  return {};
}

void check_measurements(const v1::Result& result) {
  if (const std::string path = find_non_finite(result); !path.empty()) {
    fail(ErrorKind::invalid_input, "{} is not a finite number", path);
  }
  if ((result.has_timing() && (result.timing().median_s() <= 0 || result.timing().min_s() < 0)) ||
      std::ranges::any_of(result.samples().seconds(), [](double time) { return time < 0; })) {
    fail(ErrorKind::invalid_input, "the times in timing and samples must be above 0");
  }
  if (result.headline().value() < 0) {
    fail(ErrorKind::invalid_input, "headline.value is negative");
  }
  if (const v1::Headline& headline = result.headline(); result.has_headline()) {
    const auto metric = result.metrics().find(headline.metric());
    if (metric == result.metrics().end()) {
      fail(ErrorKind::invalid_input, "headline.metric is '{:.80}', which is not among its metrics",
           headline.metric());
    }
    if (metric->second != headline.value()) {
      fail(ErrorKind::invalid_input, "headline.value is {}, but its metric {:.80} is {}",
           headline.value(), headline.metric(), metric->second);
    }
  }
  using google::protobuf::util::TimeUtil;
  const google::protobuf::Timestamp& time = result.started_at();
  if (time.seconds() < 0 || time.seconds() > TimeUtil::kTimestampMaxSeconds || time.nanos() < 0 ||
      time.nanos() >= 1'000'000'000) {
    fail(ErrorKind::invalid_input, "started_at must lie between the years 1970 and 9999");
  }
}

void check_status(const v1::Result& result) {
  if (result.status() == v1::RESULT_STATUS_UNSPECIFIED ||
      !v1::ResultStatus_IsValid(result.status())) {
    fail(ErrorKind::invalid_input, "status is missing or unknown");
  }
  if (result.status() != v1::RESULT_STATUS_OK && (result.has_timing() || result.has_headline() ||
                                                  !result.metrics().empty() || result.has_work())) {
    fail(ErrorKind::invalid_input, "a result that is invalid or failed has no timing and no rates");
  }
  if (result.status() == v1::RESULT_STATUS_OK &&
      (!std::ranges::all_of(result.validation().checks(), &v1::Check::passed) ||
       result.validation().launches().wrong() > 0)) {
    fail(ErrorKind::invalid_input, "its status is OK, but it failed a check");
  }
}

// Without `work` it can neither feed a roofline nor be placed under one.
v1::Result foreign_content(const v1::Result& given) {
  v1::Result result;
  result.mutable_device()->set_name(given.device().name());
  result.mutable_device()->set_model(given.device().model());
  result.set_workload(given.workload());
  result.set_backend(given.backend());
  result.set_platform(given.platform());
  result.set_variant(given.variant());
  result.set_status(given.status());
  result.set_error(given.error());
  *result.mutable_params() = given.params();
  *result.mutable_environment() = given.environment();
  *result.mutable_details() = given.details();
  *result.mutable_metrics() = given.metrics();
  *result.mutable_outputs() = given.outputs();
  if (given.has_started_at()) {
    *result.mutable_started_at() = given.started_at();
  }
  if (given.has_timing()) {
    *result.mutable_timing() = given.timing();
  }
  if (given.has_samples()) {
    *result.mutable_samples() = given.samples();
  }
  if (given.has_headline()) {
    *result.mutable_headline() = given.headline();
  }
  result.DiscardUnknownFields();
  return result;
}

}  // namespace

v1::Result adopt_foreign_result(const v1::Result& given, const std::string& imported_by) {
  v1::Result result = foreign_content(given);
  // What the importer chooses comes after this, so that it cannot make a second copy.
  result.set_id(derived_id("result", result));
  *result.mutable_tags() = given.tags();
  result.set_submitted_by(imported_by);
  result.add_flags("imported");
  result.add_flags("unvalidated");
  if (!result.has_started_at()) {
    *result.mutable_started_at() = timestamp_now();
  }

  v1::Result origin;
  origin.set_node(given.node().empty() ? "imported" : given.node());
  result.set_node(origin.node());
  result.set_node_id(derived_id("node", origin));
  *origin.mutable_device() = result.device();
  result.mutable_device()->set_id(derived_id("device", origin));

  // No worker's workload has a line break in its name.
  result.set_workload("imported\n" + given.workload());
  set_keys(v1::Workload(), result);
  result.set_workload(given.workload());
  return result;
}

void check_imported_result(const v1::Result& result) {
  check_sizes(result);
  check_status(result);
  check_identity(result);
  check_measurements(result);
}

}  // namespace benchd::server
