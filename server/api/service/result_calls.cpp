#include "common/os/file_descriptor.h"
#include "common/text/words.h"
#include "common/wording/result_words.h"
#include "server/analysis/roofline/roofline.h"
#include "server/api/service/engine.h"
#include "server/api/service/result_filter.h"
#include "server/api/service/service.h"
#include "server/fleet/node_link.h"
#include "server/fleet/streams.h"

namespace benchd::server {
namespace {

const v1::Artifact& named_artifact(const v1::Result& result, const std::string& name) {
  std::vector<std::string> known;
  for (const v1::Artifact& artifact : result.artifacts()) {
    if (artifact.name() == name) {
      return artifact;
    }
    known.push_back(artifact.name());
  }
  fail(ErrorKind::not_found, "result {:.8} has no artifact '{:.80}'; {}", result.id(), name,
       suggest(name, known));
}

}  // namespace

v1::GetResultResponse Service::get_result(const v1::GetResultRequest& request) const {
  v1::GetResultResponse response;
  v1::Result& result = *response.mutable_result();
  result = engine_.storage.results.get(request.result_id());
  Placer(engine_.storage.rooflines).place(result);
  if (request.with_words()) {
    v1::ListWorkloadsRequest everywhere;
    everywhere.add_nodes("all");
    const v1::ListWorkloadsResponse known = list_workloads(everywhere);
    const auto found = std::ranges::find(known.workloads(), result.workload(), &v1::Workload::name);
    *result.mutable_words() = describe_result(
        result, found == known.workloads().end() ? v1::Workload::default_instance() : *found);
    response.set_job_known(engine_.storage.jobs.contains(result.job_id()));
  }
  return response;
}

v1::QueryResultsResponse Service::query_results(v1::QueryResultsRequest request) const {
  *request.mutable_filter() = resolve_filter(engine_.storage.results, request.filter());
  v1::QueryResultsResponse response = engine_.storage.results.find(request, possible_spellings);
  Placer placer(engine_.storage.rooflines);
  for (v1::Result& result : *response.mutable_results()) {
    placer.place(result);
    if (request.with_words()) {
      *result.mutable_words() = judge_result(result);
    }
  }
  return response;
}

void Service::read_artifact(const v1::ReadArtifactRequest& request,
                            const Stream<v1::ReadArtifactResponse>& stream) const {
  constexpr std::size_t chunk_bytes = std::size_t{256} << 10;
  const v1::Result result = engine_.storage.results.get(request.result_id());
  const std::string& hash = named_artifact(result, request.name()).sha256();
  if (const auto link = engine_.fleet.link(result.node_id())) {
    v1::ReadArtifactRequest forwarded = request;
    forwarded.set_result_id(result.id());
    link->forward([&](const remote::Peer& node, const std::stop_token& stop) {
      read_node_artifact(node, forwarded, {.stop = stop}, stream.send);
    });
    return;
  }
  if (!engine_.storage.artifacts.contains(hash)) {
    fail(ErrorKind::not_found,
         "the artifact '{}' is not on this node: it has expired, or the result came without it",
         request.name());
  }
  const FileDescriptor file = engine_.storage.artifacts.open(hash);
  v1::ReadArtifactResponse chunk;
  std::string& data = *chunk.mutable_data();
  do {
    data.resize(chunk_bytes);
    const ssize_t size = ::read(file.get(), data.data(), data.size());
    if (size < 0) {
      fail_system_call("read the artifact", request.name());
    }
    data.resize(static_cast<std::size_t>(size));
  } while (!data.empty() && stream.send(chunk));
}

}  // namespace benchd::server
