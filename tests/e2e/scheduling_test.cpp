#include <set>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

using Scheduling = FakeNode;

// A device runs one case at a time, and the CPU runs only while nothing else does.
bool devices_took_turns(const std::vector<JournalEntry>& journal) {
  std::set<std::string> busy;
  for (const JournalEntry& entry : journal) {
    if (entry.what == "end") {
      busy.erase(entry.device);
    } else if (!busy.insert(entry.device).second || (busy.contains("cpu") && busy.size() > 1)) {
      return false;
    }
  }
  return true;
}

TEST_F(Scheduling, ConcurrentSubmissionsNeverOverlapOnADevice) {
  const Words devices{"gpu:0", "gpu:1", "cpu", "gpu:0"};
  std::vector<Process> clients;
  while (clients.size() < 12) {
    clients.push_back(daemon.start_benchctl(
        fake({"--act", "linger", "--device", devices[clients.size() % devices.size()]})));
  }
  for (Process& client : clients) {
    EXPECT_TRUE(exited(client.wait(), 0));
  }
  EXPECT_THAT(journal(), SizeIs(24));
  EXPECT_TRUE(devices_took_turns(journal())) << read_file(scratch / "journal");
}

TEST_F(Scheduling, DifferentGpusRunSideBySide) {
  const std::string first = occupy("gpu:0", "a");
  EXPECT_TRUE(exited(submit({"--device", "gpu:1", "--label", "b"}), 0));
  EXPECT_EQ(job(first).state(), v1::JOB_STATE_RUNNING);
  EXPECT_THAT(history(), ElementsAre("start a", "start b", "end b"));
}

TEST_F(Scheduling, AnExclusiveJobHasTheNodeToItselfAndIsNotStarved) {
  occupy("gpu:0", "a");
  detach({"--device", "gpu:1", "--label", "alone", "--exclusive", "--act", "linger"});
  const std::string later = detach({"--device", "gpu:1", "--label", "later"});
  release("a");
  EXPECT_TRUE(exited(daemon.ask({"wait", later}), 0));
  EXPECT_THAT(history(), ElementsAre("start a", "end a", "start alone", "end alone", "start later",
                                     "end later"));
}

TEST_F(Scheduling, HigherPrioritiesRunFirstAndEqualsInOrder) {
  occupy("gpu:0", "a");
  const std::string low = detach({"--label", "low", "--priority", "-1"});
  detach({"--label", "early"});
  detach({"--label", "late"});
  const std::string high = detach({"--label", "high", "--priority", "5"});
  EXPECT_EQ(job(low).jobs_ahead(), job(high).jobs_ahead() + 3);

  release("a");
  EXPECT_TRUE(exited(daemon.ask({"wait", low}), 0));
  EXPECT_THAT(history(),
              ElementsAre("start a", "end a", "start high", "end high", "start early", "end early",
                          "start late", "end late", "start low", "end low"));
}

TEST_F(Scheduling, ACancelledJobLeavesTheQueueWithoutRunning) {
  const std::string running = occupy("gpu:0", "a");
  const std::string queued = detach({"--label", "never"});
  EXPECT_TRUE(exited(daemon.ask({"cancel", running, queued}), 0));
  EXPECT_TRUE(exited(submit({"--label", "b"}), 0));
  EXPECT_THAT(history(), ElementsAre("start a", "start b", "end b"));
  EXPECT_TRUE(exited(daemon.ask({"cancel", queued}), 0, "had already ended"));
}

TEST_F(Scheduling, TwoDaemonsOnOneHostTakeTurns) {
  const Daemon neighbour(options());
  occupy("gpu:0", "a");
  const Reply waiting = neighbour.ask(fake({"--device", "gpu:0", "--label", "b", "--detach"}));
  ASSERT_THAT(waiting.jobs, SizeIs(1));
  // A whole job on the other GPU gives `b` time to start, if it is wrongly going to.
  EXPECT_TRUE(exited(submit({"--device", "gpu:1", "--label", "c", "--act", "linger"}), 0));

  release("a");
  EXPECT_TRUE(exited(neighbour.ask({"wait", waiting.jobs[0].id()}), 0));
  EXPECT_THAT(history(), ElementsAre("start a", "start c", "end c", "end a", "start b", "end b"));
}

}  // namespace
}  // namespace benchd::e2e
