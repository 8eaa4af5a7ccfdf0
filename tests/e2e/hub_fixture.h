#pragma once

#include <iostream>
#include <set>

#include "tests/e2e/fake_node.h"
#include "tests/e2e/support/lab.h"

namespace benchd::e2e {

class HubFixture : public testing::Test {
 protected:
  explicit HubFixture(Network network = Network::relays, const std::string& config = "")
      : lab(network, config) {}

  void TearDown() override {
    if (HasFailure()) {
      std::cerr << "The hub's log:\n" << hub.log();
    }
  }

  // Jobs submitted with these run until `release`.
  [[nodiscard]] Words held(const std::string& label = "held") const {
    return {"submit", "fake", "--dir",   scratch.path(),
            "--act",  "wait", "--param", "label=" + label};
  }
  void release(const std::string& label = "held") const {
    write_file(scratch / (label + ".go"), "");
  }
  // Returns the id of a job that runs, and that the hub knows to.
  [[nodiscard]] std::string occupy(const std::string& node) const {
    std::string id = hub.ask(held() + Words{"--node", node, "--detach"}).jobs.at(0).id();
    EXPECT_TRUE(eventually([&] { return lab.listed(node).running_jobs() == 1; }));
    return id;
  }

  [[nodiscard]] static std::multiset<std::string> nodes_in(const auto& records) {
    std::multiset<std::string> names;
    for (const auto& record : records) {
      names.insert(record.node());
    }
    return names;
  }

  TemporaryDirectory scratch;
  Lab lab;
  Daemon& hub = lab.hub;
};

}  // namespace benchd::e2e
