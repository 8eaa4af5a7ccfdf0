#include "tests/e2e/tcp_node.h"

#include <stdexcept>

namespace benchd::e2e {
namespace {

DaemonOptions listening_on(DaemonOptions options, const std::string& host) {
  options.flags = options.flags + Words{"--listen", host + ":0"};
  return options;
}

std::string printed_word(const Outcome& outcome) {
  if (outcome.status != 0) {
    throw std::runtime_error(outcome.err);
  }
  return outcome.out.substr(0, outcome.out.find('\n'));
}

}  // namespace

TcpNode::TcpNode(DaemonOptions options, const std::string& host)
    : daemon(listening_on(std::move(options), host)) {}

std::string TcpNode::address() {
  // The socket is served only after the port has been logged.
  printed_word(daemon.benchctl({"token", "list"}));
  const std::string log = daemon.log();
  const std::size_t colon = log.find(':', log.rfind("listening on "));
  return "127.0.0.1:" + std::to_string(std::stoi(log.substr(colon + 1)));
}

std::string TcpNode::token(const std::string& name, const Words& flags) const {
  return printed_word(daemon.benchctl(Words{"token", "create", name} + flags));
}

std::string TcpNode::invite(const Words& flags) const {
  return printed_word(daemon.benchctl(Words{"invite"} + flags));
}

Process TcpNode::start_visitor(const Words& words, const std::string& token) const {
  return Process({.words = Words{installed("bin/benchctl")} + words,
                  .environment = {{"BENCHD_SERVER", ""},
                                  {"BENCHD_TOKEN", token},
                                  {"XDG_CONFIG_HOME", home.path()},
                                  {"XDG_STATE_HOME", home.path()}}});
}

Outcome TcpNode::visitor(const Words& words, const std::string& token) const {
  return start_visitor(words, token).wait();
}

Outcome TcpNode::holding(const std::string& token, const Words& words) {
  return visitor(Words{"--server", address()} + words, token);
}

}  // namespace benchd::e2e
