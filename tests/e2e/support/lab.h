#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "benchd/v1/fleet.pb.h"
#include "tests/e2e/support/daemon.h"
#include "tests/e2e/support/relay.h"

namespace benchd::e2e {

enum class Network : std::uint8_t {
  // A namespace for each daemon, which leaves the host's network alone. A cut drops packets.
  namespaces,
  // A relay in front of each node. A cut closes connections.
  relays,
};

// Namespaces where this process may make them.
Network most_real_network();

// A network namespace that lasts as long as this does.
class NetworkNamespace {
 public:
  NetworkNamespace();

  [[nodiscard]] std::string holder() const { return std::to_string(holder_.pid()); }
  // Runs a command there.
  [[nodiscard]] Words wrapper() const { return {"nsenter", "--net", "--target", holder()}; }
  // Each line is the arguments of one `ip` command.
  void configure(const std::string& lines) const;

 private:
  Process holder_;
};

// A daemon with the fake worker, which a hub reaches over TLS.
class LabNode {
 public:
  LabNode(Network network, const NetworkNamespace* hub_side, int number, const std::string& name);

  Daemon& daemon() { return *daemon_; }
  [[nodiscard]] std::string invite(const Words& flags = {});
  [[nodiscard]] std::string id();
  // After daemon().stop.
  void restart();
  // Another daemon at the same address, with an empty state directory or a copy of this one.
  void replace(const std::string& name, const std::filesystem::path& state = {});
  void cut();
  void mend();
  // Behind a relay only.
  void slow_down(bool is_slow);

 private:
  [[nodiscard]] std::uint16_t port();

  const NetworkNamespace* hub_side_;
  std::string number_;
  std::optional<NetworkNamespace> own_side_;
  std::optional<Relay> relay_;
  std::unique_ptr<Daemon> daemon_;
};

// A hub and its nodes, all real daemons.
class Lab {
  // Before the daemons, which must end first.
  Network network_;
  std::optional<NetworkNamespace> hub_side_;

 public:
  explicit Lab(Network network, const std::string& hub_config = "");

  // The node is not known to the hub until it has joined.
  LabNode& start_node(const std::string& name);
  // Throws if the hub refuses.
  LabNode& join(LabNode& node) const;
  LabNode& add(const std::string& name) { return join(start_node(name)); }

  [[nodiscard]] v1::ListNodesResponse listed() const;
  // An empty one if the hub has no node of that name.
  [[nodiscard]] v1::FleetNode listed(const std::string& name) const;
  [[nodiscard]] bool becomes(const std::string& name, v1::NodeState state) const;

  std::list<LabNode> nodes;
  Daemon hub;
};

// In order of id, with any duplicates.
Words result_ids(const Daemon& daemon, const Words& filter = {});

}  // namespace benchd::e2e
