#include <csignal>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

using Holds = FakeNode;

TEST_F(Holds, JobsWaitThroughARestartUntilTheLastIsReleased) {
  for (const char* name : {"one", "two", "one"}) {
    ASSERT_TRUE(exited(daemon.benchctl({"drain", name}), 0, "Drained"));
  }
  const Reply queued = submit({"--detach"});
  ASSERT_TRUE(exited(queued, 0, "drained by one, two, so its jobs wait"));
  const std::string id = queued.jobs.at(0).id();
  daemon.stop(SIGKILL);
  daemon.start();
  for (const char* command : {"devices", "nodes"}) {
    EXPECT_THAT(daemon.benchctl({command}).out, HasSubstr("drained by one, two"));
  }
  EXPECT_THAT(daemon.benchctl({"doctor"}).out, HasSubstr("benchctl resume two"));

  const Outcome left = daemon.benchctl({"resume", "one", "--format", "csv"});
  EXPECT_THAT(left.out, AllOf(HasSubstr("\ntwo,"), Not(HasSubstr("\none,"))));
  EXPECT_EQ(job(id).state(), v1::JOB_STATE_QUEUED);
  EXPECT_THAT(history(), IsEmpty());

  EXPECT_TRUE(exited(daemon.benchctl({"resume", "two"}), 0, "No holds"));
  EXPECT_TRUE(exited(daemon.benchctl({"wait", id}), 0));
  EXPECT_THAT(daemon.benchctl({"devices"}).out, Not(HasSubstr("drained")));
}

TEST_F(Holds, WaitingLetsTheRunningJobFinishAndStartsNoOther) {
  const std::string running = occupy("gpu:0", "first");
  const std::string next = detach({"--device", "gpu:0", "--label", "second"});
  Process drain = daemon.start_benchctl({"drain", "repair", "--wait"});
  ASSERT_TRUE(eventually([&] { return !drain.err().empty(); }));
  EXPECT_FALSE(drain.has_exited());
  release("first");
  EXPECT_TRUE(exited(drain.wait(), 0, "Waiting for 1 running job"));
  EXPECT_TRUE(exited(daemon.benchctl({"wait", running}), 0));
  EXPECT_EQ(job(next).state(), v1::JOB_STATE_QUEUED);
}

TEST_F(Holds, AJobThatOutlastsItsGraceIsInterrupted) {
  const std::string id = occupy("cpu", "long");
  const pid_t worker = await("start", "long");
  EXPECT_TRUE(exited(daemon.benchctl({"drain", "slurm", "--interrupt-after", "10ms"}), 0));
  EXPECT_FALSE(is_running(worker));
  EXPECT_TRUE(exited(daemon.benchctl({"wait", id}), 1, "it gave way to the hold slurm"));
  EXPECT_EQ(job(id).state(), v1::JOB_STATE_INTERRUPTED);
}

TEST_F(Holds, AWaitFailsIfItsHoldIsReleased) {
  occupy("cpu", "long");
  Process drain = daemon.start_benchctl({"drain", "repair", "--wait"});
  ASSERT_TRUE(eventually([&] { return !drain.err().empty(); }));
  ASSERT_TRUE(exited(daemon.benchctl({"resume", "repair"}), 0));
  EXPECT_TRUE(exited(drain.wait(), 1, "released meanwhile"));
}

TEST_F(Holds, BadNamesAreRefused) {
  for (const std::string& name : Words{"", "two words", ".dot", std::string(65, 'x')}) {
    EXPECT_TRUE(exited(daemon.benchctl({"drain", name}), 2, "a hold's name"));
  }
  ASSERT_TRUE(exited(daemon.benchctl({"drain", "repair"}), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"resume", "repiar"}), 2, "repair"));
}

}  // namespace
}  // namespace benchd::e2e
