#include <set>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class Suites : public FakeNode {
 protected:
  Words suite(const std::string& toml, const Words& flags = {}) const {
    return Words{"submit", "--suite", write_file(scratch / "lab.toml", toml)} + flags;
  }

  // "ENTRY DEVICE" for each result.
  static Words runs(const Reply& reply) {
    Words all;
    for (const v1::Result& result : reply.results) {
      all.push_back(result.suite_entry() + " " + result.device().name());
    }
    return all;
  }

  [[nodiscard]] std::size_t job_count() const { return daemon.ask({"jobs"}).jobs.size(); }

  const std::string plain = "[[entry]]\nworkload = 'fake'\n";
  const std::string for_gpus = plain + "name = 'big'\ndevice = 'gpu'\nparams = { size = 2 }\n";
};

TEST_F(Suites, EachEntryRunsOnEveryDeviceThatItIsFor) {
  const Reply reply = daemon.ask(suite(plain + for_gpus, {"--tag", "why=test", "--wait-idle"}));
  ASSERT_TRUE(exited(reply, 0, "5 of 5 jobs succeeded"));
  EXPECT_THAT(runs(reply),
              ElementsAre("fake cpu", "fake gpu:0", "big gpu:0", "fake gpu:1", "big gpu:1"));
  for (const v1::Result& result : reply.results) {
    EXPECT_EQ(result.suite(), "lab");
    EXPECT_EQ(result.tags().at("why"), "test");
    EXPECT_EQ(result.request_id(), reply.jobs[0].request_id());
  }
  EXPECT_TRUE(reply.jobs[0].spec().wait_idle());
}

TEST_F(Suites, FlagsNarrowTheEntriesAndSetHowTheyAreMeasured) {
  const Reply reply = daemon.ask(suite(plain + for_gpus, {"--device", "cpu", "--save"}));
  EXPECT_TRUE(exited(reply, 0, "big: left out: it is only for gpu"));
  ASSERT_THAT(runs(reply), ElementsAre("fake cpu"));
  EXPECT_THAT(reply.results[0].artifacts(), SizeIs(1));
  EXPECT_TRUE(exited(daemon.ask(suite(plain + "variant = 'slow'", {"--variant", "fast"})), 2,
                     "only for slow"));
  EXPECT_TRUE(exited(daemon.ask(suite(plain, {"--size", "3"})), 2, "unknown flag --size"));
  EXPECT_TRUE(exited(daemon.ask(suite(plain, {"fake"})), 2, "does not go with 'fake'"));
  EXPECT_TRUE(exited(daemon.ask(suite(plain, {"--device", "gpu:7"})), 2, "there is no gpu:7"));
}

TEST_F(Suites, WhatADeviceCannotDoIsLeftOutEvenIfTheDeviceWasNamed) {
  const std::string toml =
      plain + "params = { size = [1, 2000000] }\n" + plain + "name = 'lib'\nvariant = 'absent'";
  const Reply reply = daemon.ask(suite(toml, {"--device", "gpu:0"}));
  EXPECT_TRUE(exited(reply, 0, "fake: left out fake fast on gpu:0: it needs"));
  EXPECT_THAT(reply.err, HasSubstr("libabsent is missing"));
  EXPECT_THAT(runs(reply), ElementsAre("fake gpu:0"));
}

TEST_F(Suites, AnEntryThatTheDaemonRefusesQueuesNothing) {
  EXPECT_TRUE(exited(daemon.ask(suite(plain + for_gpus + "repeat = 1000000")), 2, "entry 'big'"));
  EXPECT_EQ(job_count(), 0);
}

TEST_F(Suites, TheSameRequestIdGivesTheSameJobsAndNoOtherSuite) {
  const Words again{"--request-id", "once", "--detach", "--device", "cpu"};
  const Reply first = daemon.ask(suite(plain + for_gpus, again));
  EXPECT_EQ(daemon.ask(suite(plain + for_gpus, again)).jobs.at(0).id(), first.jobs.at(0).id());
  EXPECT_TRUE(exited(daemon.ask(suite(plain + for_gpus + plain + "name = 'more'", again)), 2,
                     "already used"));
  EXPECT_TRUE(exited(daemon.ask(suite(for_gpus, again)), 2, "already used"));
  EXPECT_EQ(job_count(), 1);
}

TEST_F(Suites, TheLongestMatchOfTheModelGivesTheMinimumAndTheTableMarksIt) {
  const Words words = suite(plain + "minimum = { fake = 1, 'Fake GPU' = 1e15, A100 = 2 }");
  const Reply reply = daemon.ask(words);
  EXPECT_TRUE(exited(reply, 4, "2 results fell short"));
  EXPECT_THAT(reply.err, HasSubstr("fake: the minimum for 'A100' matches no device"));
  EXPECT_TRUE(exited(daemon.benchctl({"wait", reply.jobs.at(0).id()}), 0));
  EXPECT_TRUE(exited(daemon.ask({"wait", reply.jobs.at(1).id()}), 4));
  EXPECT_TRUE(exited(daemon.benchctl({"watch", reply.jobs.at(1).id(), "--format", "json"}), 4));
  ASSERT_THAT(reply.results, SizeIs(3));
  EXPECT_EQ(reply.results[0].minimum(), 1);
  EXPECT_EQ(reply.results[1].minimum(), 1e15);

  const std::string table = daemon.benchctl(words).out;
  EXPECT_THAT(table, testing::ContainsRegex("fake +1.00 k things/s +LOW [^L]+LOW "));
  EXPECT_THAT(table, testing::ContainsRegex("gpu:1 +LOW +fake: 100% under its minimum of 1.00 P"));
  EXPECT_THAT(daemon.benchctl(words + Words{"--device", "cpu"}).out,
              AllOf(HasSubstr("minimum"), Not(HasSubstr("LOW"))));
}

TEST_F(Suites, AFailedCaseIsNamedAndTheRestGoOn) {
  const Outcome outcome = daemon.benchctl(suite(
      plain + "params = { act = ['invalid', 'succeed'] }\n" + for_gpus, {"--device", "gpu:0"}));
  EXPECT_TRUE(exited(outcome, 1, "1 of 2 jobs succeeded"));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("fake invalid: "), HasSubstr("big")));
}

TEST_F(Suites, InputsAreFoundBesideTheFileAndUploaded) {
  write_file(scratch / "data.bin", "abc");
  const Reply reply = daemon.ask(
      suite("\xEF\xBB\xBF[[entry]]\r\nworkload = 'fake'\r\nparams.input = 'data.bin'\r\n",
            {"--device", "cpu"}));
  ASSERT_TRUE(exited(reply, 0));
  EXPECT_EQ(reply.results.at(0).outputs().at("input_bytes"), 3);
  EXPECT_EQ(reply.jobs[0].spec().input_names().begin()->second, "data.bin");
}

TEST_F(Suites, AMistakeIsNamedWithItsFileAndLine) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"varaint = 'fast'", "unknown key 'varaint'; did you mean 'variant'"},
           {"variant = 'fats'", "unknown variant 'fats'"},
           {"device = 'gpus'", "unknown device 'gpus'"},
           {"params = { sise = 1 }", "unknown parameter 'sise'"},
           {"params = { size = 0 }", "--size"},
           {"params = { size = [] }", "size is an empty list"},
           {"params = { input = 'none' }", "cannot read"},
           {"minimum = 5", "minimum must be a table"},
           {"minimum = { H100 = nan }", "the minimum for 'H100' must be a number"},
           {"repeat = 1.5", "repeat must be"},
           {"timeout = 'soon'", "timeout must be"},
           {"[[entry]]", "this entry names no workload"},
           {plain, "another entry is named 'fake'"},
           {"= 3", ""}}) {
    EXPECT_TRUE(exited(daemon.benchctl(suite(plain + line)), 2, "lab.toml, line 3: " + cause));
  }
  EXPECT_TRUE(exited(daemon.benchctl(suite("")), 2, "has no [[entry]]"));
  EXPECT_TRUE(exited(daemon.benchctl({"submit", "--suite", "quik"}), 2, "quick, standard or"));
  EXPECT_EQ(job_count(), 0);
}

TEST_F(Suites, ABuiltInSuiteLeavesOutTheWorkloadsThatANodeLacks) {
  EXPECT_TRUE(exited(daemon.benchctl({"submit", "--suite", "quick"}), 2,
                     "nothing of the suite can run here; mixbench-memory: left out: unknown"));
}

TEST(BuiltInSuites, PlanEveryWorkloadThatTheCpuCanRun) {
  const Daemon daemon;
  for (const std::string name : {"quick", "standard"}) {
    // The time-out ends each job as it starts.
    const Reply reply =
        daemon.ask({"submit", "--suite", name, "--device", "cpu", "--detach", "--timeout", "1ms"});
    ASSERT_TRUE(exited(reply, 0));
    std::set<std::string> workloads;
    for (const v1::Job& job : reply.jobs) {
      workloads.insert(job.workload());
    }
    EXPECT_THAT(workloads, testing::IsSupersetOf(
                               {"bem", "bicgstab", "cache", "gemm", "mixbench", "nbody", "spmv"}));
    for (const std::string other : {"tensor", "transfer"}) {
      EXPECT_TRUE(workloads.contains(other) ||
                  reply.err.find(other + ": left out") != std::string::npos);
    }
  }
}

}  // namespace
}  // namespace benchd::e2e
