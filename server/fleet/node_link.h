#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <thread>

#include "common/remote/peer.h"
#include "storage/admin/storage.h"

namespace benchd::server {

// A hub's standing connection to one node. A thread of its own copies the node's log, and connects
// again whenever it has to. For use from any thread.
class NodeLink {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  // The token stops when the link is closed.
  using Forwarded = std::function<void(const remote::Peer&, const std::stop_token&)>;

  // The node must be in the fleet's store.
  NodeLink(storage::Storage& storage, storage::StoredNode stored);

  // Cancels its calls, and returns once it has stopped writing.
  void close();

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_online() const;
  // Lacks what FleetStore::complete adds.
  [[nodiscard]] v1::FleetNode describe() const;
  // As last seen.
  [[nodiscard]] v1::ListDevicesResponse devices() const;
  [[nodiscard]] v1::ListWorkloadsResponse workloads() const;

  // Throws NodeUnreachable within a few seconds if the node is down, and passes its own errors on.
  void forward(const Forwarded& call);

  // Until the node has described itself or failed to, so that its state is more than a guess.
  void await_first_contact(Deadline deadline) const;
  // Until the job's end, and so all of its results, have been copied. It gives up on a lost link.
  void await_copy_of(const std::string& job_id) const;

 private:
  // One connection.
  struct Session {
    remote::Peer peer;
    // Jobs that the hub holds to be open, and that the node has yet to mention.
    std::set<std::string> unconfirmed_jobs;
    std::optional<google::protobuf::Timestamp> certificate_expiry;
    std::chrono::steady_clock::time_point waiting_since;
    bool greeted = false;
    bool caught_up = false;
  };

  void run(const std::stop_token& stop);
  void follow_log(Session& session, const std::stop_token& stop);
  void take_greeting(Session& session, const v1::ReadLogResponse& message);
  void take_description(const v1::ReadLogResponse& message);
  void take_records(Session& session, const v1::ReadLogResponse& message);
  void go_offline(v1::NodeState state, const std::string& reason);
  void save();
  remote::Peer reach();

  storage::Storage& storage_;
  const std::string id_;
  const v1::Endpoint endpoint_;
  const std::string token_;

  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  storage::StoredNode seen_;
  storage::CopyProgress progress_;
  // While the node is online.
  std::optional<remote::Peer> peer_;
  std::uint64_t batches_ = 0;
  bool has_settled_ = false;
  // Someone needs the node, so the next attempt does not wait its turn.
  bool wanted_ = false;
  bool connecting_ = true;

  std::stop_source closing_;
  std::jthread thread_;
};

}  // namespace benchd::server
