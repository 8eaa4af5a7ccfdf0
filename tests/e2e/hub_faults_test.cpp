#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "benchd/v1/compare.pb.h"
#include "common/model/json.h"
#include "tests/e2e/hub_fixture.h"

namespace benchd::e2e {
namespace {

class HubInALab : public HubFixture {
 protected:
  HubInALab() : HubFixture(most_real_network()) {
    std::cout
        << (most_real_network() == Network::namespaces
                ? "The daemons are in network namespaces.\n"
                : "No network namespace can be made: the daemons are behind loopback relays.\n");
  }

  static void keep_busy(LabNode& node) {
    ASSERT_TRUE(
        exited(node.daemon().benchctl({"submit", "fake", "--repeat", "25", "--detach"}), 0));
  }

  // Every result in full, by id. One that is stored twice is there twice.
  static void add_records(const Daemon& daemon, std::multimap<std::string, v1::Result>& records) {
    for (const v1::Result& result : daemon.ask({"results", "--limit", "0"}).results) {
      records.emplace(result.id(), result);
    }
  }
};

TEST_F(HubInALab, APartitionAndKillsOnBothSidesEndWithIdenticalResults) {
  LabNode& alpha = lab.add("alpha");
  LabNode& beta = lab.add("beta");
  LabNode& gamma = lab.add("gamma");
  std::ranges::for_each(lab.nodes, keep_busy);
  ASSERT_TRUE(eventually([&] { return !result_ids(hub, {"--node", "alpha"}).empty(); }));

  alpha.cut();
  std::ranges::for_each(lab.nodes, keep_busy);
  beta.daemon().stop(SIGKILL);
  // Or the hub could still be taking its old connection for a live one.
  ASSERT_TRUE(lab.becomes("beta", v1::NODE_STATE_UNREACHABLE));
  beta.restart();
  ASSERT_TRUE(lab.becomes("beta", v1::NODE_STATE_ONLINE));
  const Words everywhere{"submit", "fake", "--node", "alpha,beta,gamma", "--request-id", "once"};
  const Reply partial = hub.ask(everywhere);
  EXPECT_TRUE(exited(partial, 3, "No answer from alpha: node alpha is unreachable"));
  EXPECT_THAT(nodes_in(partial.results), ElementsAre("beta", "gamma")) << partial.err;
  v1::SubmitJobsResponse printed;
  parse_json(partial.out, printed);
  ASSERT_THAT(nodes_in(printed.failures()), ElementsAre("alpha"));
  EXPECT_TRUE(printed.failures(0).unreachable());
  EXPECT_TRUE(lab.becomes("alpha", v1::NODE_STATE_UNREACHABLE));
  EXPECT_THAT(result_ids(hub, {"--node", "alpha"}), Not(IsEmpty()));

  keep_busy(gamma);
  alpha.mend();
  hub.stop(SIGKILL);
  keep_busy(beta);
  hub.start();
  for (const char* name : {"alpha", "beta", "gamma"}) {
    ASSERT_TRUE(lab.becomes(name, v1::NODE_STATE_ONLINE));
  }
  const Reply retried = hub.ask(everywhere);
  EXPECT_TRUE(exited(retried, 0));
  EXPECT_THAT(retried.out, HasSubstr(R"("failures": [])"));
  EXPECT_THAT(nodes_in(retried.results), ElementsAre("alpha", "beta", "gamma"));

  std::multimap<std::string, v1::Result> originals;
  for (LabNode& node : lab.nodes) {
    ASSERT_TRUE(eventually(
        [&] { return node.daemon().ask({"jobs", "--state", "queued,running"}).jobs.empty(); }));
    EXPECT_EQ(std::ranges::count(node.daemon().ask({"jobs"}).jobs, "once", &v1::Job::request_id),
              1);
    add_records(node.daemon(), originals);
  }
  EXPECT_GT(originals.size(), 150);
  ASSERT_TRUE(eventually([&] { return result_ids(hub).size() >= originals.size(); }));
  std::multimap<std::string, v1::Result> copies;
  add_records(hub, copies);
  EXPECT_TRUE(std::ranges::equal(copies, originals, [](const auto& copy, const auto& original) {
    return google::protobuf::util::MessageDifferencer::Equals(copy.second, original.second);
  }));
}

class HubFaults : public HubFixture {
 protected:
  HubFaults() : HubFixture(Network::relays, "node_silence_limit = \"1s\"") {}

  Words run_on(const std::string& node) const {
    return {hub.ask({"submit", "fake", "--node", node}).results.at(0).id()};
  }

  LabNode& alpha = lab.add("alpha");
};

TEST_F(HubFaults, AWatchOnALostNodeSaysSoAndEndsWithTheOthersResults) {
  const std::string lost = occupy("alpha");
  const std::string near = hub.ask({"submit", "fake", "--detach"}).jobs.at(0).id();
  alpha.cut();
  const Reply reply = hub.ask({"wait", lost, near});
  EXPECT_TRUE(exited(reply, 3, "Waiting, as node alpha is unreachable"));
  EXPECT_THAT(nodes_in(reply.results), ElementsAre("hub"));
  const std::string reachable = occupy("hub");
  const Reply cancelled = hub.ask({"cancel", lost, reachable});
  EXPECT_TRUE(exited(cancelled, 3, "node alpha is unreachable"));
  EXPECT_THAT(cancelled.jobs, SizeIs(2));
  EXPECT_THAT(hub.ask({"jobs", "--state", "cancelled"}).jobs, SizeIs(1));
  release();
  alpha.mend();
  EXPECT_TRUE(exited(hub.benchctl({"wait", lost}), 0));
}

TEST_F(HubFaults, AReinstalledNodeIsRefusedUntilItIsInvitedAgain) {
  run_on("alpha");
  ASSERT_TRUE(exited(hub.benchctl({"nodes", "label", "alpha", "rack=2"}), 0));
  alpha.replace("alpha");
  ASSERT_TRUE(lab.becomes("alpha", v1::NODE_STATE_REFUSED));
  EXPECT_THAT(hub.benchctl({"nodes"}).out, HasSubstr("benchctl invite"));
  lab.join(alpha);
  EXPECT_THAT(lab.listed().nodes(), SizeIs(2));
  EXPECT_EQ(lab.listed("alpha").id(), alpha.id());
  EXPECT_THAT(lab.listed("alpha").labels(), SizeIs(1));
  run_on("alpha");
  EXPECT_THAT(result_ids(hub), SizeIs(2));
}

TEST_F(HubFaults, AReinstalledNodeIsComparedAsItselfAndARemovedOneIsLeftOut) {
  const std::string entry = "[[entry]]\nworkload = 'fake'\n";
  const std::string file = write_file(scratch / "s.toml", "name = 'nightly'\n" + entry);
  const Words submit{"submit", "--suite", file, "--node", "all", "--tag"};
  const auto compare = [&](const Words& words) {
    v1::CompareResponse reply;
    parse_json(hub.ask(Words{"compare"} + words).out, reply);
    return reply;
  };
  // The fake GPUs have the same ids on every node.
  EXPECT_THAT(hub.benchctl(submit + Words{"v=old"}).out,
              AllOf(HasSubstr("hub gpu:1"), HasSubstr("alpha gpu:1")));
  alpha.replace("alpha");
  lab.join(alpha);
  write_file(file, "name = 'nightly'\n" + entry + entry + "name = 'later'\nparams.size = 2\n");
  ASSERT_TRUE(exited(hub.benchctl(submit + Words{"v=new"}), 0));

  const v1::CompareResponse ranked = compare({"--suite", file});
  EXPECT_THAT(ranked.overall(), SizeIs(6));
  EXPECT_EQ(ranked.shared_problem_count(), 2);
  EXPECT_THAT(compare({"fake", "v=old", "v=new"}).differences(), SizeIs(6));
  ASSERT_TRUE(exited(hub.benchctl({"nodes", "remove", "alpha"}), 0));
  EXPECT_THAT(nodes_in(compare({"--suite", "nightly"}).overall()),
              ElementsAre("hub", "hub", "hub"));
}

TEST_F(HubFaults, ANodeRestoredUnderANewNameLosesTheHubNothing) {
  Words expected = run_on("alpha");
  alpha.daemon().stop(SIGTERM);
  std::filesystem::copy(alpha.daemon().state_directory(), scratch / "backup",
                        std::filesystem::copy_options::recursive);
  alpha.restart();
  expected = expected + run_on("alpha");
  const std::string forgotten = occupy("alpha");

  alpha.cut();
  ASSERT_TRUE(lab.becomes("alpha", v1::NODE_STATE_UNREACHABLE));
  alpha.replace("omega", scratch / "backup");
  ASSERT_TRUE(lab.becomes("omega", v1::NODE_STATE_ONLINE));
  expected = expected + run_on("omega");
  std::ranges::sort(expected);
  EXPECT_EQ(result_ids(hub), expected);
  EXPECT_EQ(result_ids(hub, {"--node", "omega"}), expected);
  EXPECT_TRUE(exited(hub.benchctl({"wait", forgotten}), 1, "no longer knows"));
}

TEST_F(HubFaults, NodesAndCheckSayWhileANodeIsCatchingUp) {
  LabNode& late = lab.start_node("late");
  write_file(scratch / "cpu.result",
             R"({"details": {"bulk": ")" + std::string(100'000, 'x') + R"("}})");
  ASSERT_TRUE(exited(late.daemon().benchctl({"submit", "fake", "--device", "cpu", "--dir",
                                             scratch.path(), "--repeat", "100"}),
                     0));
  late.slow_down(true);
  lab.join(late);
  EXPECT_THAT(hub.benchctl({"nodes"}).out, HasSubstr("catching up"));
  EXPECT_THAT(hub.benchctl({"check"}).err, HasSubstr("by the runs copied so far: late"));
  late.slow_down(false);
  ASSERT_TRUE(lab.becomes("late", v1::NODE_STATE_ONLINE));
  EXPECT_THAT(result_ids(hub), SizeIs(100));
  EXPECT_THAT(hub.benchctl({"check"}).err, Not(HasSubstr("catching up")));
}

TEST_F(HubFaults, ANodeThatIsAHubGivesOnlyItsOwnRecords) {
  LabNode& below = lab.start_node("below");
  ASSERT_TRUE(exited(alpha.daemon().benchctl({"nodes", "add", below.invite()}), 0));
  ASSERT_TRUE(exited(alpha.daemon().benchctl({"submit", "fake", "--node", "below"}), 0));
  const Words own = run_on("alpha");
  EXPECT_EQ(result_ids(hub), own);
  EXPECT_THAT(lab.listed("alpha").warnings(), IsEmpty());
}

}  // namespace
}  // namespace benchd::e2e
