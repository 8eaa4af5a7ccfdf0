#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "benchd/v1/import.pb.h"
#include "client/connection/client.h"
#include "common/error.h"
#include "common/model/json.h"
#include "tests/e2e/tcp_node.h"

namespace benchd::e2e {
namespace {

using boost::replace_all_copy;
using boost::replace_first_copy;

constexpr const char* benchmark_json =
    R"({"context": {"date": "2024-05-06T07:08:09+02:00", "host_name": "far"},
"benchmarks": [
{"name": "sort/8", "run_type": "iteration", "real_time": 3, "time_unit": "us", "iterations": 9, "hits": 1},
{"name": "nan \"inf", "run_type": "iteration", "real_time": 2, "cpu_time": NaN, "time_unit": "s", "a": -inf},
{"name": "sort/8", "run_type": "iteration", "real_time": 1, "time_unit": "ms", "iterations": 9, "hits": 3},
{"name": "sort/8", "run_type": "iteration", "real_time": 2e3, "time_unit": "ns", "iterations": 9, "hits": Infinity},
{"name": "sort/8_mean", "run_name": "sort/8", "run_type": "aggregate", "aggregate_name": "mean", "real_time": 7, "time_unit": "s"},
{"name": "sort/8_cv", "run_name": "sort/8", "run_type": "aggregate", "aggregate_name": "cv", "real_time": 0.1, "time_unit": "s"},
{"name": "sort_BigO", "run_name": "sort", "run_type": "aggregate", "aggregate_name": "BigO", "big_o": "N"},
{"name": "only_median", "run_name": "only", "run_type": "aggregate", "aggregate_name": "median", "real_time": 5, "time_unit": "s"},
{"name": "broken", "run_type": "iteration", "error_occurred": true, "error_message": "no disk", "real_time": 0, "time_unit": "ns"}
]})";

constexpr const char* mixbench_text = R"(mixbench-ocl/read-only (v0.9)
Device:      Tiny GPU
Buffer size: 64MB
------------ CSV data ------------
Experiment ID, Integer operations,,,,  Double precision ops,,,,  Single Precision ops,,,
Compute iters, Iops/byte, ex.time, GIOPS, GB/sec, Flops/byte, ex.time, GFLOPS, GB/sec, Flops/byte, ex.time, GFLOPS, GB/sec
   0,  0.250,  2.00,  8.00, 32.00,  0.125, 0.00, inf, inf,   0.250, 1.00,  16.00, 64.00
  64, 32.250, 20.00,103.20,  3.20, 16.125, 0.00, -nan, -nan, 32.250, 4.00, 516.00, 16.00
----------------------------------
)";

class Import : public FakeNode {
 protected:
  Outcome import_text(const std::string& text, const Words& flags = {}) const {
    return daemon.benchctl(Words{"import", write_file(scratch / "in", text)} + flags);
  }

  [[nodiscard]] std::vector<v1::Result> stored(const Words& filters = {}) const {
    return daemon.ask(Words{"results", "--oldest-first", "--samples", "--limit", "0"} + filters)
        .results;
  }

  // One of our own, as another node would have exported it.
  [[nodiscard]] static v1::Result far_result() {
    v1::Result result;
    parse_json(
        R"({"node": "far", "workload": "w", "device": {"id": "d"}, "status": "RESULT_STATUS_OK",
                   "problem_key": "0123456789abcdef", "series_key": "0123456789abcdef"})",
        result);
    result.set_id(std::string(32, 'a'));
    result.set_node_id(std::string(32, 'b'));
    return result;
  }
};

TEST_F(Import, RepetitionsOfAGoogleBenchmarkAreItsSamples) {
  ASSERT_TRUE(exited(import_text(benchmark_json, {"--tag", "from=ci"}), 0));
  const std::vector<v1::Result> results = stored();
  ASSERT_THAT(results, SizeIs(4));
  const v1::Result& sort = results[0];
  EXPECT_THAT(sort.samples().seconds(), ElementsAre(3e-6, 1e-3, 2e-6));
  EXPECT_EQ(sort.headline().value(), 3e-6);
  EXPECT_EQ(sort.headline().direction(), v1::DIRECTION_LOWER_IS_BETTER);
  EXPECT_EQ(sort.outputs().at("hits"), 2);
  EXPECT_EQ(sort.started_at().seconds(), 1714972089);
  EXPECT_EQ(sort.node(), "far");
  EXPECT_EQ(sort.tags().at("from"), "ci");
  EXPECT_THAT(sort.flags(), ElementsAre("imported", "unvalidated"));

  EXPECT_EQ(results[1].params().at("name"), "nan \"inf");
  EXPECT_THAT(results[1].metrics(), SizeIs(1));
  EXPECT_THAT(results[1].outputs(), IsEmpty());
  EXPECT_EQ(results[2].headline().value(), 5);
  EXPECT_EQ(results[3].status(), v1::RESULT_STATUS_FAILED);
  EXPECT_EQ(results[3].error(), "no disk");
}

TEST_F(Import, TheOldLayoutsAggregatesAreToldByTheirNames) {
  std::string entries = R"({"name": "take_mean", "real_time": 1, "time_unit": "s"})";
  for (const char* name : {"a", "a", "a_mean", "a_median", "a_stddev"}) {
    entries += fmt::format(R"(, {{"name": "{}", "real_time": 1, "time_unit": "s"}})", name);
  }
  ASSERT_TRUE(exited(import_text("{\"benchmarks\": [" + entries + "]}"), 0));
  EXPECT_THAT(stored(), SizeIs(2));
  EXPECT_EQ(stored({"--param", "name=a"}).at(0).timing().sample_count(), 2);
}

TEST_F(Import, BenchmarksThatShareANameStayApart) {
  std::string entries;
  for (const auto& [family, time] : {std::pair(0, 1), std::pair(1, 100), std::pair(0, 3)}) {
    entries +=
        fmt::format(R"({}{{"name": "a", "family_index": {}, "real_time": {}, "time_unit": "s"}})",
                    entries.empty() ? "" : ",", family, time);
  }
  EXPECT_EQ(import_text("{\"benchmarks\": [" + entries + "]}").out, "Added 2 results\n");
  EXPECT_EQ(stored({"--param", "name=a"}).at(0).headline().value(), 2);
  EXPECT_EQ(stored({"--param", "name=a #2"}).at(0).headline().value(), 100);
}

TEST_F(Import, AnExportKeepsAggregatesAndTellsModelsApart) {
  const auto exported = [&] { return daemon.benchctl({"export", "--format", "gbench"}).out; };
  const std::string table = mixbench_text;
  ASSERT_TRUE(exited(import_text(benchmark_json, {"--node", "imported"}), 0));
  ASSERT_TRUE(exited(import_text(table), 0));
  EXPECT_THAT(exported(), AllOf(HasSubstr(R"("name":"only","real_time":5000000000.0,)"),
                                HasSubstr(R"("name":"mixbench/gpu:0/)")));
  ASSERT_TRUE(exited(import_text(replace_first_copy(table, "Tiny", "Huge")), 0));
  EXPECT_THAT(exported(), AllOf(HasSubstr(R"("name":"Tiny GPU/mixbench/gpu:0/)"),
                                HasSubstr(R"("name":"Huge GPU/mixbench/gpu:0/)")));
}

TEST_F(Import, MixbenchsGroupsComeFromItsHeaderAndMakeNoRoofline) {
  ASSERT_TRUE(exited(import_text(mixbench_text, {"--node", "old-box"}), 0));
  EXPECT_THAT(stored(), SizeIs(4));
  const v1::Result point = stored({"--param", "precision=fp32", "--param", "iterations=64"}).at(0);
  EXPECT_EQ(point.headline().value(), 516e9);
  EXPECT_EQ(point.metrics().at("bytes_per_s"), 16e9);
  EXPECT_EQ(point.timing().median_s(), 4e-3);
  EXPECT_EQ(point.params().at("buffer-size"), "67108864");
  EXPECT_EQ(point.device().model(), "Tiny GPU");
  EXPECT_EQ(point.backend(), "opencl");
  EXPECT_EQ(point.node(), "old-box");
  EXPECT_FALSE(point.has_work());
}

TEST_F(Import, MixbenchIsKnownWithoutAVersionAndMayMoveNoBytes) {
  const auto run = [](const char* banner) {
    const std::string text = mixbench_text;
    return banner + text.substr(text.find('\n'));
  };
  const std::string alternating =
      replace_first_copy(run("mixbench/alternating (v0.02)"), "32.250, 4.00, 516.00, 16.00",
                         "inf, 4.00, 516.00, 0.00");
  ASSERT_TRUE(
      exited(import_text(run("mixbench-cpu ()") + run("mixbench-hip (597b700)") + alternating), 0));
  const std::vector<v1::Result> results = stored();
  ASSERT_THAT(results, SizeIs(12));
  EXPECT_EQ(results[0].device().name(), "cpu");
  EXPECT_EQ(results[4].backend(), "hip");
  EXPECT_EQ(results[11].headline().value(), 516e9);
  EXPECT_THAT(results[11].metrics(), SizeIs(1));
}

TEST_F(Import, DocumentsAmongLogLinesKeepTheirDatesInAnySpelling) {
  std::string log = "{\"level\": \"info\"}\n";
  for (const char* date :
       {"2015-03-17T19:40:25+0100", "2015-03-17 13:40:25 -05", "2015/03/17-18:40:25",
        "03/17/15 18:40:25", "Tue Mar 17 18:40:25 2015"}) {
    log += fmt::format(R"([{0}] starting {{
{{"context": {{"date": "{0}"}}, "benchmarks": [{{"name": "}}{0}", "real_time": 1, "time_unit": "s"}}]}}
done
)",
                       date);
  }
  EXPECT_EQ(import_text(log).out, "Added 5 results\n");
  for (const v1::Result& result : stored()) {
    EXPECT_EQ(result.started_at().seconds(), 1426617625) << result.params().at("name");
  }
}

TEST_F(Import, TheSameContentAddsNothingHoweverItWasSavedOrLabelled) {
  for (const std::string clean : {benchmark_json, mixbench_text}) {
    EXPECT_EQ(import_text(clean).out, "Added 4 results\n");
    const std::string saved = "\xEF\xBB\xBF\r\n" + replace_all_copy(clean, "\n", " \r\n\r\n\t");
    const Outcome again = import_text(saved, {"--node", "n", "--tag", "k=v"});
    EXPECT_EQ(again.out, "Added 0 results; 4 already known\n");
    EXPECT_THAT(again.err, HasSubstr("--node and --tag do not apply"));
  }
  // Another run, which happens to share three of its points.
  EXPECT_EQ(import_text(replace_first_copy(std::string(mixbench_text), "516.00", "517.00")).out,
            "Added 4 results\n");
  const std::string zipped = Process({.words = {"gzip"}, .input = mixbench_text}).wait().out;
  EXPECT_EQ(import_text(zipped).out, "Added 0 results; 4 already known\n");
  EXPECT_EQ(daemon.benchctl({"import", "-"}, zipped).out, "Added 0 results; 4 already known\n");
  EXPECT_TRUE(exited(import_text(zipped.substr(0, zipped.size() - 4)), 2, "cut short"));
}

TEST_F(Import, ABadFileIsNamedWithItsLineAndAddsNothing) {
  const std::string json = benchmark_json;
  const std::string table = mixbench_text;
  const std::string line = to_json_line(far_result());
  const auto changed = [&](const char* from, const std::string& to) {
    return line + replace_first_copy(line, from, to);
  };
  const std::string good = write_file(scratch / "good", table);
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {" \n", "in is empty"},
           {"hello", "in is none of"},
           {std::string("a\nb\0", 4), "in, line 2: it is binary"},
           {"{\"results\": []}", "in is a listing"},
           {json.substr(0, json.size() - 3), "in, line 11: not valid JSON"},
           {replace_first_copy(json, "\"us\"", "\"days\""), "in, line 3: a benchmark needs"},
           {replace_first_copy(json, "2e3", "2,5"), "in, line 6: not valid JSON"},
           {replace_first_copy(json, "2e3", "-1"), "in, line 6: real_time must be"},
           {"{\"context\": " + std::string(2 << 20, '['), "nested more than"},
           {R"({"context": ")" + std::string(2 << 20, 'x'), "for each entry"},
           {replace_first_copy(json, "2024-05-06T", "06/05/2024 "), "in, line 1: the date '06/05"},
           {json + "\n{\"cont", "in, line 13: not valid JSON"},
           {"log: " + json, "in, line 3: this is part of a result"},
           {table.substr(0, table.size() - 36), "in, line 8: the file ends before"},
           {replace_first_copy(table, "2.00", "2,00"), "in, line 7: there are 14 values"},
           {replace_first_copy(table, "2.00", "nan"), "in, line 7: only some"},
           {replace_first_copy(table, "Integer", "Octal"), "in, line 5: the group"},
           {table + table.substr(table.find("---")), "in, line 10: this table lacks"},
           {line + line.substr(0, 50), "in, line 2: this is not a whole result"},
           {line + "{}", "in, line 2: this has no id"},
           {changed("aaaa", "../a"), "in, line 2: id must be 32"},
           {changed("RESULT_STATUS_OK", "FINE"), "in, line 2: status is"},
           {changed("\"far\"", '"' + std::string(300, 'x') + '"'), "in, line 2: node has 300"},
           {changed("\"metrics\":{", R"("metrics":{"a":"NaN")"),
            "in, line 2: metrics.value is not"},
           {changed("\"metrics\"", R"("timing":{"median_s":-1},"metrics")"),
            "in, line 2: the times"}}) {
    EXPECT_TRUE(
        exited(daemon.benchctl({"import", good, write_file(scratch / "in", text)}), 2, message));
  }
  EXPECT_TRUE(exited(daemon.benchctl({"import", scratch / "none"}), 2, "No such file"));
  EXPECT_TRUE(exited(import_text(line, {"--node", "x"}), 2, "never change"));
  EXPECT_THAT(stored(), IsEmpty());
}

TEST_F(Import, NothingIsStoredOrHeldUpUntilTheLastMessage) {
  const client::Notify ignore = [](const std::string&) {};
  client::Client client(client::choose_server(daemon.address(), ignore), ignore);
  v1::ImportResultsRequest part;
  *part.add_results() = far_result();
  EXPECT_THAT(
      [&] {
        client.import_results([&](const client::Client::ImportSink& send) {
          send(part);
          EXPECT_TRUE(exited(submit({}), 0));
        });
      },
      testing::ThrowsMessage<Error>(HasSubstr("before a message marked as the last")));
  EXPECT_THAT(stored({"--node", "far"}), IsEmpty());
}

TEST_F(Import, AForeignResultCannotPassForOneOfOurs) {
  const v1::Result real = submit({}).results.at(0);
  v1::ImportResultsRequest part;
  part.set_last(true);
  v1::Result& forged = *part.add_results() = real;
  forged.clear_id();
  forged.set_suite("quick");
  forged.mutable_work()->set_probes_ceilings(true);
  const client::Notify ignore = [](const std::string&) {};
  client::Client(client::choose_server(daemon.address(), ignore), ignore)
      .import_results([&](const client::Client::ImportSink& send) { send(part); });

  const v1::Result taken = stored().at(1);
  EXPECT_NE(taken.problem_key(), real.problem_key());
  EXPECT_NE(taken.node_id(), real.node_id());
  EXPECT_NE(taken.device().id(), real.device().id());
  EXPECT_EQ(taken.job_id() + taken.suite(), "");
  EXPECT_FALSE(taken.has_work() || taken.has_validation());
}

TEST_F(Import, OurOwnResultsNeedATokenForTheirNodeWhichSpeaksForNoOther) {
  TcpNode hub(options());
  const v1::Result local = hub.daemon.ask({"submit", "fake"}).results.at(0);
  v1::Result other = far_result();
  other.set_id(std::string(32, 'e'));
  other.set_node("elsewhere");
  other.set_node_id(std::string(32, 'e'));
  other.mutable_device()->set_id("e");
  ASSERT_TRUE(exited(hub.daemon.benchctl({"import", "-"}, to_json_line(other)), 0));

  const std::string plain = hub.token("plain", {"--role", "submit"});
  const std::string pusher = hub.token("pusher", {"--role", "submit", "--nodes", "f*r"});
  const auto push = [&](const std::string& token, const v1::Result& changes) {
    v1::Result result = far_result();
    result.MergeFrom(changes);
    return hub.holding(token, {"import", write_file(scratch / "in", to_json_line(result))});
  };
  EXPECT_TRUE(exited(push(plain, {}), 3, "in, line 1: this result speaks for the node 'far'"));
  EXPECT_TRUE(exited(push(pusher, other), 3, "yours is for f*r"));
  for (const v1::Result& victim : {local, other}) {
    v1::Result claim;
    claim.set_node_id(victim.node_id());
    EXPECT_TRUE(exited(push(pusher, claim), 3, "its node_id belongs"));
    claim.Clear();
    claim.mutable_device()->set_id(victim.device().id());
    EXPECT_TRUE(exited(push(pusher, claim), 3, "its device.id belongs"));
  }
  v1::Result claim;
  claim.set_job_id(local.job_id());
  EXPECT_TRUE(exited(push(pusher, claim), 3, "its job_id belongs"));

  EXPECT_TRUE(exited(push(pusher, {}), 0));
  EXPECT_EQ(hub.daemon.ask({"results", "--node", "far"}).results.at(0).pushed_by(), "token:pusher");
  EXPECT_TRUE(exited(hub.holding(plain, {"import", write_file(scratch / "in", mixbench_text)}), 0));
}

TEST_F(Import, RealOutputsOfOtherPrograms) {
  const char* data = std::getenv("BENCHD_TEST_DATA");
  if (data == nullptr) {
    GTEST_SKIP() << "BENCHD_TEST_DATA is not set";
  }
  for (const auto& [name, count] :
       std::map<std::string, int>{{"gbench-counters-error.json", 40},
                                  {"gbench-repetitions.json", 19},
                                  {"mixbench-cpu.txt", 26 * 3},
                                  {"mixbench-cuda-rtx2070.txt", 33 * 4},
                                  {"mixbench-hip.txt", 33 * 5},
                                  {"mixbench-opencl-adreno530.txt", 33 * 2},
                                  {"mixbench-opencl-r9nano.txt", 33 * 3}}) {
    const Outcome outcome =
        daemon.benchctl({"import", std::filesystem::path(data) / "imports" / name});
    EXPECT_EQ(outcome.out, fmt::format("Added {} results\n", count)) << outcome.err;
  }
  // The file's own median of these repetitions.
  EXPECT_NEAR(stored({"--param", "name=BM_EdgeCreation"}).at(0).timing().median_s(),
              1.4399593076322841e-8, 1e-20);
  EXPECT_THAT(stored({"--status", "failed"}), SizeIs(1));
}

}  // namespace
}  // namespace benchd::e2e
