// The files in deploy/, with the real promtool and Prometheus.

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "tests/e2e/http_node.h"

namespace benchd::e2e {
namespace {

const std::filesystem::path deploy_directory = BENCHD_DEPLOY_DIR;

Outcome promtool(const Words& words, const std::string& input = "") {
  return Process({.words = Words{"promtool"} + words, .input = input}).wait();
}

// The queries of the dashboard's panels and variables, with every variable set to "All".
Words grafana_queries() {
  const JsonTree dashboard(read_file(deploy_directory / "grafana/benchd.json"));
  Words queries;
  for (const auto& panel : JsonTree::at(dashboard.root(), {"panels"}).list_value().values()) {
    for (const auto& target : JsonTree::at(panel, {"targets"}).list_value().values()) {
      std::string& query = queries.emplace_back(JsonTree::at(target, {"expr"}).string_value());
      boost::replace_all(query, "$node", "(?s).+");
      boost::replace_all(query, "$workload", ".+");
    }
  }
  for (const auto& variable :
       JsonTree::at(dashboard.root(), {"templating", "list"}).list_value().values()) {
    std::string query = JsonTree::at(variable, {"query"}).string_value();
    if (query.starts_with("label_values(")) {
      boost::replace_all(query, "label_values(", "");
      boost::replace_all(query, ", ", "{");
      boost::replace_all(query, ")", "!=''}");
      queries.push_back(query);
    }
  }
  return queries;
}

class Prometheus : public HttpNode {
 protected:
  Prometheus()
      : HttpNode(R"(node_name = "a\"b\\c\n} 1")"
                 "\ntls.loopback = true") {}

  void SetUp() override {
    if (Process({.words = {"sh", "-c", "command -v promtool && command -v prometheus"}})
            .wait()
            .status != 0) {
      GTEST_SKIP() << "skipped: Prometheus is not installed";
    }
  }

  // The shipped configuration, aimed at this test's daemon and made quick.
  [[nodiscard]] std::string configure() const {
    std::string config = read_file(deploy_directory / "prometheus/prometheus.yml");
    const std::map<std::string, std::string> changes{{"hub.example.org:8080", "'" + address + "'"},
                                                     {"interval: 1m", "interval: 1s"},
                                                     {"timeout: 30s", "timeout: 1s"}};
    for (const auto& [shipped, ours] : changes) {
      if (config.find(shipped) == std::string::npos) {
        throw std::runtime_error("prometheus.yml no longer says " + shipped);
      }
      boost::replace_all(config, shipped, ours);
    }
    std::filesystem::copy(deploy_directory / "prometheus/benchd.rules.yml", scratch.path());
    std::filesystem::copy(daemon.state_directory() / "certificate.pem", scratch / "benchd.pem");
    write_file(scratch / "benchd.token", read_token("prometheus") + "\n");
    return write_file(scratch / "prometheus.yml", config);
  }

  // HOST:PORT, once it listens.
  static std::string listening_address(const Process& server) {
    const std::string announcement = "msg=\"Listening on\" address=";
    if (!eventually([&] { return server.err().find(announcement) != std::string::npos; })) {
      throw std::runtime_error("Prometheus did not start:\n" + server.err());
    }
    const std::string log = server.err();
    const std::size_t start = log.find(announcement) + announcement.size();
    return log.substr(start, log.find_first_of(" \n", start) - start);
  }

  static std::string query(const std::string& server, const std::string& expression) {
    std::string encoded;
    for (const char letter : expression) {
      encoded += fmt::format("%{:02x}", static_cast<unsigned char>(letter));
    }
    return HttpConnection(server).get("/api/v1/query?query=" + encoded).body;
  }
};

TEST_F(Prometheus, TheAlertRulesPassTheirTests) {
  const Outcome outcome =
      promtool({"test", "rules", deploy_directory / "prometheus/benchd.rules.test.yml"});
  EXPECT_TRUE(exited(outcome, 0)) << outcome.out;
}

TEST_F(Prometheus, ItScrapesTheDaemonAndAnswersEveryQueryOfTheGrafanaDashboard) {
  run_suite(R"("quoted\")");
  const std::string config = configure();
  EXPECT_TRUE(exited(promtool({"check", "config", config}), 0));
  const Process server({.words = {"prometheus", "--config.file", config, "--storage.tsdb.path",
                                  scratch / "tsdb", "--web.listen-address", "127.0.0.1:0"}});
  const std::string url = listening_address(server);

  const Outcome scrape =
      Process({.words = {"curl", "-q", "-fsS", "--noproxy", "*", "--cacert", scratch / "benchd.pem",
                         "-H", "Authorization: Bearer " + read_token("curl"),
                         "https://" + address + "/metrics"}})
          .wait();
  EXPECT_TRUE(exited(promtool({"check", "metrics"}, scrape.out), 0));
  EXPECT_THAT(scrape.out, HasSubstr("benchd_jobs_ended_total{state=\"succeeded\"} 3\n"));

  const auto has_data = [&](const std::string& expression) {
    return eventually(
        [&] { return query(url, expression).find("\"value\"") != std::string::npos; });
  };
  ASSERT_TRUE(has_data("up == 1")) << server.err();
  EXPECT_THAT(query(url, "benchd_node_up"), HasSubstr(R"("node":"a\"b\\c\n} 1")"));
  EXPECT_TRUE(has_data("count(benchd_series_rate{workload='fake',unit='things/s'} > 0) == 3"));
  const Words queries = grafana_queries();
  EXPECT_GT(queries.size(), 10U);
  for (const std::string& expression : queries) {
    ASSERT_TRUE(has_data(expression)) << expression << query(url, expression);
  }
}

}  // namespace
}  // namespace benchd::e2e
