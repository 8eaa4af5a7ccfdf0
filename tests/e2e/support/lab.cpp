#include "tests/e2e/support/lab.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/model/json.h"

namespace benchd::e2e {
namespace {

Outcome succeeded(Outcome outcome) {
  if (outcome.status != 0) {
    throw std::runtime_error("the lab cannot be set up: " + outcome.err);
  }
  return outcome;
}

DaemonOptions lab_options(const std::string& name, const std::optional<NetworkNamespace>& side,
                          const std::string& config) {
  return {.worker_directory = installed("libexec/benchd/tests/fake-workers"),
          .config = config + "\ntls.loopback = true\n",
          .flags = {"--node-name", name, "--listen", side ? "0.0.0.0:7447" : "127.0.0.1:0"},
          .wrapper = side ? side->wrapper() : Words{}};
}

std::optional<NetworkNamespace> hub_namespace(Network network) {
  std::optional<NetworkNamespace> side;
  if (network == Network::namespaces) {
    // Left to itself a bridge takes a port's hardware address, and changes it when that port is
    // cut. What the other nodes sent would then be lost too.
    side.emplace().configure(
        "link add lab address 02:00:00:00:00:fe type bridge\n"
        "address add 10.77.0.254/24 dev lab\nlink set lab up\n");
  }
  return side;
}

v1::ListNodesResponse nodes_of(const Daemon& daemon) {
  v1::ListNodesResponse listed;
  parse_json(succeeded(daemon.benchctl({"nodes", "--format", "json"})).out, listed);
  return listed;
}

}  // namespace

Network most_real_network() {
  const std::string trial =
      "unshare --net sh -c 'ip link add lab type bridge && ip link add type veth && "
      "nsenter --net --target $$ true'";
  return Process({.words = {"sh", "-c", trial}}).wait().status == 0 ? Network::namespaces
                                                                    : Network::relays;
}

NetworkNamespace::NetworkNamespace()
    : holder_({.words = {"unshare", "--net", "sh", "-c", "echo made; exec sleep 3600"}}) {
  if (!eventually([this] { return !holder_.out().empty(); })) {
    throw std::runtime_error("cannot make a network namespace: " + holder_.err());
  }
  configure("link set lo up\n");
}

void NetworkNamespace::configure(const std::string& lines) const {
  succeeded(Process({.words = wrapper() + Words{"ip", "-batch", "-"}, .input = lines}).wait());
}

LabNode::LabNode(Network network, const NetworkNamespace* hub_side, int number,
                 const std::string& name)
    : hub_side_(hub_side), number_(std::to_string(number)) {
  if (network == Network::namespaces) {
    const NetworkNamespace& side = own_side_.emplace();
    hub_side_->configure(
        fmt::format("link add node{0} type veth peer name eth0 netns {1}\nlink set node{0} up\n",
                    number_, side.holder()));
    side.configure(fmt::format("address add 10.77.0.{}/24 dev eth0\nlink set eth0 up\n", number_));
  } else {
    relay_.emplace();
  }
  replace(name);
}

std::string LabNode::invite(const Words& flags) {
  Words words = Words{"invite"} + flags;
  if (relay_) {
    words = words + Words{"--address", fmt::format("127.0.0.1:{}", relay_->port())};
  }
  const std::string printed = succeeded(daemon().benchctl(words)).out;
  return printed.substr(0, printed.find('\n'));
}

std::string LabNode::id() { return nodes_of(daemon()).nodes(0).id(); }

void LabNode::restart() {
  daemon().start();
  mend();
}

void LabNode::replace(const std::string& name, const std::filesystem::path& state) {
  daemon_.reset();
  DaemonOptions options = lab_options(name, own_side_, "");
  options.initial_state = state;
  daemon_ = std::make_unique<Daemon>(std::move(options));
  mend();
}

void LabNode::cut() {
  if (relay_) {
    relay_->lead_to(0);
  } else {
    hub_side_->configure(fmt::format("link set node{} nomaster\n", number_));
  }
}

void LabNode::mend() {
  const std::uint16_t listening = port();
  if (relay_) {
    relay_->lead_to(listening);
  } else {
    hub_side_->configure(fmt::format("link set node{} master lab\n", number_));
  }
}

void LabNode::slow_down(bool is_slow) {
  if (relay_) {
    relay_->slow_down(is_slow);
  }
}

std::uint16_t LabNode::port() {
  std::string log;
  if (!eventually([&] { return (log = daemon().log()).find(" with TLS") != std::string::npos; })) {
    throw std::runtime_error("benchd does not listen on TCP:\n" + log);
  }
  return static_cast<std::uint16_t>(
      std::stoi(log.substr(log.rfind(':', log.find(" with TLS")) + 1)));
}

Lab::Lab(Network network, const std::string& hub_config)
    : network_(network),
      hub_side_(hub_namespace(network)),
      hub(lab_options("hub", hub_side_, hub_config)) {}

LabNode& Lab::start_node(const std::string& name) {
  return nodes.emplace_back(network_, hub_side_ ? &*hub_side_ : nullptr,
                            static_cast<int>(nodes.size()) + 1, name);
}

LabNode& Lab::join(LabNode& node) const {
  succeeded(hub.benchctl({"nodes", "add", node.invite()}));
  return node;
}

v1::ListNodesResponse Lab::listed() const { return nodes_of(hub); }

v1::FleetNode Lab::listed(const std::string& name) const {
  const v1::ListNodesResponse all = listed();
  const auto found = std::ranges::find(all.nodes(), name, &v1::FleetNode::name);
  return found == all.nodes().end() ? v1::FleetNode() : *found;
}

bool Lab::becomes(const std::string& name, v1::NodeState state) const {
  return eventually([&] { return listed(name).state() == state; });
}

Words result_ids(const Daemon& daemon, const Words& filter) {
  Words ids;
  for (const v1::Result& result : daemon.ask(Words{"results", "--limit", "0"} + filter).results) {
    ids.push_back(result.id());
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace benchd::e2e
