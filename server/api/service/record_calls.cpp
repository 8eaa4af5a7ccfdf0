#include <spdlog/spdlog.h>

#include "common/error.h"
#include "server/api/service/engine.h"
#include "server/api/service/result_filter.h"
#include "server/api/service/service.h"
#include "server/base/clock.h"
#include "server/node/planning/planner.h"

namespace benchd::server {
namespace {

storage::Places chosen_results(const storage::Storage& storage, v1::ResultChoice choice) {
  const bool has_filter = choice.filter().ByteSizeLong() > 0;
  if (choice.ids().empty() != has_filter) {
    fail(ErrorKind::invalid_input, "choose the results by ids or by filters{}",
         has_filter ? ", not by both" : "");
  }
  *choice.mutable_filter() = resolve_filter(storage.results, choice.filter());
  return storage.records.choose(choice, possible_spellings);
}

// On a node, a user of its hub goes by USER@HUB.
bool is_result_of(const Caller& caller, const v1::Result& result, const v1::Node& here) {
  return result.submitted_by() == caller.name || result.pushed_by() == caller.name ||
         (result.node_id() != here.id() && result.submitted_by().starts_with(caller.name + "@"));
}

void check_retagging(const v1::TagResultsRequest& request) {
  if (request.tags().empty() && request.removed_tags().empty()) {
    fail(ErrorKind::invalid_input, "name a tag to add or to remove");
  }
  check_tags(request.tags());
  google::protobuf::Map<std::string, std::string> removed;
  for (const std::string& key : request.removed_tags()) {
    if (request.tags().contains(key)) {
      fail(ErrorKind::invalid_input, "the tag '{:.80}' cannot be both added and removed", key);
    }
    removed[key] = "";
  }
  check_tags(removed);
}

}  // namespace

v1::DeleteResultsResponse Service::delete_results(const Caller& caller,
                                                  const v1::DeleteResultsRequest& request) {
  constexpr std::size_t longest_note = 1000;
  if (request.note().size() > longest_note) {
    fail(ErrorKind::over_limit, "a note is at most {} bytes long", longest_note);
  }
  storage::RecordStore& records = engine_.storage.records;
  const storage::Places places = chosen_results(engine_.storage, request.results());
  if (const auto job = records.open_job_among(places)) {
    fail(ErrorKind::unsupported, "job {:.8} has not ended; wait for it, or cancel it", *job);
  }
  v1::DeleteResultsResponse response;
  response.set_count(static_cast<std::uint32_t>(places.size()));
  *response.mutable_groups() = records.describe(places);
  if (!request.confirmed()) {
    return response;
  }
  v1::ResultDeletion deletion;
  deletion.set_deleted_by(caller.name);
  *deletion.mutable_deleted_at() = timestamp_now();
  deletion.set_note(request.note());
  deletion.set_node(engine_.node.name());
  deletion.set_node_id(engine_.node.id());
  const std::size_t count = records.erase(places, deletion, engine_.stop_token());
  spdlog::info("{} deleted {} results", caller.name, count);
  engine_.feed.publish_queue_moved();  // wakes a hub that reads the log
  if (count < places.size() && engine_.stop_token().stop_requested()) {
    fail(ErrorKind::unavailable, "the daemon is stopping; deleting again removes the rest");
  }
  return response;
}

v1::ListDeletionsResponse Service::list_deletions(const v1::ListDeletionsRequest& request) const {
  return engine_.storage.records.deletions(request);
}

v1::TagResultsResponse Service::tag_results(const Caller& caller,
                                            const v1::TagResultsRequest& request) {
  check_retagging(request);
  v1::ResultRetagging retagging;
  *retagging.mutable_tags() = request.tags();
  *retagging.mutable_removed_tags() = request.removed_tags();
  retagging.set_tagged_by(caller.name);
  *retagging.mutable_tagged_at() = timestamp_now();
  retagging.set_node(engine_.node.name());
  retagging.set_node_id(engine_.node.id());

  const storage::Places places = chosen_results(engine_.storage, request.results());
  engine_.storage.records.retag(places, retagging, [&](v1::Result result) {
    if (!caller.is_admin() && !is_result_of(caller, result, engine_.node)) {
      fail(ErrorKind::denied, "result {:.8} is {}'s; only they or an admin may tag it", result.id(),
           result.submitted_by());
    }
    storage::change_tags(retagging, result);
    if (!request.tags().empty()) {
      check_tags(result.tags());
    }
  });
  spdlog::info("{} changed the tags of {} results", caller.name, places.size());
  engine_.feed.publish_queue_moved();
  v1::TagResultsResponse response;
  response.set_count(static_cast<std::uint32_t>(places.size()));
  *response.mutable_groups() = engine_.storage.records.describe(places);
  return response;
}

}  // namespace benchd::server
