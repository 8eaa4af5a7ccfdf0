#include "server/api/http/filter_checks.h"

#include <algorithm>

#include "common/error.h"
#include "server/node/planning/sweep.h"
#include "storage/admin/storage.h"

namespace benchd::server::http {
namespace {

bool consists_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

bool can_name_device(const Call& call, const std::string& device) {
  if (device.empty() || device == "all" || device == "cpu" || device == "gpu" ||
      (device.starts_with("gpu:") && consists_of(device.substr(4), "0123456789")) ||
      consists_of(device, "0123456789abcdefABCDEF-")) {
    return true;
  }
  // A driver or an imported result may bring an id of another form.
  v1::ListDevicesRequest everywhere;
  everywhere.add_nodes("all");
  const v1::ListDevicesResponse known = call.service.list_devices(everywhere);
  if (std::ranges::any_of(known.devices(), [&](const v1::Device& candidate) {
        return candidate.id().starts_with(device);
      })) {
    return true;
  }
  v1::QueryResultsRequest request;
  request.mutable_filter()->set_device(device);
  request.set_page_size(1);
  return !call.storage.results.find(request, storage::literal_spelling).results().empty();
}

// Here and below, an empty workload stands for all.
template <typename Items>
bool is_declared(const Call& call, const std::string& workload,
                 const Items& (v1::Workload::*items)() const, const std::string& name) {
  v1::ListWorkloadsRequest everywhere;
  everywhere.add_nodes("all");
  const v1::ListWorkloadsResponse known = call.service.list_workloads(everywhere);
  return std::ranges::any_of(known.workloads(), [&](const v1::Workload& candidate) {
    return (workload.empty() || candidate.name() == workload) &&
           std::ranges::any_of((candidate.*items)(),
                               [&](const auto& item) { return item.name() == name; });
  });
}

// Metrics have no index, so the newest valid result of each series speaks for it.
bool has_stored_metric(const Call& call, const std::string& workload, const std::string& name) {
  storage::HistoryQuery newest{.most_runs = 1};
  newest.filter.set_workload(workload);
  newest.filter.set_status(v1::RESULT_STATUS_OK);
  return std::ranges::any_of(
      call.storage.series.histories(newest), [&](const storage::History& history) {
        return history.series.metric == name ||
               call.storage.results.at(history.runs.back().seq).metrics().contains(name);
      });
}

std::string nothing_has(const std::string& workload) {
  return workload.empty() ? "no workload has that"
                          : fmt::format("the workload '{:.80}' has no such", workload);
}

void check_filter(const Call& call, const v1::ResultFilter& filter, std::string_view prefix = "",
                  const std::string& shared_workload = "") {
  if (!can_name_device(call, filter.device())) {
    fail(ErrorKind::invalid_input,
         "{}device cannot be '{:.80}'; it takes cpu, gpu, gpu:N, or an id or its prefix", prefix,
         filter.device());
  }
  const std::string& workload = filter.workload().empty() ? shared_workload : filter.workload();
  using Declared = google::protobuf::RepeatedPtrField<v1::Parameter>;
  for (const auto& [given, value] : filter.params()) {
    const std::string name = parameter_name(given);
    if (!call.storage.results.has_parameter(workload, name) &&
        !is_declared<Declared>(call, workload, &v1::Workload::parameters, name)) {
      fail(ErrorKind::invalid_input, "unknown filter '{}param.{:.80}'; {} parameter", prefix, given,
           nothing_has(workload));
    }
  }
}

}  // namespace

void check_series_query(const Call& call) {
  const auto& input = call.input_as<v1::QuerySeriesRequest>();
  check_filter(call, input.filter());
  const std::string& workload = input.filter().workload();
  using Declared = google::protobuf::RepeatedPtrField<v1::Metric>;
  if (!input.metric().empty() &&
      !is_declared<Declared>(call, workload, &v1::Workload::metrics, input.metric()) &&
      !has_stored_metric(call, workload, input.metric())) {
    fail(ErrorKind::invalid_input, "metric cannot be '{:.80}'; {} metric", input.metric(),
         nothing_has(workload));
  }
}

void check_compare_query(const Call& call) {
  const auto& input = call.input_as<v1::CompareRequest>();
  check_filter(call, input.filter());
  check_filter(call, input.before(), "before.", input.filter().workload());
  check_filter(call, input.after(), "after.", input.filter().workload());
}

void check_only_filter(const Call& call) {
  const google::protobuf::FieldDescriptor* field =
      call.input.GetDescriptor()->FindFieldByName("filter");
  v1::ResultFilter filter;
  filter.CopyFrom(call.input.GetReflection()->GetMessage(call.input, field));
  check_filter(call, filter);
}

}  // namespace benchd::server::http
