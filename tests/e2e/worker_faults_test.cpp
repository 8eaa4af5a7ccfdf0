#include <csignal>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class WorkerFaults : public FakeNode {
 protected:
  using FakeNode::FakeNode;

  // Returns the error of the bad case.
  std::string expect_only_the_bad_case_to_fail(const std::string& act) {
    const Reply reply = submit({"--act", "succeed," + act + ",linger"});
    EXPECT_TRUE(exited(reply, 1));
    EXPECT_EQ(reply.jobs.at(0).state(), v1::JOB_STATE_FAILED);
    EXPECT_THAT(statuses(reply),
                ElementsAre(v1::RESULT_STATUS_OK, v1::RESULT_STATUS_FAILED, v1::RESULT_STATUS_OK));
    EXPECT_FALSE(reply.results.at(1).has_timing());
    return reply.results.at(1).error();
  }
};

TEST_F(WorkerFaults, ACrashFailsOneCase) {
  EXPECT_THAT(expect_only_the_bad_case_to_fail("crash"),
              testing::ContainsRegex("SEGV|Segmentation"));
}

TEST_F(WorkerFaults, AnExitWithoutAResultFailsOneCase) {
  EXPECT_THAT(expect_only_the_bad_case_to_fail("quit"), Not(IsEmpty()));
}

TEST_F(WorkerFaults, RubbishFailsOneCase) {
  EXPECT_THAT(expect_only_the_bad_case_to_fail("rubbish"), Not(IsEmpty()));
}

TEST_F(WorkerFaults, AnOverlongLineFailsOneCase) {
  EXPECT_THAT(expect_only_the_bad_case_to_fail("long-line"), HasSubstr("line"));
}

TEST_F(WorkerFaults, AnInvalidResultHasNoRatesAndFailsTheJob) {
  const Reply reply = submit({"--act", "invalid,succeed"});
  EXPECT_TRUE(exited(reply, 1));
  ASSERT_THAT(statuses(reply), ElementsAre(v1::RESULT_STATUS_INVALID, v1::RESULT_STATUS_OK));
  EXPECT_TRUE(reply.results[0].metrics().empty());
  EXPECT_EQ(reply.results[0].error(), "the answer is wrong");
}

TEST_F(WorkerFaults, CancelKillsTheWholeProcessGroupAndKeepsFinishedResults) {
  const std::string id = detach({"--act", "succeed,fork"});
  const pid_t child = await("child", "case");
  const pid_t worker = await("start", "case");

  const Reply cancelled = daemon.ask({"cancel", id});
  ASSERT_TRUE(exited(cancelled, 0));
  EXPECT_EQ(cancelled.jobs.at(0).state(), v1::JOB_STATE_CANCELLED);
  EXPECT_TRUE(eventually([&] { return !is_running(worker) && !is_running(child); }));

  const Reply waited = daemon.ask({"wait", id});
  EXPECT_TRUE(exited(waited, 1, "cancelled"));
  EXPECT_EQ(waited.results.at(0).status(), v1::RESULT_STATUS_OK);
  EXPECT_TRUE(exited(submit({}), 0));
}

TEST_F(WorkerFaults, ATimeOutKillsTheWholeProcessGroup) {
  const Reply reply = submit({"--act", "fork", "--timeout", "2s"});
  EXPECT_TRUE(exited(reply, 1, "time"));
  EXPECT_EQ(reply.jobs.at(0).state(), v1::JOB_STATE_FAILED);
  const pid_t child = await("child", "case");
  const pid_t worker = await("start", "case");
  EXPECT_TRUE(eventually([&] { return !is_running(worker) && !is_running(child); }));
}

TEST_F(WorkerFaults, AWorkerDiesWithItsDaemon) {
  detach({"--act", "hang"});
  const pid_t worker = await("start", "case");
  ASSERT_TRUE(is_running(worker));
  daemon.stop(SIGKILL);
  EXPECT_TRUE(eventually([&] { return !is_running(worker); }));
}

TEST_F(WorkerFaults, AWorkerIsTheFirstToGoWhenMemoryRunsOut) {
  occupy("cpu", "a");
  const std::string process = "/proc/" + std::to_string(await("start", "a"));
  EXPECT_EQ(read_file(process + "/oom_score_adj"), "1000\n");
}

class SilentWorker : public WorkerFaults {
 protected:
  SilentWorker() : WorkerFaults("worker_silence_limit = \"2s\"\n") {}
};

TEST_F(SilentWorker, AHangFailsOneCase) {
  EXPECT_THAT(expect_only_the_bad_case_to_fail("hang"), Not(IsEmpty()));
}

}  // namespace
}  // namespace benchd::e2e
