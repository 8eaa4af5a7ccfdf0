// Deleting and tagging, on a node and through a hub.

#include <csignal>

#include "tests/e2e/hub_fixture.h"
#include "tests/e2e/tcp_node.h"

namespace benchd::e2e {
namespace {

using Mending = FakeNode;

TEST_F(Mending, DeletingSaysWhatWouldGoAndNeedsYesAndAChoice) {
  const Reply kept = submit({"--size", "1,2"});
  const Reply bad = submit({"--size", "2,3", "--tag", "bad=1"});
  const Outcome asked = daemon.benchctl({"delete", "--tag", "bad=1"});
  EXPECT_TRUE(exited(asked, 2, "--yes"));
  EXPECT_THAT(asked.out, HasSubstr("Would delete 2 results"));
  EXPECT_TRUE(exited(daemon.benchctl({"delete", "--yes"}), 2, "by ids or by filters"));
  EXPECT_TRUE(exited(daemon.benchctl({"delete", "--workload", "fake", "--job", "", "--yes"}), 2));
  EXPECT_TRUE(exited(daemon.benchctl({"delete", bad.jobs.at(0).id(), "nosuch", "--yes"}), 2));
  ASSERT_THAT(result_ids(daemon), SizeIs(4));

  EXPECT_TRUE(
      exited(daemon.benchctl({"delete", bad.jobs.at(0).id(), "--yes", "--note", "oops"}), 0));
  EXPECT_EQ(result_ids(daemon), result_ids(daemon, {"--job", kept.jobs.at(0).id()}));
  EXPECT_TRUE(exited(daemon.benchctl({"show", bad.results.at(0).id()}), 2));
  EXPECT_THAT(daemon.benchctl({"compare", "--format", "json"}).out,
              AllOf(HasSubstr(kept.results.at(1).id()), Not(HasSubstr(bad.results.at(0).id())),
                    Not(HasSubstr(bad.results.at(1).problem_key()))));
  EXPECT_TRUE(exited(daemon.benchctl({"watch", bad.jobs.at(0).id()}), 0));
  EXPECT_THAT(daemon.benchctl({"deletions"}).out, AllOf(HasSubstr("2 fake of"), HasSubstr("oops")));
}

TEST_F(Mending, ADeletedFaultLeavesTheVerdict) {
  const std::string suite =
      write_file(scratch / "s.toml",
                 "[[entry]]\nworkload = 'fake'\nparams.dir = '" + scratch.path().string() + "'\n");
  ASSERT_TRUE(exited(daemon.benchctl({"submit", "--suite", suite, "--repeat", "3"}), 0));
  write_file(scratch / "gpu0.result", R"({"status": "RESULT_STATUS_INVALID"})");
  ASSERT_TRUE(exited(daemon.benchctl({"submit", "--suite", suite}), 1));
  EXPECT_TRUE(exited(daemon.benchctl({"check"}), 4));
  EXPECT_THAT(daemon.benchctl({"compare"}).out, HasSubstr("faulty"));
  ASSERT_TRUE(exited(daemon.benchctl({"delete", "--status", "invalid", "--yes"}), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"check"}), 0));
  EXPECT_THAT(daemon.benchctl({"compare"}).out, Not(HasSubstr("faulty")));
}

TEST_F(Mending, AWrongImportGoesWithItsNodeAndComesAgainInItsRightForm) {
  const std::string file = write_file(scratch / "bench.json", R"({"context": {"host_name": "h"},
      "benchmarks": [{"name": "a", "iterations": 1, "real_time": 1, "cpu_time": 1, "time_unit": "ms"}]})");
  ASSERT_TRUE(exited(daemon.benchctl({"import", file, "--node", "wrong"}), 0));
  ASSERT_TRUE(exited(daemon.benchctl({"delete", "--node", "wrong", "--yes"}), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"compare", "--node", "wrong"}), 2, "there is no node"));
  EXPECT_TRUE(exited(daemon.benchctl({"import", file, "--node", "right"}), 0, "had been deleted"));
  EXPECT_EQ(daemon.ask({"results"}).results.at(0).node(), "right");
}

TEST_F(Mending, TheResultsOfARunningJobStay) {
  const std::string id = detach({"--act", "succeed,wait", "--param", "label=w"});
  ASSERT_TRUE(eventually([&] { return job(id).result_count() == 1; }));
  EXPECT_TRUE(exited(daemon.benchctl({"delete", id, "--yes"}), 2, "has not ended"));
  release("w");
  EXPECT_THAT(daemon.ask({"wait", id}).results, SizeIs(2));
}

TEST_F(Mending, TagsChangeForFiltersAndExportsAndOnlyByTheirOwners) {
  TcpNode node(options());
  const std::string user = node.token("user", {"--role", "submit"});
  const std::string admins =
      node.daemon.ask(fake({"--tag", "a=1", "--tag", "b=2"})).results.at(0).id();
  ASSERT_TRUE(exited(node.holding(user, fake({"--tag", "a=0"})), 0));
  EXPECT_TRUE(exited(node.holding(user, {"tag", "--workload", "fake", "c=3"}), 3, "only they"));
  EXPECT_THAT(result_ids(node.daemon, {"--tag", "c=3"}), IsEmpty());
  EXPECT_TRUE(exited(node.holding(user, {"tag", "--tag", "a=0", "--remove", "a"}), 0));
  EXPECT_TRUE(exited(node.holding(user, {"delete", admins, "--yes"}), 3));
  EXPECT_TRUE(exited(node.daemon.benchctl({"tag", admins, "=1"}), 2, "needs a key"));

  ASSERT_TRUE(exited(node.daemon.benchctl({"tag", admins, "a=9", "--remove", "b"}), 0));
  EXPECT_THAT(result_ids(node.daemon, {"--tag", "a=9"}), ElementsAre(admins));
  EXPECT_THAT(result_ids(node.daemon, {"--tag", "a=1"}), IsEmpty());
  EXPECT_THAT(node.daemon.benchctl({"compare", "--tag", "a=9"}).out, HasSubstr("things/s"));
  ASSERT_TRUE(exited(daemon.benchctl({"import", "-"}, node.daemon.benchctl({"export"}).out), 0));
  const auto copies = daemon.ask({"results", "--oldest-first"}).results;
  EXPECT_EQ(copies.at(0).tags().size(), 1);
  EXPECT_EQ(copies.at(0).tags().at("a"), "9");
  EXPECT_TRUE(copies.at(1).tags().empty());
}

class MendingALab : public HubFixture {
 protected:
  [[nodiscard]] bool hub_comes_to(std::size_t count, const Words& filter = {}) const {
    return eventually([&] { return result_ids(hub, filter).size() == count; });
  }
};

TEST_F(MendingALab, WhatANodeMendsReachesItsHub) {
  const Daemon& node = lab.add("a").daemon();
  const std::string id = node.ask({"submit", "fake", "--size", "1,2"}).results.at(0).id();
  const std::string exported = node.benchctl({"export"}).out;
  ASSERT_TRUE(exited(node.benchctl({"tag", id, "k=v"}), 0));
  EXPECT_TRUE(hub_comes_to(1, {"--tag", "k=v"}));
  ASSERT_TRUE(exited(node.benchctl({"delete", id, "--yes"}), 0));
  EXPECT_TRUE(hub_comes_to(1));
  EXPECT_THAT(hub.benchctl({"deletions"}).out, HasSubstr("1 fake of a"));
  ASSERT_TRUE(exited(node.benchctl({"import", "-"}, exported), 0));
  EXPECT_TRUE(hub_comes_to(2));
  EXPECT_THAT(lab.listed("a").warnings(), IsEmpty());
}

TEST_F(MendingALab, WhatTheHubDeletedDoesNotComeBackEvenAfterItsRestore) {
  LabNode& node = lab.add("a");
  const Words ids = {
      hub.ask({"submit", "fake", "--size", "1,2", "--node", "a"}).results.at(0).id()};
  ASSERT_TRUE(exited(hub.benchctl(Words{"delete", "--yes"} + ids), 0));
  // Added anew, the node sends its whole log again.
  ASSERT_TRUE(exited(hub.benchctl({"nodes", "remove", "a"}), 0));
  lab.join(node);
  ASSERT_TRUE(exited(hub.benchctl({"submit", "fake", "--node", "a"}), 0));
  EXPECT_THAT(result_ids(hub), SizeIs(2));
  EXPECT_THAT(result_ids(node.daemon()), SizeIs(3));

  ASSERT_TRUE(exited(hub.benchctl({"backup", scratch / "backup"}), 0));
  const Outcome restoring = Process({.words = {installed("bin/benchd"), "--state-dir",
                                               scratch / "state", "--restore", scratch / "backup"}})
                                .wait();
  ASSERT_TRUE(exited(restoring, 0));
  const Daemon restored({.worker_directory = installed("libexec/benchd/tests/fake-workers"),
                         .state_directory = scratch / "state"});
  EXPECT_EQ(result_ids(restored), result_ids(hub));
  EXPECT_THAT(restored.benchctl({"deletions", "--format", "csv"}).out, HasSubstr(ids[0]));
}

using NodesOfAHub = HubFixture;

TEST_F(NodesOfAHub, AreDrainedAndExaminedByListOrLabel) {
  LabNode& trusting = lab.start_node("a");
  ASSERT_TRUE(exited(
      hub.benchctl({"nodes", "add", trusting.invite({"--role", "admin"}), "--label", "rack=7"}),
      0));
  lab.add("b");
  ASSERT_TRUE(exited(hub.benchctl({"submit", "fake", "--node", "a,b"}), 0));
  EXPECT_THAT(hub.ask({"jobs", "--node", "a", "--node", "b"}).jobs, SizeIs(2));
  EXPECT_THAT(nodes_in(hub.ask({"results", "--label", "rack=7"}).results), ElementsAre("a"));
  EXPECT_TRUE(exited(hub.benchctl({"results", "--label", "rack=7", "--node", "b"}), 2, "no node"));
  EXPECT_TRUE(exited(hub.benchctl({"check", "--node", "a,b"}), 0));
  EXPECT_TRUE(exited(hub.benchctl({"check", "--node", "a,typo"}), 2, "'typo'"));
  EXPECT_THAT(hub.benchctl({"doctor", "--node", "a,b"}).out,
              AllOf(HasSubstr("as node a"), HasSubstr("as node b")));

  EXPECT_TRUE(exited(hub.benchctl({"drain", "fix", "--node", "a,typo"}), 2, "'typo'"));
  EXPECT_THAT(trusting.daemon().benchctl({"holds"}).out, IsEmpty());
  EXPECT_TRUE(exited(hub.benchctl({"drain", "fix", "--node", "a,b", "--wait"}), 3, "--role admin"));
  EXPECT_THAT(trusting.daemon().benchctl({"holds"}).out, HasSubstr("fix"));
  EXPECT_THAT(hub.benchctl({"holds"}).out, IsEmpty());
  EXPECT_THAT(hub.benchctl({"holds", "--node", "all"}).out,
              testing::ContainsRegex("a +drained +fix[^\n]*\nb +open"));
  EXPECT_TRUE(exited(hub.benchctl({"resume", "fix", "--label", "rack=7"}), 0));
  EXPECT_THAT(trusting.daemon().benchctl({"holds"}).out, IsEmpty());
  trusting.daemon().stop(SIGTERM);
  const Outcome partly = hub.benchctl({"holds", "--node", "a,b", "--format", "json"});
  EXPECT_TRUE(exited(partly, 3, "unreachable"));
  EXPECT_THAT(partly.out, HasSubstr(R"("node": "b")"));
}

}  // namespace
}  // namespace benchd::e2e
