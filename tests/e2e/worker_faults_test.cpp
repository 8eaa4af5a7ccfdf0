#include <algorithm>
#include <csignal>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class WorkerFaults : public FakeNode {
 protected:
  using FakeNode::FakeNode;

  // Returns the error of the bad case.
  std::string expect_only_the_bad_case_to_fail(const std::string& act,
                                               v1::FailureCause cause = v1::FAILURE_CAUSE_DEVICE) {
    const Reply reply = submit({"--act", "succeed," + act + ",linger"});
    EXPECT_TRUE(exited(reply, 1));
    EXPECT_EQ(reply.jobs.at(0).state(), v1::JOB_STATE_FAILED);
    EXPECT_THAT(statuses(reply),
                ElementsAre(v1::RESULT_STATUS_OK, v1::RESULT_STATUS_FAILED, v1::RESULT_STATUS_OK));
    EXPECT_FALSE(reply.results.at(1).has_timing());
    EXPECT_EQ(reply.results.at(1).failure_cause(), cause);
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
  EXPECT_THAT(expect_only_the_bad_case_to_fail("rubbish", v1::FAILURE_CAUSE_HOST), Not(IsEmpty()));
}

TEST_F(WorkerFaults, AnOverlongLineFailsOneCase) {
  EXPECT_THAT(expect_only_the_bad_case_to_fail("long-line", v1::FAILURE_CAUSE_HOST),
              HasSubstr("line"));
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

TEST_F(WorkerFaults, ASignalFromOutsideIsNotTheDevicesFault) {
  for (const auto& [signal, cause] : {std::pair(SIGKILL, v1::FAILURE_CAUSE_OUT_OF_MEMORY),
                                      std::pair(SIGTERM, v1::FAILURE_CAUSE_STOPPED)}) {
    const std::string label = std::to_string(signal);
    const std::string id = occupy("cpu", label);
    ::kill(await("start", label), signal);
    EXPECT_EQ(daemon.ask({"wait", id}).results.at(0).failure_cause(), cause);
  }
}

TEST_F(WorkerFaults, AWorkerThatCannotStartIsTheHostsFault) {
  DaemonOptions chosen = options();
  const std::filesystem::path worker = scratch / "workers/benchd-worker-fake";
  std::filesystem::copy(std::exchange(chosen.worker_directory, worker.parent_path()),
                        worker.parent_path());
  const Daemon other(chosen);
  const std::string id =
      other.ask(fake({"--act", "wait", "--repeat", "2", "--detach"})).jobs.at(0).id();
  await("start", "case");
  std::filesystem::remove(worker);
  release("case");
  EXPECT_EQ(other.ask({"wait", id}).results.at(1).failure_cause(), v1::FAILURE_CAUSE_HOST);
}

class SoakCutShort : public FakeNode {
 protected:
  // Returns once the daemon has heard all that the worker has to say.
  std::string start(const std::string& act) {
    std::string id = detach({"--act", act, "--label", "a,b"});
    const Process watcher = daemon.start_benchctl({"watch", id, "--format", "json"});
    EXPECT_TRUE(eventually([&] { return watcher.out().find("pretending") != std::string::npos; }));
    return id;
  }

  v1::Result kept(const std::string& id, v1::ResultStatus status, v1::FailureCause cause) const {
    const std::string first = daemon.ask({"wait", id}).results.at(0).id();
    v1::Result result = daemon.ask({"show", first}).results.at(0);
    EXPECT_EQ(result.status(), status);
    EXPECT_EQ(result.failure_cause(), cause);
    EXPECT_EQ(result.regime(), v1::REGIME_SUSTAINED);
    EXPECT_EQ(result.validation().launches().checked(), 5000U);
    const auto& points = result.timeline().points();
    EXPECT_THAT(points, SizeIs(AllOf(testing::Ge(500), testing::Le(1000))));
    EXPECT_EQ(std::ranges::count(points, 5000, &v1::TimelinePoint::time_s), 1);
    EXPECT_EQ(std::ranges::count(points, 95, &v1::TimelinePoint::temperature_c), 1);
    EXPECT_EQ(points.at(0).has_rate(), status == v1::RESULT_STATUS_FAILED);
    return result;
  }
};

TEST_F(SoakCutShort, ByACancelKeepsItsTimeline) {
  const std::string id = start("soak");
  ASSERT_TRUE(exited(daemon.benchctl({"cancel", id}), 0));
  kept(id, v1::RESULT_STATUS_FAILED, v1::FAILURE_CAUSE_STOPPED);
  EXPECT_EQ(job(id).state(), v1::JOB_STATE_CANCELLED);
  EXPECT_EQ(job(id).result_count(), 1U);
}

TEST_F(SoakCutShort, ByItsTimeOutKeepsItsTimeline) {
  kept(detach({"--act", "soak", "--timeout", "5s"}), v1::RESULT_STATUS_FAILED,
       v1::FAILURE_CAUSE_TIMED_OUT);
}

TEST_F(SoakCutShort, ByACrashKeepsItsTimeline) {
  const std::string id = start("soak");
  release("b");
  ::kill(await("start", "a"), SIGUSR1);
  kept(id, v1::RESULT_STATUS_FAILED, v1::FAILURE_CAUSE_DEVICE);
  EXPECT_EQ(daemon.ask({"wait", id}).results.at(1).status(), v1::RESULT_STATUS_OK);
}

TEST_F(SoakCutShort, ByAStopKeepsItsTimeline) {
  const std::string id = start("soak");
  daemon.stop(SIGTERM);
  daemon.start();
  kept(id, v1::RESULT_STATUS_FAILED, v1::FAILURE_CAUSE_STOPPED);
}

TEST_F(SoakCutShort, AfterAWrongLaunchIsInvalidEvenIfTheDaemonIsKilled) {
  const std::string id = start("bad-soak");
  daemon.stop(SIGKILL);
  daemon.start();
  EXPECT_THAT(kept(id, v1::RESULT_STATUS_INVALID, v1::FAILURE_CAUSE_UNSPECIFIED).error(),
              HasSubstr("2 of 5000 launches were wrong"));
  EXPECT_EQ(job(id).state(), v1::JOB_STATE_INTERRUPTED);
  EXPECT_EQ(job(id).result_count(), 1U);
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
