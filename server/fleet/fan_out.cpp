#include "server/fleet/fan_out.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <map>
#include <set>

#include "common/remote/methods.h"
#include "server/fleet/node_link.h"
#include "server/fleet/streams.h"

namespace benchd::server {
namespace {

// Planning may read a large input. A node that has gone is noticed far sooner, by its pings.
constexpr std::chrono::minutes planning_patience{15};

// Only the node's workers know which parameters are files, so any value that names one counts.
v1::FindMissingInputsRequest named_inputs(const v1::SubmitJobsRequest& request,
                                          const storage::FileStore& inputs) {
  std::set<std::string> hashes;
  const auto collect = [&](const v1::JobSpec& spec) {
    for (const auto& [name, swept] : spec.params()) {
      for (const std::string& value : swept.values()) {
        if (inputs.contains(value)) {
          hashes.insert(value);
        }
      }
    }
  };
  collect(request.spec());
  std::ranges::for_each(request.suite().entries(), collect);
  v1::FindMissingInputsRequest named;
  named.mutable_sha256()->Add(hashes.begin(), hashes.end());
  return named;
}

struct Forwarding {
  const Caller& caller;
  const v1::SubmitJobsRequest& request;
  const v1::FindMissingInputsRequest& inputs;
  storage::Storage& storage;

  void upload_missing(const remote::Peer& node, const std::stop_token& stop) const {
    if (inputs.sha256().empty()) {
      return;
    }
    const auto missing = node.call<v1::FindMissingInputsResponse>(
        inputs, {.timeout = std::chrono::seconds(30), .stop = stop});
    for (const std::string& hash : inputs.sha256()) {
      if (std::ranges::count(missing.sha256(), hash) > 0) {
        upload_to_node(node, storage.inputs.open(hash), {.stop = stop});
      }
    }
  }

  [[nodiscard]] v1::SubmitJobsResponse to(NodeLink& link) const {
    v1::SubmitJobsResponse reply;
    link.forward([&](const remote::Peer& node, const std::stop_token& stop) {
      upload_missing(node, stop);
      node.call(request, reply,
                {.timeout = planning_patience, .on_behalf_of = caller.name, .stop = stop});
    });
    storage.copies.expect_jobs(link.id(), {reply.jobs().begin(), reply.jobs().end()});
    return reply;
  }
};

// What the nodes said, each thing once with the names of all that said it.
class Remarks {
 public:
  void add(const std::string& node, const std::string& text) { nodes_[text].push_back(node); }

  [[nodiscard]] std::vector<std::string> lines() const {
    std::vector<std::string> lines;
    lines.reserve(nodes_.size());
    for (const auto& [text, nodes] : nodes_) {
      lines.push_back(fmt::format("{}: {}", fmt::join(nodes, ", "), text));
    }
    return lines;
  }

 private:
  std::map<std::string, std::vector<std::string>> nodes_;
};

// Notes are shown only if some node took the request. A workload, parameter or device that another
// finds invalid is then one that it lacks.
bool is_unfit_for_request(const Error& refusal) {
  return refusal.kind() == ErrorKind::unsupported ||
         (refusal.kind() == ErrorKind::invalid_input &&
          std::string_view(refusal.what()).find(reused_request_id) == std::string_view::npos);
}

class Replies {
 public:
  void take(const Member& member, std::future<v1::SubmitJobsResponse>& pending) {
    try {
      const v1::SubmitJobsResponse reply = pending.get();
      merged_.mutable_jobs()->MergeFrom(reply.jobs());
      for (const std::string& note : reply.notes()) {
        notes_.add(member.name, note);
      }
    } catch (const NodeUnreachable& error) {
      add_failure(member, error).set_unreachable(true);
      unreachable_.emplace_back(error.what());
    } catch (const Error& error) {
      take_refusal(member, error);
    }
  }

  v1::SubmitJobsResponse finish(const std::string& request_id) {
    if (merged_.jobs().empty()) {
      std::vector<std::string> reasons = refusals_.lines();
      reasons.insert(reasons.end(), unreachable_.begin(), unreachable_.end());
      if (!unreachable_.empty()) {
        reasons.push_back("To try again without running anything twice, use the request id " +
                          request_id);
      }
      const std::string message = fmt::to_string(fmt::join(reasons, "\n"));
      if (!first_refusal_) {
        throw NodeUnreachable(message);
      }
      throw Error(*first_refusal_, message);
    }
    for (const std::string& line : notes_.lines()) {
      merged_.add_notes(line);
    }
    return std::move(merged_);
  }

 private:
  void take_refusal(const Member& member, const Error& error) {
    // The hub is stopping. The client will send the same request to its successor.
    if (error.kind() == ErrorKind::unavailable) {
      throw Error(error.kind(), error.what());
    }
    refusals_.add(member.name, error.what());
    first_refusal_ = first_refusal_.value_or(error.kind());
    if (is_unfit_for_request(error) && !member.named) {
      notes_.add(member.name, fmt::format("left out: {}", error.what()));
    } else {
      add_failure(member, error);
    }
  }

  v1::NodeFailure& add_failure(const Member& member, const Error& error) {
    v1::NodeFailure& failure = *merged_.add_failures();
    failure.set_node(member.name);
    failure.set_node_id(member.id);
    failure.set_error(error.what());
    return failure;
  }

  v1::SubmitJobsResponse merged_;
  Remarks notes_;
  Remarks refusals_;
  std::optional<ErrorKind> first_refusal_;
  std::vector<std::string> unreachable_;
};

}  // namespace

v1::SubmitJobsResponse fan_out(const std::vector<Member>& members, const Caller& caller,
                               v1::SubmitJobsRequest request, storage::Storage& storage,
                               const LocalSubmit& submit_here, const Admit& admit) {
  request.clear_nodes();
  request.clear_node_labels();
  if (request.request_id().empty()) {
    request.set_request_id(storage::random_id());
  }
  const v1::FindMissingInputsRequest inputs = named_inputs(request, storage.inputs);
  const Forwarding forwarding{caller, request, inputs, storage};
  std::vector<std::future<v1::SubmitJobsResponse>> pending;
  pending.reserve(members.size());
  for (const Member& member : members) {
    pending.push_back(std::async(std::launch::async, [&, link = member.link] {
      if (!link) {
        return submit_here(request);
      }
      admit(*link);
      return forwarding.to(*link);
    }));
  }
  Replies replies;
  for (std::size_t i = 0; i < members.size(); ++i) {
    replies.take(members[i], pending[i]);
  }
  return replies.finish(request.request_id());
}

}  // namespace benchd::server
