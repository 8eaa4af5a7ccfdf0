// `benchctl run`, and `benchctl slurm` as far as it goes without Slurm: tests/slurm has the rest.

#include <sched.h>

#include <csignal>
#include <filesystem>

#include "client/connection/server.h"
#include "tests/e2e/tcp_node.h"

namespace benchd::e2e {
namespace {

class RunOnce : public FakeNode {
 protected:
  Process start_here(const Words& words, Environment environment = {},
                     const Words& wrapper = {}) const {
    environment.insert({{"BENCHD_SERVER", ""},
                        {"BENCHD_TOKEN", ""},
                        {"BENCHD_LOCK_DIR", scratch / "locks"},
                        {"SLURM_JOB_ID", ""},
                        {"SLURMD_NODENAME", "n1"},
                        {"TMPDIR", temporary.path()},
                        {"XDG_RUNTIME_DIR", scratch.path()},
                        {"XDG_CONFIG_HOME", home.path()},
                        {"XDG_STATE_HOME", home.path()}});
    return Process({.words = wrapper + Words{"env", "-C", home.path(), installed("bin/benchctl")} +
                             words + Words{"--format", "json"},
                    .environment = environment});
  }
  Words fake_run(const Words& flags) const {
    return Words{"run",          "fake",         "--dir",
                 scratch.path(), "--worker-dir", options().worker_directory} +
           flags;
  }
  Reply run_fake(const Words& flags, const Environment& environment = {}) const {
    return parse_reply(start_here(fake_run(flags), environment).wait());
  }
  Words files_at_home() const {
    Words files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(home.path())) {
      if (entry.is_regular_file()) {
        files.push_back(entry.path());
      }
    }
    return files;
  }

  TemporaryDirectory home;
  TemporaryDirectory temporary;
};

TEST_F(RunOnce, IdsFollowFromTheNodesNameAndNothingIsLeftBehind) {
  const auto identity = [&](const Words& flags) {
    const v1::Result result = run_fake(flags + Words{"--device", "cpu"}).results.at(0);
    return Words{result.node(), result.node_id(), result.device().id(), result.series_key()};
  };
  const Words first = identity({});
  EXPECT_EQ(first[0], "n1");
  // A hub's histories would be cut if a release changed this.
  EXPECT_EQ(first[1], "91776e40129c237b55b6b906e1d5d71a");
  EXPECT_EQ(identity({}), first);
  const Words other = identity({"--node-name", "n2"});
  for (std::size_t i = 0; i < first.size(); ++i) {
    EXPECT_NE(other[i], first[i]);
  }
  EXPECT_TRUE(is_empty(home.path()));
  EXPECT_TRUE(is_empty(temporary.path()));
}

TEST_F(RunOnce, AHubRecordsWhoPushedAndTakesOnlyTheTokensNodes) {
  TcpNode hub{options()};
  // The fake GPUs have the same ids as the hub's own.
  const Words push{"--device", "cpu", "--push", "--server", hub.address()};
  const Environment token{
      {"BENCHD_TOKEN", hub.token("rack", {"--role", "submit", "--nodes", "n*"})}};
  const Reply pushed = run_fake(push + Words{"--size", "1,2"}, token);
  ASSERT_TRUE(exited(pushed, 0, "Pushed 2 results"));
  EXPECT_THAT(files_at_home(), IsEmpty());
  const v1::Result stored = hub.daemon.ask({"show", pushed.results.at(0).id()}).results.at(0);
  EXPECT_EQ(stored.pushed_by(), "token:rack");
  EXPECT_EQ(stored.samples().seconds_size(), 1);

  EXPECT_TRUE(exited(run_fake(push + Words{"--node-name", "other"}, token), 3, "yours is for n*"));
  EXPECT_THAT(files_at_home(), SizeIs(1));
  EXPECT_THAT(hub.daemon.ask({"results"}).results, SizeIs(2));
}

TEST_F(RunOnce, AnAdminsPushIsRecordedToo) {
  ASSERT_TRUE(exited(run_fake({"--push", "--server", daemon.address()}), 0));
  EXPECT_THAT(daemon.ask({"results"}).results.at(0).pushed_by(), Not(IsEmpty()));
}

TEST_F(RunOnce, AFailedPushLeavesAFileToImport) {
  const Reply ran = run_fake({"--push", "--server", "unix:" + (scratch / "down").string()});
  EXPECT_TRUE(exited(ran, 3, " import benchd-n1-"));
  ASSERT_THAT(files_at_home(), SizeIs(1));
  ASSERT_TRUE(exited(daemon.benchctl({"import", files_at_home().front()}), 0));
  EXPECT_EQ(daemon.ask({"results"}).results.at(0).id(), ran.results.at(0).id());
}

TEST_F(RunOnce, OneThatIsKilledKeepsItsResultsAndTakesItsDaemonAlong) {
  std::size_t kept = 0;
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    const std::string label = std::to_string(signal);
    Process run =
        start_here(fake_run({"--act", "succeed,wait", "--label", label, "--output", "."}));
    ASSERT_TRUE(eventually([&] { return run.err().find("case 1/2") != std::string::npos; }));
    const pid_t worker = await("start", label);
    run.send(signal);
    EXPECT_TRUE(exited(run.wait(), 128 + signal, signal == SIGKILL ? "" : "import benchd-n1-"));
    EXPECT_TRUE(eventually([&] { return !is_running(worker) && is_empty(temporary.path()); }));
    ASSERT_TRUE(exited(daemon.benchctl(Words{"import"} + files_at_home()), 0));
    EXPECT_THAT(daemon.ask({"results"}).results, SizeIs(++kept));
  }
}

TEST_F(RunOnce, TwoOnOneHostRunSideBySideOnDifferentGpus) {
  Process first = start_here(fake_run({"--device", "gpu:0", "--act", "wait", "--label", "a"}));
  await("start", "a");
  EXPECT_TRUE(exited(run_fake({"--device", "gpu:1"}), 0));
  release("a");
  EXPECT_TRUE(exited(first.wait(), 0));
}

TEST_F(RunOnce, ItKeepsSavedFilesAndShowsTheLogOfAFailure) {
  ASSERT_TRUE(exited(run_fake({"--save", "--label", "kept"}), 0, "saved.bin"));
  EXPECT_EQ(read_file(files_at_home().at(0)), "kept");
  EXPECT_TRUE(exited(run_fake({"--act", "crash", "--label", "doomed"}), 1, "running doomed"));
}

TEST_F(RunOnce, WorkersGetItsCpusAndItsVisibleDevices) {
  const std::string cpu = std::to_string(::sched_getcpu());
  Process run = start_here(fake_run({"--act", "wait"}), {{"CUDA_VISIBLE_DEVICES", "3"}},
                           {"taskset", "--cpu-list", cpu});
  const std::string worker = "/proc/" + std::to_string(await("start", "case"));
  EXPECT_THAT(read_file(worker + "/status"), HasSubstr("Cpus_allowed_list:\t" + cpu + "\n"));
  EXPECT_THAT(read_file(worker + "/environ"), HasSubstr("CUDA_VISIBLE_DEVICES=3"));
  release("case");
  EXPECT_TRUE(exited(run.wait(), 0));
}

TEST_F(RunOnce, InAnAllocationSubmitBecomesRunUnlessThereIsADaemon) {
  if (client::SystemInstallation().exists()) {
    GTEST_SKIP() << "skipped: benchctl would use the system daemon that is installed here";
  }
  Words words = fake_run({});
  words.front() = "submit";
  const Reply ran = parse_reply(start_here(words, {{"SLURM_JOB_ID", "7"}}).wait());
  ASSERT_TRUE(exited(ran, 0, "benchctl run"));
  EXPECT_EQ(ran.results.at(0).node(), "n1");
  EXPECT_TRUE(is_empty(home.path()));
  EXPECT_TRUE(exited(start_here(fake({"--detach"}), {{"SLURM_JOB_ID", "7"}}).wait(), 2,
                     "--detach needs a standing daemon"));

  EXPECT_TRUE(exited(
      start_here(fake({}), {{"SLURM_JOB_ID", "7"}, {"BENCHD_SERVER", daemon.address()}}).wait(),
      0));
  ASSERT_TRUE(exited(daemon.benchctl({"drain", "slurm-job-7"}), 0));
  EXPECT_TRUE(
      exited(start_here(words, {{"SLURM_JOB_ID", "7"}, {"BENCHD_SERVER", daemon.address()}}).wait(),
             0, "not open to this Slurm job"));
  EXPECT_THAT(daemon.ask({"results"}).results, SizeIs(1));
}

TEST_F(RunOnce, MistakesAreCaughtBeforeAnythingIsMeasured) {
  EXPECT_TRUE(exited(run_fake({"--server", daemon.address()}), 2, "add --push"));
  EXPECT_TRUE(exited(run_fake({"--output", write_file(scratch / "file", "") + "/below"}), 2,
                     "cannot keep the results"));
  EXPECT_TRUE(exited(run_fake({"--size", "2000000", "--output", "."}), 2, "of memory"));

  Words slurm = fake_run({});
  slurm.front() = "slurm";
  EXPECT_TRUE(exited(start_here(slurm + Words{"--sise", "1"}).wait(), 2, "--size"));
  EXPECT_TRUE(exited(start_here(slurm + Words{"--variant", "fsat"}).wait(), 2, "fast"));
  EXPECT_TRUE(exited(start_here(slurm + Words{"--output", scratch.path()}).wait(), 2, "empty"));
  EXPECT_TRUE(exited(start_here(slurm + Words{"--input", "-"}).wait(), 2, "standard input"));
  EXPECT_THAT(history(), IsEmpty());
  EXPECT_TRUE(is_empty(home.path()));
}

TEST_F(RunOnce, ATransientDaemonRefusesAStateThatExists) {
  const std::string precious = write_file(home / "benchd.db", "precious");
  const Launch launch{
      .words = {installed("bin/benchd"), "--transient", "--state-dir", home.path()}};
  EXPECT_TRUE(exited(Process(launch).wait(), 1, "exists"));
  EXPECT_EQ(read_file(precious), "precious");
}

}  // namespace
}  // namespace benchd::e2e
