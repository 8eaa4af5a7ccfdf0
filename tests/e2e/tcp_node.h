#pragma once

#include <string>

#include "benchd/v1/access.pb.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {

// A daemon that also listens on a free TCP port, and a person who has no other way to it.
class TcpNode {
 public:
  explicit TcpNode(DaemonOptions options, const std::string& host = "127.0.0.1");

  // On loopback. The port changes at every start.
  std::string address();
  // These are asked for on the socket.
  [[nodiscard]] std::string token(const std::string& name, const Words& flags) const;
  [[nodiscard]] std::string invite(const Words& flags = {}) const;

  // benchctl with that person's home directory.
  [[nodiscard]] Process start_visitor(const Words& words, const std::string& token = "") const;
  Outcome visitor(const Words& words, const std::string& token = "") const;
  // The same, with --server.
  Outcome holding(const std::string& token, const Words& words);

  TemporaryDirectory home;
  Daemon daemon;
};

}  // namespace benchd::e2e
