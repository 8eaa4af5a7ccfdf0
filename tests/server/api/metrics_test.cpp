#include "server/api/http/metrics.h"

#include "tests/storage/fixtures.h"

namespace benchd::server::http {
namespace {

TEST(Exposition, LabelsStayTextAndBounded) {
  Exposition exposition;
  const Metric metric{"things_total", "Things."};
  exposition.add(metric, {{"node", "a\"} 1\n\\\x1b"}}, 0.5);
  EXPECT_EQ(exposition.text(),
            "# HELP things_total Things.\n# TYPE things_total counter\n"
            "things_total{node=\"a\\\"} 1\\n\\\\ \"} 0.5\n");

  exposition.add(metric, {{"node", std::string(1000, 'x') + "a"}}, 1);
  exposition.add(metric, {{"node", std::string(1000, 'x') + "b"}}, 1);
  EXPECT_LT(exposition.text().size(), 400U);
  EXPECT_EQ(exposition.left_out(), 1U);
  for (std::size_t i = 0; i < Exposition::max_samples_per_metric; ++i) {
    exposition.add(metric, {{"node", std::to_string(i)}}, 1);
  }
  EXPECT_EQ(exposition.left_out(), 3U);
}

TEST(Metrics, AnUnreachableNodeHasNoStaleFiguresAndAVanishedDeviceIsDown) {
  Exposition exposition;
  add_fleet_metrics(exposition, message<v1::ListNodesResponse>(R"(
      nodes { name: 'a' state: NODE_STATE_ONLINE queued_jobs: 3
              missing_devices { device { id: 'x' name: 'gpu:1' model: 'H100' } } }
      nodes { name: 'c' state: NODE_STATE_CATCHING_UP }
      nodes { name: 'd' state: NODE_STATE_PUSHED }
      nodes { name: 'b' state: NODE_STATE_UNREACHABLE queued_jobs: 9 devices { id: 'y' } })"));
  const std::string text = exposition.text();
  for (const std::string line :
       {R"(benchd_node_up{node="b"} 0)", R"(benchd_node_up{node="c"} 1)",
        R"(benchd_jobs_queued{node="a"} 3)",
        R"(benchd_device_up{node="a",device="gpu:1",device_id="x",model="H100"} 0)"}) {
    EXPECT_THAT(text, testing::HasSubstr(line + "\n"));
  }
  EXPECT_THAT(text,
              testing::Not(testing::ContainsRegex("queued.node=\"b\"|device_id=\"y\"|node=\"d\"")));
}

TEST(Metrics, ACounterThatCannotBeReadHasNoSample) {
  Exposition exposition;
  add_fleet_metrics(exposition, message<v1::ListNodesResponse>(R"(
      nodes { state: NODE_STATE_ONLINE
              devices { counters { uncorrected_dram_errors: 0 xids { key: 48 value: 2 } } } })"));
  EXPECT_THAT(exposition.text(),
              testing::AllOf(testing::HasSubstr(R"(memory="dram",kind="uncorrected"} 0)"),
                             testing::HasSubstr(R"(xid="48"} 2)"),
                             testing::Not(testing::ContainsRegex("sram|pcie|nvlink"))));
}

TEST(Metrics, VerdictsAreKeptOnlyWhenTheyWereCostly) {
  using namespace std::chrono_literals;
  CostlyText::Time now;
  CostlyText kept([&] { return now; });
  std::string last_deletion;
  const auto get = [&](const std::string& fresh, std::chrono::milliseconds cost) {
    return kept.get(last_deletion, [&] {
      now += cost;
      return fresh;
    });
  };
  EXPECT_EQ(get("a", 1ms), "a");
  EXPECT_EQ(get("b", 10s), "b");
  now += 4min;
  EXPECT_EQ(get("c", 10s), "b");
  now += 1min;
  EXPECT_EQ(get("d", 10s), "d");
  last_deletion = "1";
  EXPECT_EQ(get("e", 10s), "e");
  EXPECT_EQ(get("f", 10s), "e");
}

}  // namespace
}  // namespace benchd::server::http
