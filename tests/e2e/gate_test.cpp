// Gating a build: `compare --fail-on-slower`, `history`, and the manual's page on them.

#include <fmt/core.h>

#include <filesystem>

#include "benchd/v1/history.pb.h"
#include "common/model/json.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class Gating : public FakeNode {
 protected:
  // Each commit is another revision, and so another series.
  void build(const std::string& commit, double slowdown, const Words& flags = {"--repeat", "3"}) {
    write_file(scratch / "gpu0.slowdown", std::to_string(slowdown));
    write_file(scratch / "gpu0.result",
               fmt::format(R"({{"harness_revision": 1, "problem_version": 1, "variant_revision": {},
                              "environment": {{"driver_version": "55{}.90.07"}} {}}})",
                           revision_, revision_, std::exchange(spoiler, "")));
    ++revision_;
    submit(Words{"--tag", "commit=" + commit} + flags);
  }

  [[nodiscard]] Outcome gate(const std::string& before, const std::string& after,
                             const Words& flags = {}) const {
    return daemon.benchctl(
        Words{"compare", "commit=" + before, "commit=" + after, "--fail-on-slower", "5%"} + flags);
  }

  std::string spoiler;

 private:
  int revision_ = 0;
};

TEST_F(Gating, OnlyASignificantLossOfThatSizeFails) {
  build("a", 1);
  build("little", 1.04);
  build("much", 1.25);
  build("once", 1.08, {});
  EXPECT_TRUE(exited(gate("a", "little"), 0));
  EXPECT_TRUE(exited(gate("much", "a"), 0));
  const Outcome failed = gate("a", "much");
  EXPECT_TRUE(exited(failed, 4));
  EXPECT_THAT(failed.out, AllOf(HasSubstr("Failed: 1 slower by 5%"), HasSubstr("20.0% slower")));
  EXPECT_TRUE(exited(gate("a", "once"), 2, "--repeat 5"));
  EXPECT_THAT(gate("a", "once", {"--format", "junit"}).out, HasSubstr("<skipped"));
  EXPECT_TRUE(
      exited(daemon.benchctl({"compare", "fake", "--fail-on-slower", "5%"}), 2, "two sides"));
  EXPECT_TRUE(exited(daemon.benchctl({"compare", "a=b", "a=c", "--fail-on-slower", "5"}), 2, "5%"));
}

TEST_F(Gating, SingleRunsShowALargeLoss) {
  build("a", 1, {});
  build("b", 1.01, {});
  build("c", 1.09, {});
  build("d", 1.56, {});
  build("e", 1, {});
  EXPECT_TRUE(exited(gate("a", "b"), 0));
  EXPECT_TRUE(exited(gate("b", "c"), 2, "--repeat 5"));
  EXPECT_TRUE(exited(gate("c", "d"), 4));
  EXPECT_TRUE(exited(gate("d", "e"), 0));
  EXPECT_THAT(
      daemon.benchctl({"history", "--by", "commit"}).out,
      testing::ContainsRegex("-1.0%\n[^\n]*cannot judge\n[^\n]*slower[^\n]*\n[^\n]*faster"));
  spoiler = R"(, "timing": {"ci95_low_s": 0.001, "ci95_high_s": 0.002})";
  build("unsteady", 1.43, {});
  EXPECT_TRUE(exited(gate("e", "unsteady"), 2, "--repeat 5"));
}

TEST_F(Gating, OneWildRunHidesNoLoss) {
  build("a", 1, {"--repeat", "5"});
  build("b", 5, {});
  write_file(scratch / "gpu0.slowdown", "1.43");
  submit({"--tag", "commit=b", "--repeat", "2"});
  EXPECT_TRUE(exited(gate("a", "b"), 4));
}

TEST_F(Gating, ABusyRunnerIsStillJudged) {
  build("a", 1);
  build("b", 2, {});
  write_file(
      scratch / "gpu0.result",
      R"({"harness_revision": 1, "problem_version": 1, "variant_revision": 1, "flags": ["contended"]})");
  submit({"--tag", "commit=b", "--repeat", "4"});
  const Outcome failed = gate("a", "b");
  EXPECT_TRUE(exited(failed, 4));
  EXPECT_THAT(failed.out, HasSubstr("50.0% slower, in contended runs"));
}

TEST_F(Gating, ACaseThatIsInvalidOrGoneFails) {
  build("a", 1, {"--repeat", "2", "--variant", "slow,fast", "--size", "1,2"});
  build("fewer", 1, {"--repeat", "2", "--size", "1,2"});
  spoiler = R"(, "status": "RESULT_STATUS_INVALID", "error": "<b>|wrong")";
  build("wrong", 1, {"--size", "1,2"});
  EXPECT_TRUE(exited(gate("a", "fewer", {"--format", "json"}), 4, "0 invalid, 2 gone"));
  EXPECT_TRUE(exited(gate("fewer", "a", {"--format", "json"}), 0, "2 not tested and 2 passed"));
  const Outcome junit = gate("fewer", "wrong", {"--format", "junit"});
  EXPECT_TRUE(exited(junit, 4, "2 invalid, 0 gone"));
  EXPECT_THAT(junit.out,
              HasSubstr(R"(<failure type="invalid" message="invalid: &lt;b&gt;|wrong">)"));
  EXPECT_THAT(gate("fewer", "wrong", {"--format", "markdown"}).out,
              AllOf(testing::StartsWith("**Failed"), HasSubstr(R"(\<b\>\|wrong |)")));
}

TEST_F(Gating, TheEnvironmentIsAFilterAndASide) {
  build("a", 1);
  build("b", 2);
  EXPECT_THAT(daemon.ask({"results", "--env", "driver_version=551"}).results, SizeIs(3));
  EXPECT_THAT(daemon.ask({"results", "--env", "driver_version=55"}).results, IsEmpty());
  EXPECT_THAT(
      daemon.benchctl({"compare", "fake", "driver_version=550.90", "driver_version=551.90"}).out,
      HasSubstr("slower"));
  EXPECT_THAT(daemon.benchctl({"results", "--format", "csv"}).out,
              AllOf(HasSubstr("environment.driver_version"), HasSubstr("551.90.07")));
}

TEST_F(Gating, AHistoryCrossesRevisionsAndMarksTheSteps) {
  build("z", 1);
  build("y", 1.01);
  build("x", 1.4);
  spoiler = R"(, "status": "RESULT_STATUS_INVALID")";
  build("w", 1);
  build("v", 1);
  submit({});
  v1::QueryHistoryResponse reply;
  parse_json(daemon.benchctl({"history", "fake", "--by", "commit", "--format", "json"}).out, reply);
  ASSERT_EQ(reply.histories_size(), 1);
  Words steps;
  for (const v1::HistoryPoint& point : reply.histories(0).points()) {
    steps.push_back(point.label() + v1::Verdict_Name(point.verdict()).substr(7));
  }
  EXPECT_THAT(steps, ElementsAre("z_UNSPECIFIED", "y_OK", "x_SLOWER", "w_FAULTY", "v_FASTER"));
  EXPECT_NEAR(reply.histories(0).points(4).ratio(), 1.4, 1e-9);
  EXPECT_THAT(
      daemon.benchctl({"history", "--by", "driver_version", "--limit", "2"}).out,
      AllOf(HasSubstr("554.90.07"), Not(HasSubstr("550.90.07")), HasSubstr("and 3 before")));
  EXPECT_TRUE(exited(daemon.benchctl({"history", "fake", "--by", "comit"}), 2, "'comit'"));
}

class CiPage : public testing::Test {
 protected:
  // The page's fenced blocks of one language.
  static Words blocks(const std::string& language) {
    const std::string page = read_file(BENCHD_DEPLOY_DIR "/../docs/using/ci.md");
    const std::string fence = "```" + language + "\n";
    Words found;
    for (std::size_t at = page.find(fence); at != std::string::npos; at = page.find(fence, at)) {
      at += fence.size();
      found.push_back(page.substr(at, page.find("```", at) - at));
    }
    return found;
  }

  void build(const std::string& folder, int speed, const std::string& answer = "right") const {
    std::filesystem::create_directories(work / folder);
    write_file(work / folder / "kern.toml", blocks("toml").at(0));
    std::filesystem::permissions(
        write_file(work / folder / "kern",
                   fmt::format("#!/bin/sh\necho Speed: {} MLUPS Answer: {}\n", speed, answer)),
        std::filesystem::perms::owner_all);
  }

  [[nodiscard]] Outcome run_job(std::size_t block, Environment environment) const {
    std::filesystem::remove_all(work / "before");
    std::filesystem::remove_all(work / "after");
    environment.insert({{"BENCHD_LOCK_DIR", home / "locks"},
                        {"BENCHD_TOKEN", ""},
                        {"XDG_CONFIG_HOME", home.path()},
                        {"XDG_STATE_HOME", home / "state"}});
    const std::string script = "PATH=$1:$PATH; cd \"$2\"\n" + blocks("sh").at(block);
    return Process({.words = {"bash", "-ec", script, "job", installed("bin"), work.path()},
                    .environment = environment})
        .wait();
  }

  void SetUp() override {
    if (!exists(installed("libexec/benchd/benchd-worker-command"))) {
      GTEST_SKIP() << "there is no command worker";
    }
  }

  TemporaryDirectory work;
  TemporaryDirectory home;
};

TEST_F(CiPage, ItsJobWithNoServerFailsForASlowerOrAWrongBuild) {
  const Environment no_server{{"BENCHD_SERVER", ""}};
  build("base", 100);
  build(".", 98);
  EXPECT_TRUE(exited(run_job(0, no_server), 0));
  EXPECT_THAT(read_file(work / "report.md"), testing::StartsWith("**Passed"));
  build(".", 70);
  EXPECT_TRUE(exited(run_job(0, no_server), 4));
  EXPECT_THAT(read_file(work / "report.md"), HasSubstr("| 30.0% slower"));
  EXPECT_THAT(read_file(work / "junit.xml"), HasSubstr(R"(<failure type="slower")"));
  build(".", 100, "wrong");
  EXPECT_TRUE(exited(run_job(0, no_server), 4, "1 invalid"));
  EXPECT_FALSE(exists(home / "state")) << "a standing daemon was started";
}

TEST_F(CiPage, SlurmGivesItsNodesTheDefinition) {
  build(".", 100);
  std::filesystem::permissions(write_file(home / "sbatch", "#!/bin/sh\necho 7\n"),
                               std::filesystem::perms::owner_all);
  const std::string script =
      R"(PATH=$1:$PATH; cd "$2"; "$0" slurm kern.toml --cells 8 --output job --detach)";
  const Outcome queued =
      Process({.words = {"bash", "-c", script, installed("bin/benchctl"), home.path(), work.path()},
               .environment = {{"BENCHD_SERVER", ""}, {"BENCHD_LOCK_DIR", home / "locks"}}})
          .wait();
  ASSERT_TRUE(exited(queued, 0));
  EXPECT_THAT(read_file(work / "job/job.sh"), HasSubstr(" run kern.toml --cells 8 "));
}

TEST_F(CiPage, ItsJobWithAHubKeepsTheHistory) {
  const Daemon hub({.worker_directory = installed("libexec/benchd/tests/fake-workers")});
  const auto push = [&](const std::string& commit, int speed) {
    build(".", speed);
    return run_job(1, {{"BENCHD_SERVER", hub.address()}, {"BASE", "c1"}, {"COMMIT", commit}});
  };
  EXPECT_TRUE(exited(push("c1", 100), 2)) << "the first has nothing to be compared with";
  EXPECT_TRUE(exited(push("c2", 101), 0));
  const Outcome slowed = push("c3", 70);
  EXPECT_TRUE(exited(slowed, 4));
  EXPECT_THAT(slowed.out, testing::ContainsRegex("c3 [^\n]* -30.7% +slower"));
  EXPECT_THAT(read_file(work / "kern.svg"), HasSubstr(">c3</text>"));
}

}  // namespace
}  // namespace benchd::e2e
