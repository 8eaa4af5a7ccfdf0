#include <algorithm>
#include <csignal>

#include "common/model/json.h"
#include "tests/e2e/hub_fixture.h"

namespace benchd::e2e {
namespace {

class Hub : public HubFixture {
 protected:
  [[nodiscard]] std::string cpu_of(const std::string& name) const {
    const v1::FleetNode node = lab.listed(name);
    return std::ranges::find(node.devices(), "cpu", &v1::Device::name)->id();
  }

  LabNode& alpha = lab.add("alpha");
};

TEST_F(Hub, ASubmissionFansOutOnceAndItsResultsAreThereWhenItReturns) {
  LabNode& beta = lab.add("beta");
  const std::string input = write_file(scratch / "input", std::string(700'000, 'x'));
  const Words words{"submit", "fake", "--node", "all", "--input", input, "--request-id", "once"};
  const Reply reply = hub.ask(words);
  ASSERT_TRUE(exited(reply, 0));
  EXPECT_THAT(nodes_in(reply.results), ElementsAre("alpha", "beta", "hub"));
  EXPECT_THAT(result_ids(hub), SizeIs(3));

  const Outcome again = hub.benchctl(words);
  EXPECT_TRUE(exited(again, 0, "on beta succeeded"));
  EXPECT_THAT(again.out, HasSubstr("alpha"));
  EXPECT_THAT(hub.ask({"jobs"}).jobs, SizeIs(3));
  const std::vector<v1::Job> on_beta = beta.daemon().ask({"jobs"}).jobs;
  ASSERT_THAT(on_beta, SizeIs(1));
  EXPECT_THAT(on_beta[0].submitted_by(), testing::EndsWith("@hub"));
  EXPECT_THAT(nodes_in(hub.ask({"jobs", "--node", "beta"}).jobs), ElementsAre("beta"));
  EXPECT_THAT(result_ids(hub, {"--node", "all"}), SizeIs(3));
  EXPECT_THAT(nodes_in(hub.ask({"results", "--node", "hub," + beta.id().substr(0, 8)}).results),
              ElementsAre("beta", "hub"));
  EXPECT_THAT(result_ids(hub, {"--node", "alp"}), IsEmpty());
  EXPECT_THAT(hub.benchctl({"results"}).out, AllOf(HasSubstr("node"), HasSubstr("beta")));
  EXPECT_TRUE(
      exited(hub.benchctl({"submit", "fake", "--node", "alpha,beta", "--variant", "absent"}), 2,
             "alpha, beta: "));
}

TEST_F(Hub, AllLeavesOutANodeThatLacksTheDeviceButNotOneThatKnowsTheRequestId) {
  const std::string cpu = cpu_of("alpha");
  const Words words{"submit", "fake", "--device", cpu, "--node"};
  EXPECT_TRUE(exited(hub.benchctl(words + Words{"all"}), 0, "hub: left out: unknown device"));
  EXPECT_TRUE(exited(hub.benchctl(words + Words{"alpha,hub"}), 2, "Not submitted to hub"));
  ASSERT_TRUE(exited(hub.benchctl({"submit", "fake", "--request-id", "used"}), 0));
  EXPECT_TRUE(exited(
      hub.benchctl({"submit", "fake", "--size", "2", "--node", "all", "--request-id", "used"}), 2,
      "already used"));
}

TEST_F(Hub, ARenewedTokenKeepsItsJobs) {
  const Words words = held() + Words{"--node", "alpha", "--detach", "--request-id", "once"};
  const std::string id = hub.ask(words).jobs.at(0).id();
  lab.join(alpha);
  EXPECT_EQ(hub.ask(words).jobs.at(0).id(), id);
  ASSERT_TRUE(exited(alpha.daemon().benchctl({"token", "revoke", "hub"}), 0));
  lab.join(alpha);
  EXPECT_EQ(hub.ask(words).jobs.at(0).id(), id);
  EXPECT_TRUE(exited(hub.benchctl({"cancel", id}), 0));
}

TEST_F(Hub, ANodeSpeaksNeitherUnderAnothersNameNorForItsCeilings) {
  v1::Result result = hub.ask({"submit", "fake", "--node", "alpha"}).results.at(0);
  const std::string hub_cpu = cpu_of("hub");
  result.set_id(std::string(32, 'a'));
  result.set_node("hub");
  result.mutable_device()->set_id(hub_cpu);
  parse_json(R"({"operations": 1e6, "bytes": 1e6, "unit": "COMPUTE_UNIT_VECTOR",
                 "probes_ceilings": true})",
             *result.mutable_work());
  ASSERT_TRUE(exited(
      alpha.daemon().benchctl({"import", write_file(scratch / "in", to_json_line(result))}), 0));
  ASSERT_TRUE(eventually([&] { return result_ids(hub).size() == 2; }));
  EXPECT_THAT(nodes_in(hub.ask({"results"}).results), ElementsAre("alpha", "alpha"));
  EXPECT_THAT(result_ids(hub, {"--node", "hub"}), IsEmpty());

  const auto probes_on = [&](const Daemon& daemon) {
    v1::GetRooflineResponse reply;
    parse_json(daemon.ask({"roofline", "--device", hub_cpu}).out, reply);
    return reply.rooflines().at(0).curve_size();
  };
  EXPECT_EQ(probes_on(alpha.daemon()), 1);
  EXPECT_EQ(probes_on(hub), 0);
}

TEST_F(Hub, LabelsChooseNodes) {
  const std::string suite = write_file(scratch / "one.toml", "[[entry]]\nworkload = \"fake\"\n");
  const Words words{"submit", "--suite", suite, "--device", "cpu", "--label", "gpu=h100"};
  EXPECT_TRUE(exited(hub.benchctl(words), 2, "no node matches gpu=h100"));
  ASSERT_TRUE(exited(hub.benchctl({"nodes", "label", "alpha", "gpu=h100", "rack=2"}), 0));
  EXPECT_THAT(nodes_in(hub.ask(words).results), ElementsAre("alpha"));
  ASSERT_TRUE(exited(hub.benchctl({"nodes", "label", "alpha", "gpu-"}), 0));
  EXPECT_TRUE(exited(hub.benchctl(words), 2, "rack=2"));
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "label", "alpah", "a=b"}), 2, "did you mean 'alpha'"));
}

TEST_F(Hub, ANodesDevicesFilesAndLogsAreReadThroughIt) {
  const v1::FleetNode listed = lab.listed("alpha");
  EXPECT_EQ(listed.state(), v1::NODE_STATE_ONLINE);
  EXPECT_THAT(listed.devices(), SizeIs(3));
  EXPECT_TRUE(listed.has_certificate_expires_at());
  EXPECT_THAT(listed.warnings(), IsEmpty());
  v1::ListDevicesResponse devices;
  parse_json(hub.ask({"devices", "--node", "all"}).out, devices);
  EXPECT_THAT(devices.devices(), SizeIs(6));
  v1::GetRooflineResponse rooflines;
  parse_json(hub.ask({"roofline", "--node", "alpha", "--device", "cpu"}).out, rooflines);
  EXPECT_THAT(nodes_in(rooflines.rooflines()), ElementsAre("alpha"));
  EXPECT_THAT(hub.benchctl({"workloads", "--node", "alpha"}).out, HasSubstr("fake"));

  const Reply reply =
      hub.ask({"submit", "fake", "--node", "alpha", "--save", "--param", "label=marker"});
  const std::string id = reply.jobs.at(0).id();
  EXPECT_EQ(hub.benchctl({"artifacts", id, "--output", "-"}).out, "marker");

  const std::string shown = alpha.daemon().benchctl({"show", id}).out;
  const std::string events = alpha.daemon().benchctl({"watch", id, "--format", "json"}).out;
  alpha.daemon().stop(SIGTERM);
  EXPECT_EQ(hub.benchctl({"show", id}).out, shown);
  EXPECT_EQ(parse_events(hub.benchctl({"watch", id, "--format", "json"}).out).size(),
            parse_events(events).size());
  EXPECT_TRUE(exited(hub.benchctl({"artifacts", id, "--output", "-"}), 3, "alpha is unreachable"));
}

TEST_F(Hub, OnlyItsOwnerOrAnAdminCancelsAJobThroughIt) {
  const auto person = [&](const std::string& name) {
    const std::filesystem::path home = scratch / name;
    const auto run = [home](const Words& words) {
      return Process(
                 {.words = Words{installed("bin/benchctl")} + words,
                  .environment = {{"HOME", home}, {"XDG_CONFIG_HOME", ""}, {"BENCHD_SERVER", ""}}})
          .wait();
    };
    EXPECT_TRUE(exited(run({"login", hub.benchctl({"invite", "--name", name}).out}), 0));
    return run;
  };
  const auto ann = person("ann");
  const auto bob = person("bob");
  const Words submit = held() + Words{"--node", "alpha", "--detach", "--format", "json"};
  const std::string first = parse_reply(ann(submit)).jobs.at(0).id();
  const std::string second = parse_reply(ann(submit)).jobs.at(0).id();
  EXPECT_TRUE(exited(bob({"cancel", first}), 3, "belongs to"));
  EXPECT_TRUE(exited(ann({"cancel", first}), 0));
  EXPECT_TRUE(exited(hub.benchctl({"cancel", second}), 0));
  EXPECT_THAT(hub.ask({"jobs", "--state", "cancelled"}).jobs, SizeIs(2));

  // The hub's token may only submit, so what the node's own users run is out of its reach.
  const std::string theirs = alpha.daemon().ask(held() + Words{"--detach"}).jobs.at(0).id();
  ASSERT_TRUE(eventually([&] { return hub.benchctl({"show", theirs}).status == 0; }));
  EXPECT_TRUE(exited(hub.benchctl({"cancel", theirs}), 3, "belongs to"));
}

TEST_F(Hub, AWatchOutlastsTheHubsRestartAndCopiedJobsNeverRunThere) {
  const std::string running = occupy("alpha");
  const std::string queued = hub.ask(held() + Words{"--node", "alpha", "--detach"}).jobs.at(0).id();
  Process watch = hub.start_benchctl({"watch", running, queued, "--format", "json"});
  ASSERT_TRUE(eventually([&] { return watch.out().find(queued) != std::string::npos; }));
  hub.stop(SIGKILL);
  hub.start();
  EXPECT_EQ(lab.listed("hub").queued_jobs() + lab.listed("hub").running_jobs(), 0);
  EXPECT_EQ(lab.listed("alpha").queued_jobs(), 1);
  release();
  const Outcome watched = watch.wait();
  EXPECT_TRUE(exited(watched, 0));
  EXPECT_EQ(std::ranges::count_if(parse_events(watched.out), &v1::JobEvent::has_result), 2);
  EXPECT_THAT(nodes_in(hub.ask({"results"}).results), ElementsAre("alpha", "alpha"));
}

TEST_F(Hub, ItRefusesItselfAndACopyOfANode) {
  EXPECT_TRUE(
      exited(hub.benchctl({"nodes", "add", hub.benchctl({"invite"}).out}), 2, "hub itself"));
  alpha.daemon().stop(SIGTERM);
  LabNode& clone = lab.start_node("clone");
  // As in an image of a release that kept no such file, so that it cannot know.
  std::filesystem::remove(alpha.daemon().state_directory() / "whereabouts");
  clone.replace("clone", alpha.daemon().state_directory());
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "add", clone.invite()}), 2, "invite --moved"));
  alpha.restart();
  ASSERT_TRUE(lab.becomes("alpha", v1::NODE_STATE_ONLINE));
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "add", clone.invite()}), 2,
                     "copy of the state directory of alpha"));
  lab.join(alpha);
  EXPECT_THAT(lab.listed().nodes(), SizeIs(2));
}

TEST_F(Hub, TwoNodesOfOneNameGoByTheirIdsAndARemovedNodesResultsStay) {
  const std::string twin = lab.add("alpha").id();
  EXPECT_THAT(lab.listed("alpha").warnings(), ElementsAre(HasSubstr("same name")));
  EXPECT_TRUE(exited(hub.benchctl({"submit", "fake", "--node", "alpha"}), 2, "give an id"));
  EXPECT_EQ(hub.ask({"submit", "fake", "--node", twin.substr(0, 8)}).results.at(0).node_id(), twin);
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "remove", twin}), 0));
  EXPECT_THAT(lab.listed().nodes(), SizeIs(2));
  EXPECT_THAT(result_ids(hub), SizeIs(1));
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "remove", "hub"}), 2, "hub itself"));
}

TEST_F(Hub, DevicesSaysThatTheOtherNodesAreLeftOut) {
  EXPECT_TRUE(exited(hub.benchctl({"devices"}), 0, "--node all adds those of 1 other node"));
  EXPECT_THAT(hub.benchctl({"devices", "--node", "all"}).err, IsEmpty());
  EXPECT_THAT(alpha.daemon().benchctl({"devices"}).err, IsEmpty());
}

}  // namespace
}  // namespace benchd::e2e
