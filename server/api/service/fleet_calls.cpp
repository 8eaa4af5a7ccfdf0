#include <google/protobuf/util/message_differencer.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/remote/certificate.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "server/base/clock.h"
#include "server/fleet/joining.h"
#include "server/fleet/node_link.h"
#include "server/fleet/overview.h"

namespace benchd::server {
namespace {

v1::FleetNode describe_own_node(Engine& engine, const v1::ListDevicesResponse& devices) {
  v1::FleetNode node;
  node.set_id(engine.node.id());
  node.set_name(engine.node.name());
  node.set_version(engine.node.version());
  node.set_state(v1::NODE_STATE_ONLINE);
  node.set_local(true);
  *node.mutable_last_contact() = timestamp_now();
  *node.mutable_devices() = devices.devices();
  if (engine.config.tls.names_files()) {
    *node.mutable_certificate_expires_at() =
        remote::parse_certificates(engine.listeners.tls_identity().chain).at(0).expires_at();
  }
  return node;
}

v1::FleetNode listed_node(const Service& service, const Member& member) {
  const v1::ListNodesResponse listed = service.list_nodes({});
  const auto found = std::ranges::find(listed.nodes(), member.id, &v1::FleetNode::id);
  if (found == listed.nodes().end()) {
    fail(ErrorKind::not_found, "{} has just been removed", member.name);
  }
  return *found;
}

// Adds to each message what has changed since the last.
class NodeNews {
 public:
  NodeNews(const Service& service, const Engine& engine) : service_(service), engine_(engine) {}

  void add_to(v1::ReadLogResponse& message) {
    const auto catalog = engine_.catalog();
    const bool probed = std::exchange(catalog_, catalog) != catalog;
    if (probed) {
      *message.mutable_workloads() = service_.list_workloads({});
    }
    const v1::ListDevicesResponse devices = service_.list_devices({});
    if (probed || !google::protobuf::util::MessageDifferencer::Equals(devices, devices_)) {
      *message.mutable_devices() = devices_ = devices;
    }
  }

 private:
  const Service& service_;
  const Engine& engine_;
  std::shared_ptr<const Catalog> catalog_;
  v1::ListDevicesResponse devices_;
};

}  // namespace

v1::ListNodesResponse Service::list_nodes(const v1::ListNodesRequest& /*request*/) const {
  v1::ListNodesResponse response;
  for (const Member& member : settled(engine_.fleet.members())) {
    *response.add_nodes() =
        member.link ? member.link->describe() : describe_own_node(engine_, list_devices({}));
  }
  for (v1::FleetNode& node : engine_.storage.fleet.pushed_nodes()) {
    *response.add_nodes() = std::move(node);
  }
  engine_.storage.fleet.complete(response);
  add_warnings(response, timestamp_now());
  return response;
}

v1::AddNodeResponse Service::add_node(const v1::AddNodeRequest& request) {
  Fleet::check_labels(request.labels());
  const Newcomer newcomer = accept_invite(request.invite(), engine_.node, engine_.storage.fleet,
                                          engine_.keyring, engine_.stop_token());
  const Member added = engine_.fleet.add(newcomer.stored, newcomer.replaced);
  spdlog::info("node {:?} ({:.8}) was added", added.name, added.id);
  engine_.fleet.label(added, request.labels(), {});
  v1::AddNodeResponse response;
  *response.mutable_node() = listed_node(*this, added);
  for (const std::string& old_id : newcomer.replaced) {
    response.mutable_node()->add_warnings(fmt::format(
        "it replaces {:.8} as a reinstall, and takes over its labels and findings", old_id));
  }
  return response;
}

v1::LabelNodeResponse Service::label_node(const v1::LabelNodeRequest& request) {
  const Member member = engine_.fleet.find(request.node());
  engine_.fleet.label(member, request.labels(), request.removed_labels());
  v1::LabelNodeResponse response;
  *response.mutable_node() = listed_node(*this, member);
  return response;
}

v1::RemoveNodeResponse Service::remove_node(const v1::RemoveNodeRequest& request) {
  const Member member = engine_.fleet.find_removable(request.node());
  v1::RemoveNodeResponse response;
  *response.mutable_node() = listed_node(*this, member);
  engine_.fleet.remove(member);
  spdlog::info("node {:?} ({:.8}) was removed", member.name, member.id);
  return response;
}

void Service::read_log(const v1::ReadLogRequest& request,
                       const Stream<v1::ReadLogResponse>& stream) const {
  // A quiet node speaks this often, which shows the hub its clock and frees a forsaken call.
  constexpr std::chrono::minutes longest_silence{1};
  const auto send = [&](v1::ReadLogResponse& message) {
    *message.mutable_sent_at() = timestamp_now();
    return stream.send(message);
  };
  const std::uint32_t renewals = engine_.listeners.renewal_count();
  // Subscribing before the first read leaves no gap between the two.
  EventFeed::Subscription subscription(engine_.feed, {EventFeed::any_job});
  storage::LogPosition position = engine_.storage.log.find(request.after());
  v1::ReadLogResponse greeting;
  *greeting.mutable_node() = engine_.node;
  greeting.set_run_id(engine_.run_id);
  greeting.set_starts_over(request.after().sequence() != 0 && position.record == 0);
  NodeNews news(*this, engine_);
  for (bool receiving = send(greeting); receiving;) {
    v1::ReadLogResponse message;
    news.add_to(message);
    engine_.storage.log.read(position, message);
    receiving = send(message);
    const Duration pause = receiving && message.caught_up() ? longest_silence : Duration::zero();
    if (subscription.take(pause).closed) {
      // What the stop itself added to the log still goes out.
      message.Clear();
      engine_.storage.log.read(position, message);
      send(message);
      fail(ErrorKind::unavailable, "the daemon is stopping");
    }
    // A hub learns a certificate's expiry only by connecting.
    if (engine_.listeners.renewal_count() != renewals) {
      fail(ErrorKind::unavailable, "its certificate has been renewed");
    }
  }
}

v1::FindMissingInputsResponse Service::find_missing_inputs(
    const v1::FindMissingInputsRequest& request) const {
  v1::FindMissingInputsResponse response;
  for (const std::string& hash : request.sha256()) {
    engine_.storage.inputs.renew(hash);
    if (!engine_.storage.inputs.contains(hash)) {
      response.add_sha256(hash);
    }
  }
  return response;
}

}  // namespace benchd::server
