#pragma once

#include <google/protobuf/struct.pb.h>

#include "common/model/json.h"
#include "tests/e2e/fake_node.h"
#include "tests/e2e/support/http.h"

namespace benchd::e2e {

// Any JSON object.
class JsonTree {
 public:
  explicit JsonTree(const std::string& json) { parse_json(json, root_); }

  [[nodiscard]] const google::protobuf::Value& root() const { return root_; }

  // Throws if there is no such member.
  static const google::protobuf::Value& at(const google::protobuf::Value& object,
                                           std::initializer_list<std::string> path) {
    const google::protobuf::Value* value = &object;
    for (const std::string& name : path) {
      if (!has(*value, name)) {
        throw std::runtime_error("the JSON has no " + name + ": " + to_json_line(*value));
      }
      value = &value->struct_value().fields().at(name);
    }
    return *value;
  }

  static bool has(const google::protobuf::Value& object, const std::string& name) {
    return object.struct_value().fields().contains(name);
  }

 private:
  google::protobuf::Value root_;
};

// A FakeNode that serves HTTP, by default to anyone.
class HttpNode : public FakeNode {
 protected:
  explicit HttpNode(const std::string& config = "no_auth = true")
      : FakeNode("http = '127.0.0.1:0'\n" + config) {}

  [[nodiscard]] HttpReply get(const std::string& target, const Words& headers = {}) const {
    return HttpConnection(address).get(target, headers);
  }

  // The secret of a new token that may read.
  [[nodiscard]] std::string read_token(const std::string& name) const {
    const JsonTree reply(
        daemon.benchctl({"token", "create", name, "--role", "read", "--format", "json"}).out);
    return JsonTree::at(reply.root(), {"secret"}).string_value();
  }

  // One run of the fake workload on each device, as a suite.
  void run_suite(const std::string& label) const {
    const std::string file = write_file(
        scratch / "nightly.toml", "[[entry]]\nworkload = 'fake'\nparams.label = '" + label + "'\n");
    ASSERT_TRUE(exited(daemon.benchctl({"submit", "--suite", file, "--device", "all"}), 0));
  }

  std::string address = http_address(daemon);
};

}  // namespace benchd::e2e
