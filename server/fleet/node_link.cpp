#include "server/fleet/node_link.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "common/remote/methods.h"
#include "server/base/clock.h"
#include "server/base/text.h"
#include "server/fleet/streams.h"

namespace benchd::server {
namespace {

using LinkClock = std::chrono::steady_clock;

// A partition is noticed within two pings, and a hundred streams buffer little.
constexpr remote::ChannelOptions link_options{.keepalive = std::chrono::seconds(4),
                                              .grows_window = false};
constexpr std::chrono::milliseconds first_reconnect_pause{200};
constexpr std::chrono::milliseconds longest_reconnect_pause{5000};
// How long a call waits for a node that is not online.
constexpr std::chrono::seconds reconnect_patience{3};
// How long a job's end is held back for a log that is still being caught up on.
constexpr std::chrono::seconds copy_patience{60};
// Only a message that was waited for shows the node's clock as it is now.
constexpr std::chrono::milliseconds fresh_message_wait{100};

std::string with_remedy(const std::string& refusal) {
  return refusal +
         ". To join it again, run 'benchctl invite' there and 'benchctl nodes add' here; its "
         "results stay";
}

// Whatever it says, a node describes only itself.
void claim_devices(const v1::FleetNode& node, v1::ListDevicesResponse& listed) {
  for (v1::Device& device : *listed.mutable_devices()) {
    device.set_node(node.name());
    device.set_node_id(node.id());
    storage::upgrade(device);
  }
  for (v1::UnavailableBackend& backend : *listed.mutable_unavailable_backends()) {
    backend.set_node(node.name());
  }
}

}  // namespace

NodeLink::NodeLink(storage::Storage& storage, storage::StoredNode stored)
    : storage_(storage),
      id_(stored.node.id()),
      endpoint_(stored.endpoint),
      token_(stored.token),
      seen_(std::move(stored)),
      progress_(storage.copies.progress(id_)) {
  seen_.node.set_state(v1::NODE_STATE_UNREACHABLE);
  seen_.node.set_error("it has not answered yet");
  thread_ = std::jthread([this](const std::stop_token& destroyed) {
    const std::stop_callback relay(destroyed, [this] { closing_.request_stop(); });
    run(closing_.get_token());
  });
}

void NodeLink::close() {
  if (closing_.request_stop()) {
    thread_.join();
  }
}

std::string NodeLink::name() const {
  const std::scoped_lock lock(mutex_);
  return seen_.node.name();
}

bool NodeLink::is_online() const {
  const std::scoped_lock lock(mutex_);
  return peer_.has_value();
}

v1::FleetNode NodeLink::describe() const {
  const std::scoped_lock lock(mutex_);
  v1::FleetNode node = seen_.node;
  *node.mutable_devices() = seen_.devices.devices();
  if (peer_) {
    // Pings keep proving the link, and gRPC does not say when the last one came.
    *node.mutable_last_contact() = timestamp_now();
  }
  if (progress_.refused > 0) {
    node.add_warnings(fmt::format("{} of its records could not be copied; the last was {}",
                                  progress_.refused, progress_.last_refusal));
  }
  if (progress_.unknown > 0) {
    node.add_warnings(fmt::format(
        "{} of its records are of a newer kind; they are kept, and count once the hub is upgraded",
        progress_.unknown));
  }
  return node;
}

v1::ListDevicesResponse NodeLink::devices() const {
  const std::scoped_lock lock(mutex_);
  v1::ListDevicesResponse listed = seen_.devices;
  for (v1::Device& device : *listed.mutable_devices()) {
    if (!peer_) {
      device.set_state(v1::DEVICE_STATE_UNAVAILABLE);
      device.set_unavailable_reason("its node cannot be reached");
    }
  }
  return listed;
}

v1::ListWorkloadsResponse NodeLink::workloads() const {
  const std::scoped_lock lock(mutex_);
  return seen_.workloads;
}

remote::Peer NodeLink::reach() {
  std::unique_lock lock(mutex_);
  if (!peer_) {
    wanted_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, closing_.get_token(), reconnect_patience,
                      [this] { return peer_ || (!wanted_ && !connecting_); });
  }
  if (!peer_) {
    fail(ErrorKind::unavailable, "{}", seen_.node.error());
  }
  return *peer_;
}

void NodeLink::forward(const Forwarded& call) {
  try {
    call(reach(), closing_.get_token());
  } catch (const Error& error) {
    if (closing_.stop_requested()) {
      fail(ErrorKind::unavailable, "the hub is stopping, or has let go of {}", name());
    }
    if (error.kind() == ErrorKind::unavailable ||
        dynamic_cast<const remote::Refused*>(&error) != nullptr) {
      throw NodeUnreachable(fmt::format("node {} is unreachable: {}", name(), error.what()));
    }
    throw;
  }
}

void NodeLink::await_first_contact(Deadline deadline) const {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, closing_.get_token(), deadline, [this] { return has_settled_; });
}

void NodeLink::await_copy_of(const std::string& job_id) const {
  const Deadline deadline = LinkClock::now() + copy_patience;
  std::unique_lock lock(mutex_);
  while (peer_) {
    const std::uint64_t checked = batches_;
    lock.unlock();
    if (storage::has_ended(storage_.jobs.get(job_id).job)) {
      return;
    }
    lock.lock();
    if (!changed_.wait_until(lock, closing_.get_token(), deadline,
                             [&] { return batches_ != checked || !peer_; })) {
      return;
    }
  }
}

void NodeLink::run(const std::stop_token& stop) {
  for (auto pause = first_reconnect_pause; !stop.stop_requested();) {
    std::optional<Session> session;
    try {
      session = Session{.peer = remote::Peer(endpoint_, token_, link_options)};
      follow_log(*session, stop);
      go_offline(v1::NODE_STATE_UNREACHABLE, "it closed the connection");
    } catch (const remote::Refused& refusal) {
      go_offline(v1::NODE_STATE_REFUSED, with_remedy(refusal.what()));
    } catch (const std::exception& error) {
      go_offline(v1::NODE_STATE_UNREACHABLE, error.what());
    }
    pause = session && session->caught_up ? first_reconnect_pause
                                          : std::min(2 * pause, longest_reconnect_pause);
    session.reset();
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, pause, [this] { return wanted_; });
    wanted_ = false;
    connecting_ = true;
  }
}

void NodeLink::follow_log(Session& session, const std::stop_token& stop) {
  v1::ReadLogRequest request;
  *request.mutable_after() = storage_.copies.progress(id_).cursor;
  session.unconfirmed_jobs = storage_.copies.open_jobs(id_);
  const auto take = [&](const v1::ReadLogResponse& message) {
    const bool is_fresh = LinkClock::now() - session.waiting_since > fresh_message_wait;
    if (is_fresh && message.has_sent_at()) {
      const google::protobuf::Timestamp now = timestamp_now();
      const std::scoped_lock lock(mutex_);
      seen_.node.set_clock_offset_s(static_cast<double>(message.sent_at().seconds()) -
                                    static_cast<double>(now.seconds()) +
                                    1e-9 * (message.sent_at().nanos() - now.nanos()));
    }
    if (!std::exchange(session.greeted, true)) {
      take_greeting(session, message);
    }
    take_records(session, message);
    take_description(message);
    session.waiting_since = LinkClock::now();
    return true;
  };
  read_node_log(session.peer, request,
                {.stop = stop, .certificate_expiry = &session.certificate_expiry}, take);
}

void NodeLink::take_greeting(Session& session, const v1::ReadLogResponse& message) {
  const v1::Node& node = message.node();
  if (node.id() != id_) {
    throw remote::Refused(fmt::format("the node at {} is now another one ({:.8}), or reinstalled",
                                      endpoint_.address(), node.id()));
  }
  spdlog::info("node {:?} is online{}", node.name(),
               message.starts_over() ? "; its log has changed, and is read from the start" : "");
  std::unique_lock lock(mutex_);
  if (seen_.node.name() != node.name()) {
    seen_.node.set_name(node.name());
    lock.unlock();
    save();  // before any record comes under the new name
    lock.lock();
  }
  seen_.node.set_version(node.version());
  seen_.node.set_state(v1::NODE_STATE_CATCHING_UP);
  seen_.node.clear_error();
  claim_devices(seen_.node, seen_.devices);
  if (session.certificate_expiry) {
    *seen_.node.mutable_certificate_expires_at() = *session.certificate_expiry;
  }
  peer_ = session.peer;
  connecting_ = wanted_ = false;
  changed_.notify_all();
}

void NodeLink::take_description(const v1::ReadLogResponse& message) {
  if (message.has_devices()) {
    const std::scoped_lock lock(mutex_);
    seen_.devices = message.devices();
    claim_devices(seen_.node, seen_.devices);
  }
  // Workloads come with each probe of the devices. In between only their states change.
  if (!message.has_workloads()) {
    return;
  }
  std::unique_lock lock(mutex_);
  seen_.workloads = message.workloads();
  const std::vector<v1::Device> devices(seen_.devices.devices().begin(),
                                        seen_.devices.devices().end());
  lock.unlock();
  storage_.fleet.note_devices(id_, devices);
  save();
  lock.lock();
  has_settled_ = true;
  changed_.notify_all();
}

void NodeLink::take_records(Session& session, const v1::ReadLogResponse& message) {
  std::optional<storage::CopyProgress> progress;
  if (message.starts_over() || !message.records().empty() || !message.open_jobs().empty()) {
    progress = storage_.copies.copy(id_, message);
  }
  for (const std::string& bytes : message.open_jobs()) {
    if (v1::Job job; !session.unconfirmed_jobs.empty() && job.ParseFromString(bytes)) {
      session.unconfirmed_jobs.erase(job.id());
    }
  }
  if (message.caught_up() && !std::exchange(session.caught_up, true)) {
    storage_.copies.give_up_jobs(std::exchange(session.unconfirmed_jobs, {}),
                                 "its node no longer knows it, and may have been restored");
  }
  const std::scoped_lock lock(mutex_);
  if (progress) {
    if (progress->refused > progress_.refused) {
      spdlog::warn("node {:?}: passed over {}", seen_.node.name(), progress->last_refusal);
    }
    progress_ = *std::move(progress);
  }
  seen_.node.set_state(message.caught_up() ? v1::NODE_STATE_ONLINE : v1::NODE_STATE_CATCHING_UP);
  ++batches_;
  changed_.notify_all();
}

void NodeLink::go_offline(v1::NodeState state, const std::string& reason) {
  std::unique_lock lock(mutex_);
  const bool was_online = std::exchange(peer_, std::nullopt).has_value();
  if ((was_online || !has_settled_ || state != seen_.node.state()) && !closing_.stop_requested()) {
    spdlog::warn("node {:?} is offline: {:?}", seen_.node.name(), reason);
  }
  seen_.node.set_state(state);
  seen_.node.set_error(excerpt(reason, 1000));
  if (was_online) {
    *seen_.node.mutable_last_contact() = timestamp_now();
  }
  has_settled_ = true;
  connecting_ = false;
  changed_.notify_all();
  lock.unlock();
  try {
    if (was_online) {
      save();
    }
  } catch (const Error& error) {
    spdlog::error("{}", error.what());
  }
}

void NodeLink::save() {
  std::unique_lock lock(mutex_);
  storage::StoredNode stored = seen_;
  lock.unlock();
  *stored.node.mutable_last_contact() = timestamp_now();
  storage_.fleet.save(stored);
}

}  // namespace benchd::server
