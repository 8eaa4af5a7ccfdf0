#include <csignal>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class Restart : public FakeNode {
 protected:
  void expect_recovery_from(int signal) {
    const std::string running = detach({"--act", "succeed,wait", "--label", "first"});
    const std::string queued = detach({"--label", "second"});
    ASSERT_TRUE(eventually([&] { return job(running).result_count() == 1; }));
    const std::string finished_result = daemon.ask({"show", running}).results.at(0).id();

    daemon.stop(signal);
    daemon.start();

    EXPECT_TRUE(exited(daemon.ask({"wait", queued}), 0));
    const Reply interrupted = daemon.ask({"wait", running});
    EXPECT_TRUE(exited(interrupted, 1, "interrupted"));
    EXPECT_EQ(interrupted.jobs.at(0).state(), v1::JOB_STATE_INTERRUPTED);
    ASSERT_THAT(statuses(interrupted), ElementsAre(v1::RESULT_STATUS_OK));
    EXPECT_EQ(interrupted.results[0].id(), finished_result);
  }
};

TEST_F(Restart, AfterAKillQueuedJobsRunAndTheRunningOneKeepsItsResults) {
  expect_recovery_from(SIGKILL);
}

TEST_F(Restart, AnOrderlyStopLeavesTheSame) { expect_recovery_from(SIGTERM); }

TEST_F(Restart, TheNodeAndItsDevicesKeepTheirIds) {
  const v1::Result before = submit({"--device", "cpu"}).results.at(0);
  EXPECT_TRUE(exited(daemon.stop(SIGTERM), 0));
  daemon.start();
  const v1::Result after = submit({"--device", "cpu"}).results.at(0);
  EXPECT_EQ(after.node_id(), before.node_id());
  EXPECT_EQ(after.device().id(), before.device().id());
  EXPECT_EQ(after.series_key(), before.series_key());
}

TEST_F(Restart, ARequestIdGivesTheSameJobsEvenAfterAKill) {
  const Words request{"--device", "gpu", "--request-id", "nightly-7"};
  const Reply first = submit(request);
  ASSERT_THAT(first.jobs, SizeIs(2));
  daemon.stop(SIGKILL);
  daemon.start();

  const Reply again = submit(request);
  ASSERT_THAT(again.jobs, SizeIs(2));
  EXPECT_EQ(again.jobs[0].id(), first.jobs[0].id());
  EXPECT_EQ(again.results.at(1).id(), first.results.at(1).id());
  EXPECT_TRUE(exited(submit(request + Words{"--size", "2"}), 2, "nightly-7"));
  EXPECT_THAT(daemon.ask({"jobs"}).jobs, SizeIs(2));
}

TEST_F(Restart, ASecondDaemonOnTheStateDirectoryIsRefusedAndDisturbsNothing) {
  const std::string id = occupy("cpu", "a");
  const Outcome second = Process(daemon.launch(daemon.address())).wait();
  EXPECT_NE(second.status, 0);
  EXPECT_THAT(second.err, HasSubstr("/state"));

  release("a");
  EXPECT_TRUE(exited(daemon.ask({"wait", id}), 0));
}

}  // namespace
}  // namespace benchd::e2e
