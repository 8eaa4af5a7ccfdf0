#include <csignal>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class Watch : public FakeNode {
 protected:
  // Returns once it has received an event.
  Process start_watcher(const std::string& id) {
    Process watcher = daemon.start_benchctl({"watch", id, "--format", "json"});
    EXPECT_TRUE(eventually([&] { return !watcher.out().empty(); })) << watcher.err();
    return watcher;
  }
};

// The numbered events, which must count up from 1.
Words story(const Outcome& watched) {
  Words told;
  for (const v1::JobEvent& event : parse_events(watched.out)) {
    if (event.sequence() != 0) {
      told.push_back(event.has_job() ? v1::JobState_Name(event.job().state()) : "result");
      EXPECT_EQ(event.sequence(), told.size());
    }
  }
  return told;
}

auto tells_of_two_results() {
  return ElementsAre("JOB_STATE_QUEUED", "JOB_STATE_RUNNING", "result", "result",
                     "JOB_STATE_SUCCEEDED");
}

TEST_F(Watch, AWatcherOfAFinishedJobGetsEveryStateAndResult) {
  const std::string id = submit({"--size", "1,2"}).jobs.at(0).id();
  const Outcome watched = daemon.benchctl({"watch", id, "--format", "json"});
  EXPECT_TRUE(exited(watched, 0));
  EXPECT_THAT(story(watched), tells_of_two_results());
}

TEST_F(Watch, AWatcherThatJoinsHalfWayGetsThePastAndThenLiveProgress) {
  const std::string id = detach({"--act", "succeed,wait"});
  ASSERT_TRUE(eventually([&] { return job(id).result_count() == 1; }));
  Process watcher = start_watcher(id);
  EXPECT_TRUE(eventually([&] { return watcher.out().find("pretending") != std::string::npos; }));
  release("case");
  EXPECT_THAT(story(watcher.wait()), tells_of_two_results());
}

TEST_F(Watch, AWatcherResumesAfterTheDaemonIsKilledAndRepeatsNothing) {
  occupy("gpu:0", "a");
  Process watcher = start_watcher(detach({"--size", "1,2"}));
  daemon.stop(SIGKILL);
  daemon.start();
  const Outcome watched = watcher.wait();
  EXPECT_TRUE(exited(watched, 0, "Lost the connection"));
  EXPECT_THAT(story(watched), tells_of_two_results());
}

TEST_F(Watch, AStalledWatcherNeitherHoldsUpTheJobNorGrowsTheDaemon) {
  const std::string id = detach({"--act", "wait,flood"});
  Process watcher = start_watcher(id);
  watcher.send(SIGSTOP);
  const std::size_t before = peak_resident_bytes(daemon.pid());

  release("case");
  EXPECT_TRUE(exited(daemon.ask({"wait", id}), 0));
  EXPECT_LT(peak_resident_bytes(daemon.pid()), before + (std::size_t{30} << 20));

  watcher.send(SIGCONT);
  EXPECT_THAT(story(watcher.wait()), tells_of_two_results());
}

TEST_F(Watch, CtrlCDetachesAndSaysHowToReturn) {
  Process client = daemon.start_benchctl(fake({"--act", "wait"}));
  ASSERT_TRUE(eventually([&] { return client.err().find("running") != std::string::npos; }));
  client.send(SIGINT);
  const Outcome detached = client.wait();

  const std::string id = daemon.ask({"jobs", "--state", "running"}).jobs.at(0).id().substr(0, 8);
  EXPECT_TRUE(exited(detached, 130, "benchctl watch " + id));
  EXPECT_THAT(detached.err, HasSubstr("benchctl cancel " + id));
  release("case");
  EXPECT_TRUE(exited(daemon.benchctl({"watch", id}), 0, "succeeded"));
}

TEST_F(Watch, AQueuedJobShowsItsPlace) {
  occupy("gpu:0", "a");
  Process client = daemon.start_benchctl(fake({}));
  EXPECT_TRUE(eventually([&] {
    return client.err().find("queued on gpu:0, 1 job ahead") != std::string::npos;
  })) << client.err();
  release("a");
  EXPECT_TRUE(exited(client.wait(), 0));
}

}  // namespace
}  // namespace benchd::e2e
