#include "server/fleet/joining.h"

#include <algorithm>
#include <vector>

#include "common/remote/invite.h"
#include "common/remote/methods.h"
#include "server/base/clock.h"
#include "server/fleet/streams.h"
#include "storage/files/digest.h"

namespace benchd::server {
namespace {

constexpr std::string_view clone_remedy =
    "Stop benchd there, delete its state directory and start it again";

v1::ReadLogResponse greeting_of(const remote::Peer& node, const std::stop_token& stop) {
  v1::ReadLogResponse greeting;
  read_node_log(node, {}, {.timeout = std::chrono::seconds(10), .stop = stop},
                [&](const v1::ReadLogResponse& message) {
                  greeting = message;
                  return false;
                });
  if (greeting.node().id().empty()) {
    fail(ErrorKind::unsupported, "the invite's server does not say which node it is");
  }
  return greeting;
}

void refuse_own_id(const v1::Token& token, const std::string& address, Keyring& own_keys) {
  if (std::ranges::count(own_keys.list().tokens(), token.id(), &v1::Token::id) > 0) {
    own_keys.revoke(token.id());
    fail(ErrorKind::invalid_input,
         "that invite is from the hub itself, which is a node already; run 'benchctl invite' on "
         "the node to be added");
  }
  fail(ErrorKind::invalid_input, "the node at {} has a copy of the hub's state directory. {}",
       address, clone_remedy);
}

// Empty if it is out of reach, or does not take the token.
std::string run_id_at(const v1::Endpoint& endpoint, const std::string& token,
                      const std::stop_token& stop) {
  try {
    return greeting_of(remote::Peer(endpoint, token, {.keepalive = std::chrono::seconds(4)}), stop)
        .run_id();
  } catch (const Error&) {
    return "";
  }
}

// The newcomer has the known node's id, and has given us `token`. Only a person can tell a node
// that has moved from a copy whose original is down.
void refuse_clone(const storage::StoredNode& known, const v1::Invite& invite,
                  const std::string& token, const std::string& run_id,
                  const std::stop_token& stop) {
  const std::string& address = invite.endpoint().address();
  if (address == known.endpoint.address()) {
    return;
  }
  // If both addresses lead to one daemon, the new token has taken the place of the old.
  std::string known_run_id = run_id_at(known.endpoint, known.token, stop);
  if (known_run_id.empty()) {
    known_run_id = run_id_at(known.endpoint, token, stop);
  }
  if (known_run_id.empty() && !invite.moved()) {
    fail(ErrorKind::invalid_input,
         "the node at {0} has the id of {1}, which does not answer at {2}. If it is {1}, make its "
         "invite with 'benchctl invite --moved'. If it is a copy: {3}",
         address, known.node.name(), known.endpoint.address(), clone_remedy);
  }
  if (!known_run_id.empty() && known_run_id != run_id) {
    fail(ErrorKind::invalid_input, "the node at {} has a copy of the state directory of {}. {}",
         address, known.node.name(), clone_remedy);
  }
}

// `known` has another id. If that is no reinstall, to replace it would hide its findings.
bool is_reinstall_of(const storage::StoredNode& known, const storage::StoredNode& added,
                     const std::string& run_id, const std::stop_token& stop) {
  const std::string& address = known.endpoint.address();
  if (known.node.name() != added.node.name()) {
    if (address == added.endpoint.address()) {
      fail(
          ErrorKind::invalid_input,
          "{0} is at {1}, which is the address of {2}. If {2} has moved, add it again first. If it "
          "is gone, run 'benchctl nodes remove {3:.8}'. Then add {0} with a new invite",
          added.node.name(), address, known.node.name(), known.node.id());
    }
    return false;
  }
  v1::Endpoint there = added.endpoint;
  there.set_address(address);
  return address == added.endpoint.address() ||
         (!run_id.empty() && run_id_at(there, added.token, stop) == run_id);
}

// Of them all: a node may have changed both its address and its certificate.
std::vector<std::string> proofs_of_held_tokens(const storage::FleetStore& store,
                                               const v1::Invite& invite) {
  const std::vector<storage::StoredNode> nodes = store.nodes();
  std::vector<std::string> proofs;
  proofs.reserve(nodes.size());
  for (const storage::StoredNode& node : nodes) {
    proofs.push_back(token_proof(storage::sha256(node.token), invite.secret()));
  }
  return proofs;
}

}  // namespace

Newcomer accept_invite(const std::string& text, const v1::Node& hub,
                       const storage::FleetStore& store, Keyring& own_keys,
                       const std::stop_token& stop) {
  const v1::Invite invite = remote::decode_invite(text);
  const std::string& address = invite.endpoint().address();
  v1::RedeemInviteResponse granted;
  v1::ReadLogResponse greeting;
  try {
    granted = remote::redeem_invite(invite, hub.name(), proofs_of_held_tokens(store, invite));
    greeting = greeting_of(remote::Peer(invite.endpoint(), granted.secret()), stop);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable) {
      throw;
    }
    throw NodeUnreachable(fmt::format("the hub {}", error.what()));
  }
  const v1::Node& node = greeting.node();
  if (node.id() == hub.id()) {
    refuse_own_id(granted.token(), address, own_keys);
  }
  storage::StoredNode stored{.endpoint = invite.endpoint(), .token = granted.secret()};
  stored.node.set_id(node.id());
  stored.node.set_name(node.name());
  stored.node.set_version(node.version());
  stored.node.set_address(address);
  *stored.node.mutable_last_contact() = timestamp_now();
  const std::vector<storage::StoredNode> fleet = store.nodes();
  const auto itself =
      std::ranges::find_if(fleet, [&](const auto& known) { return known.node.id() == node.id(); });
  if (itself != fleet.end()) {
    refuse_clone(*itself, invite, granted.secret(), greeting.run_id(), stop);
  }
  std::vector<std::string> replaced;
  for (const storage::StoredNode& known : fleet) {
    // Known nodes may swap addresses.
    const bool is_settled =
        itself != fleet.end() && (&known == &*itself || known.node.name() != node.name());
    if (!is_settled && is_reinstall_of(known, stored, greeting.run_id(), stop)) {
      replaced.push_back(known.node.id());
    }
  }
  return {.stored = std::move(stored), .replaced = std::move(replaced)};
}

}  // namespace benchd::server
