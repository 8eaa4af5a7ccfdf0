#include "client/session/result_filter.h"

#include <google/protobuf/util/time_util.h>

#include "client/command_line/arguments.h"
#include "client/session/nodes.h"
#include "common/error.h"
#include "common/suites/suite_file.h"

namespace benchd::client {
namespace {

void read_conditions(const Arguments& arguments, const std::string& flag,
                     google::protobuf::Map<std::string, std::string>& conditions) {
  for (const auto& [name, value] : arguments.pairs(flag)) {
    if (!conditions.insert({name, value}).second) {
      fail(ErrorKind::invalid_input, "--{} {:.80} was given twice", flag, name);
    }
  }
}

}  // namespace

std::vector<Flag> result_filter_flags(const std::vector<Flag>& more) {
  std::vector<Flag> flags{
      {"job", "JOB", "Of this job"},
      {"workload", "NAME", "Of this workload"},
      {"node", "LIST", "From these nodes, by name, former name or id"},
      label_flag(),
      {"device", "DEVICE", "From cpu, gpu, gpu:N or an id"},
      {"backend", "NAME", "From this back end"},
      {"platform", "NAME", "From the OpenCL platform with this whole name"},
      {"variant", "NAME", "Of this variant"},
      {"status", "STATUS", "ok, invalid or failed"},
      {"regime", "REGIME", "burst, or sustained for soaks"},
      {"param", "NAME=VALUE", "With this parameter value, or input file; may be repeated"},
      {"tag", "KEY=VALUE", "With this tag; may be repeated"},
      {"env", "NAME=VALUE",
       "With this in its environment, such as driver_version=550; may be repeated"},
      {"suite", "NAME", "Run as part of this suite, by its name or its file"},
      {"request", "ID", "Of the submission with this whole request_id"},
      {"since", "WHEN", "Started then or later: 2h, 7d, 2026-03-01, 2026-03-01T14:30"},
      {"until", "WHEN", "Started before then"},
      {"problem-key", "KEY", "Of this problem, on any device"},
      {"series-key", "KEY", "Of this series"},
  };
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

v1::ResultFilter read_result_filter(const Arguments& arguments) {
  const auto text = [&](const std::string& flag) { return arguments.text(flag).value_or(""); };
  v1::ResultFilter filter;
  filter.set_job_id(text("job"));
  filter.set_workload(text("workload"));
  filter.set_node(text("node"));
  filter.set_device(text("device"));
  filter.set_backend(text("backend"));
  filter.set_platform(text("platform"));
  filter.set_variant(text("variant"));
  filter.set_problem_key(text("problem-key"));
  filter.set_series_key(text("series-key"));
  filter.set_suite(suite_name(text("suite")));
  filter.set_request_id(text("request"));
  if (arguments.has("status")) {
    filter.set_status(static_cast<v1::ResultStatus>(
        v1::RESULT_STATUS_OK + choose("status", text("status"), {"ok", "invalid", "failed"})));
  }
  if (arguments.has("regime")) {
    filter.set_regime(static_cast<v1::Regime>(
        v1::REGIME_BURST + choose("regime", text("regime"), {"burst", "sustained"})));
  }
  read_conditions(arguments, "param", *filter.mutable_params());
  read_conditions(arguments, "tag", *filter.mutable_tags());
  read_conditions(arguments, "env", *filter.mutable_environment());
  const auto now = google::protobuf::util::TimeUtil::GetCurrentTime();
  if (arguments.has("since")) {
    *filter.mutable_since() = parse_moment("since", text("since"), now);
  }
  if (arguments.has("until")) {
    *filter.mutable_until() = parse_moment("until", text("until"), now);
  }
  return filter;
}

void take_workload_operand(const std::string& operand, v1::ResultFilter& filter) {
  if (!filter.workload().empty()) {
    fail(ErrorKind::invalid_input, "the workload was given twice");
  }
  filter.set_workload(operand);
}

}  // namespace benchd::client
