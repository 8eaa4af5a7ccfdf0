#include <algorithm>

#include "server/analysis/predict/check.h"
#include "server/analysis/predict/predict.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"

namespace benchd::server {
namespace {

predict::Lab read_lab(const Service& service, const storage::Storage& storage) {
  v1::ListDevicesRequest devices;
  devices.add_nodes("all");
  v1::ListWorkloadsRequest workloads;
  workloads.add_nodes("all");
  const auto as_vector = [](const auto& list) { return std::vector(list.begin(), list.end()); };
  return {storage, as_vector(service.list_devices(devices).devices()),
          as_vector(service.list_workloads(workloads).workloads())};
}

// The lab's own figures come first, then the caller's, then those that are installed.
std::vector<v1::DeviceReference> gather_references(
    const predict::Lab& lab, const google::protobuf::RepeatedPtrField<v1::DeviceReference>& given,
    std::vector<std::string>& notes) {
  std::vector<v1::DeviceReference> all = lab.models();
  std::ranges::transform(given, std::back_inserter(all), predict::checked_reference);
  const std::filesystem::path prefix = libexec_directory().parent_path().parent_path();
  std::ranges::move(predict::read_references(prefix / "share/benchd/references", notes),
                    std::back_inserter(all));
  return all;
}

// An id that begins both a job's and a result's is taken for the job's.
std::vector<v1::Result> results_of_id(const storage::ResultStore& results, const std::string& id) {
  const auto unless_absent = [](const auto& find) -> std::optional<decltype(find())> {
    try {
      return find();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::not_found) {
        throw;
      }
      return std::nullopt;
    }
  };
  const auto job_id = unless_absent([&] { return results.resolve_job(id); });
  if (!job_id) {
    if (const auto result = unless_absent([&] { return results.get(id); })) {
      return {*result};
    }
    fail(ErrorKind::not_found, "no job or result has an id that starts with '{:.80}'", id);
  }
  v1::QueryResultsRequest query;
  query.mutable_filter()->set_job_id(*job_id);
  query.set_oldest_first(true);
  std::vector<v1::Result> found;
  do {
    const v1::QueryResultsResponse page = results.find(query, storage::literal_spelling);
    found.insert(found.end(), page.results().begin(), page.results().end());
    query.set_page_token(page.next_page_token());
  } while (!query.page_token().empty());
  if (found.empty()) {
    fail(ErrorKind::not_found, "job {:.8} has no results to predict from", *job_id);
  }
  return found;
}

}  // namespace

v1::PredictResponse Service::predict_times(const v1::PredictRequest& request) const {
  const std::vector<v1::Result> results = results_of_id(engine_.storage.results, request.id());
  const predict::Lab lab = read_lab(*this, engine_.storage);
  std::vector<std::string> notes;
  const predict::Knowledge knowledge(gather_references(lab, request.references(), notes));
  v1::PredictResponse response = predict::predict_results(request, results, lab, knowledge);
  response.mutable_notes()->Add(notes.begin(), notes.end());
  return response;
}

v1::CheckPredictionsResponse Service::check_predictions(
    const v1::CheckPredictionsRequest& request) const {
  std::vector<std::string> notes;
  const predict::Knowledge knowledge(
      gather_references(read_lab(*this, engine_.storage), request.references(), notes));
  v1::CheckPredictionsResponse response = predict::check_predictions(request, knowledge);
  response.mutable_notes()->Add(notes.begin(), notes.end());
  return response;
}

v1::DeviceReference Service::export_reference(const v1::ExportReferenceRequest& request) const {
  return read_lab(*this, engine_.storage).exported(request.model(), request.suite());
}

}  // namespace benchd::server
