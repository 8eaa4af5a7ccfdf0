#include <algorithm>
#include <cmath>

#include "tests/e2e/http_node.h"

namespace benchd::e2e {
namespace {

using JsonValue = google::protobuf::Value;

class OpenApi : public HttpNode {
 protected:
  static const JsonValue& at(const JsonValue& object, std::initializer_list<std::string> path) {
    return JsonTree::at(object, path);
  }

  // Stricter than the schema: a member that it does not list is a fault too.
  void expect_fits(const JsonValue& value, const JsonValue& schema,
                   const std::string& where) const {
    if (JsonTree::has(schema, "$ref")) {
      const std::string& path = at(schema, {"$ref"}).string_value();
      const std::string name = path.substr(path.rfind('/') + 1);
      expect_fits(value, at(document.root(), {"components", "schemas", name}), where);
      return;
    }
    const std::map<std::string, bool> fits{
        {"object", value.has_struct_value()},
        {"array", value.has_list_value()},
        {"string", value.has_string_value()},
        {"boolean", value.has_bool_value()},
        {"number", value.has_number_value()},
        {"integer",
         value.has_number_value() && std::trunc(value.number_value()) == value.number_value()}};
    ASSERT_TRUE(fits.at(at(schema, {"type"}).string_value())) << where << to_json_line(value);
    if (JsonTree::has(schema, "enum")) {
      EXPECT_THAT(texts(at(schema, {"enum"})), testing::Contains(value.string_value())) << where;
    }
    if (JsonTree::has(schema, "required")) {
      for (const std::string& name : texts(at(schema, {"required"}))) {
        EXPECT_TRUE(JsonTree::has(value, name)) << where << " lacks " << name;
      }
    }
    for (const JsonValue& element : value.list_value().values()) {
      expect_fits(element, at(schema, {"items"}), where + "[]");
    }
    for (const auto& [name, member] : value.struct_value().fields()) {
      const bool is_map = JsonTree::has(schema, "additionalProperties");
      expect_fits(member,
                  is_map ? at(schema, {"additionalProperties"}) : at(schema, {"properties", name}),
                  std::string(where).append(".").append(name));
    }
  }

  void expect_described(const std::string& target, const JsonValue& operation) const {
    const HttpReply reply = get(target);
    const std::string whole_type = reply.headers.at("content-type");
    const std::string type = whole_type.substr(0, whole_type.find(';'));
    const JsonValue& schema = at(operation, {"responses", reply.status == 200 ? "200" : "default",
                                             "content", type, "schema"});
    if (type == "application/json") {
      expect_fits(JsonTree(reply.body).root(), schema, target);
    }
    for (const ServerEvent& event : parse_server_events(reply.body)) {
      if (event.name != "end") {
        expect_fits(JsonTree(event.data).root(), schema, target);
      }
    }
  }

  static Words texts(const JsonValue& list) {
    Words all;
    for (const JsonValue& element : list.list_value().values()) {
      all.push_back(element.string_value());
    }
    return all;
  }

  // Each path, with real ids, and its description.
  [[nodiscard]] std::map<std::string, JsonValue> operations() const {
    const v1::Result result = daemon.ask({"results"}).results.at(0);
    std::map<std::string, JsonValue> all;
    for (const auto& [pattern, item] : at(document.root(), {"paths"}).struct_value().fields()) {
      std::string path = pattern;
      if (const std::size_t hole = path.find("{id}"); hole != std::string::npos) {
        path.replace(hole, 4, path.starts_with("/api/v1/jobs") ? result.job_id() : result.id());
      }
      all[path] = at(item, {"get"});
    }
    all.erase("/openapi.json");
    return all;
  }

  JsonTree document{get("/openapi.json").body};
};

TEST_F(OpenApi, DescribesEveryRealReplyAndError) {
  run_suite("a");
  submit({"--act", "invalid,crash,succeed", "--tag", "k=v"});
  const auto all = operations();
  EXPECT_THAT(all, SizeIs(23));
  for (const auto& [path, operation] : all) {
    const std::string target = path + (path.ends_with("compare") ? "?workload=fake" : "") +
                               (path.ends_with("history") ? "?by=k" : "");
    const HttpReply reply = get(target);
    // This node has had no acceptance test.
    EXPECT_EQ(reply.status, path.ends_with("report") ? 404 : 200) << target << reply.body;
    expect_described(target, operation);
    EXPECT_EQ(get(path + "?nonsense=1").status, 400) << path;
    expect_described(path + "?nonsense=1", operation);
  }
}

TEST_F(OpenApi, EveryParameterThatItListsIsKnown) {
  submit({});
  int tried = 0;
  for (const auto& [path, operation] : operations()) {
    for (const JsonValue& parameter : at(operation, {"parameters"}).list_value().values()) {
      if (at(parameter, {"in"}).string_value() != "query") {
        continue;
      }
      const JsonValue& schema = at(parameter, {"schema"});
      const std::string target =
          path + "?" + at(parameter, {"name"}).string_value() + "=" +
          (JsonTree::has(schema, "enum") ? texts(at(schema, {"enum"})).back() : "1");
      const HttpReply reply = get(target);
      EXPECT_LT(reply.status, 500) << target << reply.body;
      EXPECT_THAT(reply.body, Not(HasSubstr("unknown parameter"))) << target;
      expect_described(target, operation);
      ++tried;
    }
  }
  EXPECT_GT(tried, 50);
}

}  // namespace
}  // namespace benchd::e2e
