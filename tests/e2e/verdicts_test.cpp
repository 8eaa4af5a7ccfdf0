// What may move a verdict, and that `check`, `compare` and exit statuses agree.

#include <csignal>
#include <filesystem>

#include "benchd/v1/check.pb.h"
#include "common/model/json.h"
#include "tests/e2e/hub_fixture.h"
#include "tests/e2e/tcp_node.h"

namespace benchd::e2e {
namespace {

template <typename Response>
Response answer_of(const Daemon& daemon, const Words& words) {
  Response response;
  parse_json(daemon.benchctl(words + Words{"--format", "json"}).out, response);
  return response;
}

// "NODE DEVICE VERDICT" for each row.
Words checked_rows(const Daemon& daemon, const Words& flags = {}) {
  const auto response = answer_of<v1::CheckHealthResponse>(daemon, Words{"check"} + flags);
  Words rows;
  for (const v1::DeviceVerdict& row : response.devices()) {
    rows.push_back(row.node() + " " + row.device().name() + " " +
                   v1::Verdict_Name(row.verdict()).substr(std::string("VERDICT_").size()));
  }
  return rows;
}

class VerdictLab : public testing::Test {
 protected:
  [[nodiscard]] DaemonOptions named(const std::string& name, const Words& environment = {}) const {
    return {.worker_directory = fake_workers,
            .config = "suite_dir = '" + (scratch / "installed").string() + "'\n",
            .flags = {"--node-name", name},
            .wrapper = Words{"env"} + environment};
  }

  // A node whose workers see no GPU, and which has these on its PCI bus.
  [[nodiscard]] DaemonOptions driverless(const std::string& name, const Words& vendors) const {
    for (std::size_t i = 0; i < vendors.size(); ++i) {
      const auto device =
          scratch / name / ("sys/bus/pci/devices/0000:1" + std::to_string(i) + ":00.0");
      std::filesystem::create_directories(device);
      write_file(device / "vendor", vendors[i] + "\n");
      write_file(device / "device", "0x515e\n");
      write_file(device / "class", "0x030000\n");
    }
    return named(name, {"FAKE_WITHOUT_GPUS=1", "BENCHD_HOST_ROOT=" + (scratch / name).string()});
  }

  [[nodiscard]] std::string entry(const std::string& params = "") const {
    return "[[entry]]\nworkload = 'fake'\nparams = { " + params + "dir = '" +
           scratch.path().string() + "' }\n";
  }
  std::string file_of(const std::string& name, const std::string& toml) const {
    std::filesystem::create_directories((scratch / name).parent_path());
    return write_file(scratch / (name + ".toml"), toml);
  }
  [[nodiscard]] static Words on_cpu(const std::string& file, int repeat) {
    return {"submit", "--suite", file, "--device", "cpu", "--repeat", std::to_string(repeat)};
  }
  [[nodiscard]] std::string acceptance() const {
    return file_of("acceptance",
                   entry() + entry("size = 2, ") +
                       "name = 'big'\ndevice = 'gpu'\nminimum = { 'Fake GPU' = 1 }\n");
  }
  void report(const std::string& device, const std::string& json) const {
    write_file(scratch / (device + ".result"), json);
  }
  Outcome run_alone(const Words& flags, const Words& environment = {}) const {
    return Process({.words = Words{"env"} + environment +
                             Words{installed("bin/benchctl"), "run", "--node-name", "alpha",
                                   "--worker-dir", fake_workers} +
                             flags,
                    .environment = {{"BENCHD_SERVER", ""}, {"BENCHD_LOCK_DIR", scratch / "locks"}}})
        .wait();
  }

  const std::string wrong = R"({"status": "RESULT_STATUS_INVALID", "error": "wrong"})";
  const Words for_slurm{"check", "--suite", "quick", "--format", "slurm"};
  std::filesystem::path fake_workers = installed("libexec/benchd/tests/fake-workers");
  TemporaryDirectory scratch;
};

TEST_F(VerdictLab, AUsersSuiteNeitherRaisesNorClearsAFaultWhateverItsName) {
  TcpNode node(named("ant"));
  const std::string user = node.token("user", {"--role", "submit"});
  const std::string quick = file_of("quick", entry());
  const std::string spoilt = file_of("own/quick", entry("act = 'invalid', "));
  EXPECT_TRUE(exited(node.holding(user, on_cpu(spoilt, 1)), 1, "this suite is unofficial"));
  EXPECT_TRUE(exited(node.daemon.benchctl(for_slurm), 0));
  EXPECT_THAT(checked_rows(node.daemon), IsEmpty());
  EXPECT_TRUE(exited(node.holding(user, {"check", "--suite", "quick"}), 4, "is unofficial"));

  ASSERT_TRUE(exited(node.daemon.benchctl(on_cpu(quick, 3)), 0));
  EXPECT_THAT(checked_rows(node.daemon, {"--suite", "quick"}), ElementsAre("ant cpu OK"));
  report("cpu", wrong);
  node.daemon.benchctl(on_cpu(quick, 1));
  report("cpu", "{}");
  ASSERT_TRUE(exited(node.holding(user, on_cpu(quick, 3)), 0, "unofficial"));
  EXPECT_TRUE(exited(node.daemon.benchctl(for_slurm), 4));

  file_of("installed/any", "name = 'quick'\n" + entry());
  file_of("installed/broken", "=");
  for (const Words& flags : {Words{"--save"}, Words{"--variant", "fast"}}) {
    ASSERT_TRUE(exited(node.holding(user, on_cpu(quick, 3) + flags), 0, "unofficial"));
  }
  EXPECT_TRUE(exited(node.daemon.benchctl(for_slurm), 4));
  const Outcome unaltered = node.holding(user, on_cpu(quick, 3) + Words{"--tag", "a=b"});
  EXPECT_THAT(unaltered.err, Not(HasSubstr("unofficial")));
  EXPECT_TRUE(exited(node.daemon.benchctl(for_slurm), 0));
}

TEST_F(VerdictLab, AnInstalledSuiteIsKnownByTheContentsOfItsInputs) {
  TcpNode node(named("ant"));
  const std::string user = node.token("user", {"--role", "submit"});
  const std::string toml = entry("input = 'data', ");
  file_of("installed/lab", toml);
  write_file(scratch / "installed/data", "abc");
  const auto is_unofficial = [&](const std::string& data) {
    write_file(scratch / "data", data);
    const Words words = on_cpu(file_of("lab", toml), 1) + Words{"--format", "json"};
    return parse_reply(node.holding(user, words)).results.at(0).unofficial();
  };
  EXPECT_FALSE(is_unofficial("abc"));
  EXPECT_TRUE(is_unofficial("abd"));
}

TEST(BuiltInSuites, AreOfficialWhoeverSubmitsThemUnaltered) {
  TcpNode node({});
  const std::string user = node.token("user", {"--role", "submit"});
  const auto is_unofficial = [&](const Words& flags) {
    // The time-out ends each job as it starts.
    const Words words{"submit",   "--device", "cpu",       "--detach",
                      "--format", "json",     "--timeout", "1ms"};
    return parse_reply(node.holding(user, words + flags)).jobs.at(0).unofficial();
  };
  EXPECT_FALSE(is_unofficial({"--suite", "quick"}));
  EXPECT_FALSE(is_unofficial({"--suite", "standard"}));
  EXPECT_TRUE(is_unofficial({"--suite", "quick", "--max-time", "1ms"}));
}

TEST_F(VerdictLab, ConfirmingKeepsTheStandingOfWhatItRepeats) {
  TcpNode node(named("ant"));
  const std::string user = node.token("user", {"--role", "submit"});
  node.daemon.benchctl(on_cpu(file_of("quick", entry() + "minimum = { Fake = 1 }\n"), 5));
  write_file(scratch / "cpu.slowdown", "1.25");
  node.daemon.benchctl(on_cpu(scratch / "quick.toml", 1));
  EXPECT_TRUE(exited(node.holding(user, {"check", "--confirm"}), 4, "Running 1 series"));

  node.holding(user, on_cpu(file_of("mine", entry("size = 7, ")), 1));
  EXPECT_TRUE(exited(node.daemon.benchctl({"check", "--suite", "mine", "--confirm", "--strict"}), 0,
                     "Running 1 series"));
  EXPECT_TRUE(node.daemon.ask({"jobs"}).jobs.at(0).unofficial());
}

TEST_F(VerdictLab, RunningAJobAgainKeepsItsStandingUnlessItIsAltered) {
  TcpNode node(named("ant"));
  const std::string user = node.token("user", {"--role", "submit"});
  const std::string toml = entry("size = [1, 2], duration = '1m', ") + "minimum = { Fake = 1 }\n";
  ASSERT_TRUE(exited(node.daemon.benchctl(on_cpu(file_of("night", toml), 1)), 0));
  const auto is_unofficial = [&](const std::string& sizes, const std::string& minimum) {
    const Words words{"submit",          "fake",         "--size",   sizes, "--duration",   "60",
                      "--dir",           scratch.path(), "--device", "cpu", "--suite-name", "night",
                      "--suite-minimum", minimum,        "--format", "json"};
    return parse_reply(node.holding(user, words)).jobs.at(0).unofficial();
  };
  EXPECT_FALSE(is_unofficial("1,2", "Fake=1"));
  EXPECT_TRUE(is_unofficial("1,3", "Fake=1"));
  EXPECT_TRUE(is_unofficial("1,2", "Fake=0.5"));

  // The old job is still the newest of size 1, and must not bring its minimum back to size 2.
  const std::string raised = entry("size = 2, duration = '1m', ") + "minimum = { Fake = 2 }\n";
  ASSERT_TRUE(exited(node.daemon.benchctl(on_cpu(file_of("night", raised), 1)), 0));
  EXPECT_TRUE(is_unofficial("1,2", "Fake=1"));
}

TEST_F(VerdictLab, EachDaemonTakesTheWordOfItsOwnAdminsOnly) {
  TcpNode hub(named("hub"));
  TcpNode wary(named("wary"));
  TcpNode trusting(named("trusting"));
  ASSERT_TRUE(exited(hub.daemon.benchctl({"nodes", "add", wary.invite()}), 0));
  ASSERT_TRUE(
      exited(hub.daemon.benchctl({"nodes", "add", trusting.invite({"--role", "admin"})}), 0));
  const std::string user = hub.token("user", {"--role", "submit"});
  const Words spoil = on_cpu(file_of("quick", entry("act = 'invalid', ")), 1);

  EXPECT_TRUE(exited(hub.holding(user, spoil + Words{"--node", "all"}), 1, "unofficial"));
  for (const Daemon* daemon : {&hub.daemon, &wary.daemon, &trusting.daemon}) {
    EXPECT_THAT(checked_rows(*daemon), IsEmpty());
  }
  EXPECT_TRUE(exited(hub.holding(user, spoil + Words{"--node", "trusting", "--priority", "11"}), 2,
                     "limits.priority"));

  EXPECT_THAT(hub.daemon.benchctl(spoil + Words{"--node", "wary"}).err,
              Not(HasSubstr("unofficial")));
  EXPECT_THAT(checked_rows(hub.daemon), ElementsAre("wary cpu FAULTY"));
  EXPECT_THAT(checked_rows(wary.daemon), IsEmpty());

  const std::string exported =
      write_file(scratch / "all.jsonl", wary.daemon.benchctl({"export"}).out);
  ASSERT_TRUE(exited(trusting.daemon.benchctl({"import", exported}), 0));
  EXPECT_THAT(checked_rows(trusting.daemon), IsEmpty());

  const Daemon heir(named("heir"));
  ASSERT_TRUE(exited(
      heir.benchctl({"import", write_file(exported, hub.daemon.benchctl({"export"}).out)}), 0));
  EXPECT_THAT(checked_rows(heir), ElementsAre("wary cpu FAULTY"));
}

TEST_F(VerdictLab, AUsersOwnSuiteIsUnofficialWhenPushedThoughTheirRunHadNoOtherAdmin) {
  TcpNode hub(named("hub"));
  const Words push{"--suite",    file_of("quick", entry("act = 'invalid', ")),
                   "--device",   "cpu",
                   "--push",     "--server",
                   hub.address()};
  const std::string user = hub.token("user", {"--role", "submit", "--nodes", "alpha"});
  EXPECT_TRUE(exited(run_alone(push, {"BENCHD_TOKEN=" + user}), 1, "unofficial"));
  EXPECT_TRUE(exited(hub.daemon.benchctl(for_slurm), 0));
  run_alone(push, {"BENCHD_TOKEN=" + hub.token("boss", {"--role", "admin"})});
  EXPECT_TRUE(exited(hub.daemon.benchctl(for_slurm), 4));
}

TEST_F(VerdictLab, PriorityAndDurationAreLimitedForAllButAdmins) {
  TcpNode node(named("ant"));
  const std::string user = node.token("user", {"--role", "submit"});
  const Words submit{"submit", "fake"};
  for (const Words& flags : {Words{"--priority", "1000000"}, Words{"--duration", "720h"},
                             Words{"--timeout", "25h"}, Words{"--duration", "13h", "--repeat", "2"},
                             Words{"--duration", "13h", "--variant", "fast,slow"}}) {
    EXPECT_TRUE(exited(node.holding(user, submit + flags), 2, "needs an admin")) << flags[0];
    EXPECT_TRUE(exited(node.daemon.benchctl(submit + flags), 0));
  }
  EXPECT_TRUE(
      exited(node.holding(user, submit + Words{"--priority", "10", "--duration", "24h"}), 0));

  DaemonOptions strict = named("bee");
  strict.config += "limits.priority = 0\nlimits.job_duration = '1h'\n";
  TcpNode other(strict);
  const std::string guest = other.token("guest", {"--role", "submit"});
  EXPECT_TRUE(exited(other.holding(guest, submit + Words{"--priority", "1"}), 2, "above 0"));
  EXPECT_TRUE(exited(other.holding(guest, submit + Words{"--duration", "2h"}), 2, "job_duration"));
}

TEST_F(VerdictLab, AGpuWithoutItsDriverFailsAnEntryWithAMinimumUntilThatHasRun) {
  Daemon daemon(driverless("ant", {"0x10de"}));
  const Words submit{"submit", "--suite", acceptance(), "--repeat", "3"};
  const Reply reply = daemon.ask(submit);
  EXPECT_TRUE(exited(reply, 1, "1 of 2 jobs succeeded"));
  EXPECT_THAT(reply.err, HasSubstr("the PCI bus has the NVIDIA GPU at 0000:10:00.0"));
  EXPECT_EQ(reply.results.back().failure_cause(), v1::FAILURE_CAUSE_NO_DEVICE);
  EXPECT_TRUE(exited(daemon.benchctl({"check"}), 4));
  EXPECT_THAT(checked_rows(daemon), ElementsAre("ant gpu MISSING", "ant cpu OK"));
  EXPECT_THAT(checked_rows(daemon, {"--device", "gpu"}), ElementsAre("ant gpu MISSING"));

  daemon.stop(SIGTERM);
  Launch mended = daemon.launch(daemon.address());
  std::erase(mended.words, "FAKE_WITHOUT_GPUS=1");
  const Process again(mended);
  ASSERT_TRUE(eventually([&] { return daemon.benchctl({"devices"}).status == 0; }));
  EXPECT_TRUE(exited(daemon.benchctl({"submit", "--suite", file_of("other", entry())}), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"check"}), 4));
  EXPECT_TRUE(exited(daemon.benchctl(submit), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"check"}), 0));
}

TEST_F(VerdictLab, ACpuNodeLeavesAnEntryToOthersButItMustRunSomewhere) {
  const Words bmc_chips{"0x1a03", "0x102b", "0x1002"};
  const Daemon hub(driverless("hub", bmc_chips));
  const TcpNode plain(driverless("plain", bmc_chips));
  const TcpNode sound(named("sound"));
  const TcpNode broken(driverless("broken", {"0x1a03", "0x10de"}));
  for (const TcpNode* node : {&plain, &sound, &broken}) {
    ASSERT_TRUE(exited(hub.benchctl({"nodes", "add", node->invite()}), 0));
  }
  const Words submit{"submit", "--suite", acceptance(), "--repeat", "3"};
  EXPECT_TRUE(exited(hub.benchctl(submit + Words{"--node", "hub,plain,sound"}), 0));
  EXPECT_TRUE(exited(hub.benchctl(submit + Words{"--node", "hub,plain"}), 1,
                     "'big' has a minimum, and runs nowhere"));
  EXPECT_EQ(checked_rows(hub).at(0), "hub any MISSING");
  EXPECT_TRUE(exited(hub.benchctl(submit + Words{"--node", "all"}), 1, "on broken"));
  EXPECT_EQ(checked_rows(hub).at(0), "broken gpu MISSING");
  EXPECT_TRUE(exited(hub.benchctl({"baseline", "accept", "--node", "broken"}), 0));
  EXPECT_TRUE(exited(hub.benchctl({"check", "--strict"}), 0));

  EXPECT_TRUE(exited(plain.daemon.benchctl(submit), 1, "ran nowhere"));
  EXPECT_TRUE(exited(plain.daemon.benchctl({"check", "--strict"}), 4));
}

TEST_F(VerdictLab, AHubRemembersASuiteThatNoNodeTook) {
  const Daemon hub(named("hub"));
  const TcpNode plain(driverless("plain", {}));
  ASSERT_TRUE(exited(hub.benchctl({"nodes", "add", plain.invite()}), 0));
  const std::string file = file_of("gpus", entry() + "device = 'gpu'\nminimum = { Fake = 1 }\n");
  EXPECT_NE(hub.benchctl({"submit", "--suite", file, "--node", "plain"}).status, 0);
  EXPECT_THAT(checked_rows(hub), ElementsAre("hub any MISSING"));
}

TEST_F(VerdictLab, AnotherGpuDoesNotStandInForOneWithoutItsDriver) {
  DaemonOptions options = driverless("ant", {"0x10de"});
  std::erase(options.wrapper, "FAKE_WITHOUT_GPUS=1");
  const Daemon daemon(options);
  const Words submit{"submit", "--repeat", "3", "--suite",
                     file_of("lab", entry() + "device = 'gpu'\nminimum = { H100 = 10 }\n")};
  EXPECT_TRUE(exited(daemon.benchctl(submit), 1, "NVIDIA GPU at 0000:10:00.0"));
  EXPECT_EQ(checked_rows(daemon).at(0), "ant gpu MISSING");

  const auto bus = scratch / "ant/sys/bus/pci/devices";
  std::filesystem::copy(bus / "0000:10:00.0", bus / "0000:01:00.0");
  EXPECT_TRUE(exited(daemon.benchctl(submit), 0)) << "its maker's driver works";
  EXPECT_TRUE(exited(daemon.benchctl({"check"}), 4)) << "no other GPU has run it";
}

TEST_F(VerdictLab, ACrashUnderACpuQuotaIsInTheSeriesOfThatQuota) {
  const Daemon daemon(driverless("ant", {}));
  const Words crash{"submit", "fake", "--device", "cpu", "--act", "crash"};
  const v1::Result unrationed = daemon.ask(crash).results.at(0);
  std::filesystem::create_directories(scratch / "ant/proc/self");
  std::filesystem::create_directories(scratch / "ant/sys/fs/cgroup");
  write_file(scratch / "ant/proc/self/cgroup", "0::/\n");
  write_file(scratch / "ant/sys/fs/cgroup/cpu.max", "50000 100000\n");
  const v1::Result rationed = daemon.ask(crash).results.at(0);
  EXPECT_EQ(rationed.environment().at("cpu_quota"), "0.5");
  EXPECT_NE(rationed.series_key(), unrationed.series_key());
  write_file(scratch / "ant/sys/fs/cgroup/cpu.max", "9000000000 100000\n");
  EXPECT_EQ(daemon.ask(crash).results.at(0).series_key(), unrationed.series_key());
}

TEST_F(VerdictLab, AnEntryThatItsDeviceCannotRunFailsThere) {
  const Daemon daemon(named("ant"));
  const std::string file =
      file_of("lab", entry("size = 2000000, ") + "minimum = { 'Fake GPU' = 1 }\n");
  EXPECT_TRUE(exited(daemon.benchctl({"submit", "--suite", file}), 1, "0 of 2 jobs succeeded"));
  EXPECT_THAT(checked_rows(daemon), ElementsAre("ant gpu:0 MISSING", "ant gpu:1 MISSING"));
}

TEST_F(VerdictLab, RunExitsAsSubmitDoes) {
  const std::string high = file_of("high", entry() + "minimum = { Fake = 1e15 }\n");
  EXPECT_TRUE(exited(run_alone({"--suite", high}), 4, "3 results fell short"));
  const Words cpu_node = driverless("plain", {}).wrapper;
  EXPECT_TRUE(exited(run_alone({"--suite", acceptance()}, cpu_node), 1, "runs nowhere"));
  EXPECT_TRUE(exited(run_alone({"--suite", acceptance(), "--one-of-many"}, cpu_node), 0));
}

TEST_F(VerdictLab, HeatIsAFaultWhenItLastsOrCostsSpeed) {
  const Daemon daemon(named("ant"));
  const std::string quick = file_of("quick", entry());
  const auto after_heat = [&](const std::string& reason, const std::string& share,
                              const std::string& slowdown) {
    report("cpu", "{}");
    write_file(scratch / "cpu.slowdown", "1");
    daemon.benchctl(on_cpu(quick, 5));
    report("cpu", R"({"telemetry": {"window_s": 1, "throttle_reasons": [")" + reason +
                      R"("], "thermal_share": )" + share + "}}");
    write_file(scratch / "cpu.slowdown", slowdown);
    daemon.benchctl(on_cpu(quick, 1));
    return checked_rows(daemon).at(0);
  };
  EXPECT_EQ(after_heat("thermal", "0.01", "1"), "ant cpu OK");
  EXPECT_EQ(after_heat("thermal_regulation", "0", "1"), "ant cpu OK");
  EXPECT_EQ(after_heat("thermal", "0.5", "1"), "ant cpu FAULTY");
  EXPECT_EQ(after_heat("thermal", "0", "1"), "ant cpu OK");
  EXPECT_EQ(after_heat("thermal", "0", "1.2"), "ant cpu FAULTY");
}

TEST_F(VerdictLab, OnlyTheCauseOfAFailureTellsWhetherItIsTheDevices) {
  const Daemon daemon(named("ant"));
  const std::string quick = file_of("quick", entry());
  const auto after_failing = [&](const std::string& cause, const std::string& error) {
    report("cpu", "{}");
    daemon.benchctl(on_cpu(quick, 3));
    report("cpu", R"({"status": "RESULT_STATUS_FAILED", "failure_cause": "FAILURE_CAUSE_)" + cause +
                      R"(", "error": ")" + error + R"("})");
    daemon.benchctl(on_cpu(quick, 2));
    return checked_rows(daemon).at(0);
  };
  EXPECT_EQ(after_failing("DEVICE", "an access out of memory bounds"), "ant cpu FAULTY");
  EXPECT_EQ(after_failing("OUT_OF_MEMORY", "error 2"), "ant cpu INCONCLUSIVE");
  EXPECT_EQ(after_failing("INPUT", "it diverges"), "ant cpu INCONCLUSIVE");
}

TEST_F(VerdictLab, AnAcceptanceNeedsAScopeListsItsFindingsAndCanBeUndone) {
  const Daemon daemon(named("ant"));
  const Words submit{"submit", "--suite", file_of("quick", entry()), "--repeat", "4"};
  daemon.benchctl(submit);
  write_file(scratch / "cpu.slowdown", "2");
  report("gpu1", wrong);
  daemon.benchctl(submit);
  const Words found = checked_rows(daemon);
  ASSERT_THAT(found, ElementsAre("ant gpu:1 FAULTY", "ant cpu SLOWER", "ant gpu:0 OK"));
  EXPECT_TRUE(exited(daemon.benchctl({"baseline", "accept", "--note", "x"}), 2, "--all"));
  EXPECT_TRUE(exited(daemon.benchctl({"baseline", "undo"}), 2, "no acceptance"));
  EXPECT_EQ(checked_rows(daemon), found);

  const Outcome one = daemon.benchctl({"baseline", "accept", "--device", "cpu"});
  EXPECT_TRUE(exited(one, 0, "baseline undo 1"));
  EXPECT_THAT(one.out, AllOf(HasSubstr("50.0% slower"), Not(HasSubstr("faulty"))));
  EXPECT_THAT(daemon.benchctl({"baseline", "accept", "--all"}).out, HasSubstr("faulty"));
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--strict"}), 0));
  EXPECT_THAT(daemon.benchctl({"baseline", "undo"}).out, HasSubstr("acceptance 2, of 3 series"));
  EXPECT_THAT(checked_rows(daemon), ElementsAre("ant gpu:1 FAULTY", "ant cpu OK", "ant gpu:0 OK"));
  EXPECT_TRUE(exited(daemon.benchctl({"baseline", "undo", "2"}), 2, "no acceptance '2'"));
  EXPECT_TRUE(exited(daemon.benchctl({"baseline", "undo", "1"}), 0));
  EXPECT_EQ(checked_rows(daemon), found);
}

TEST_F(VerdictLab, CompareTakesThePresentLevelAndRanksAFaultyDeviceLast) {
  const Daemon daemon(named("ant"));
  const Words submit{"submit", "--suite", file_of("quick", entry()), "--repeat"};
  write_file(scratch / "gpu0.slowdown", "0.5");
  daemon.benchctl(submit + Words{"8"});
  write_file(scratch / "cpu.slowdown", "1.136");
  report("gpu0", wrong);
  daemon.benchctl(submit + Words{"4"});
  const auto reply = answer_of<v1::CompareResponse>(daemon, {"compare", "--suite", "quick"});
  const auto& places = reply.rankings().at(0).contenders();
  ASSERT_THAT(places, SizeIs(3));
  EXPECT_EQ(places[0].device().name(), "gpu:1");
  EXPECT_EQ(places[1].verdict(), v1::VERDICT_SLOWER);
  EXPECT_NEAR(places[1].ratio(), 0.88, 1e-3);
  EXPECT_TRUE(places[1].significant());
  EXPECT_EQ(places[2].verdict(), v1::VERDICT_FAULTY);
  EXPECT_EQ(reply.overall().at(0).ratio(), 1);
  EXPECT_EQ(reply.overall().at(2).verdict(), v1::VERDICT_FAULTY);
  EXPECT_THAT(daemon.benchctl({"compare"}).out,
              testing::ContainsRegex("ant gpu:0 +faulty +fake: a wrong result"));
  EXPECT_THAT(daemon.benchctl({"compare", "--format", "csv"}).out, HasSubstr("burst,slower,true"));

  daemon.benchctl({"baseline", "accept", "--device", "cpu"});
  const auto accepted = answer_of<v1::CompareResponse>(daemon, {"compare", "--device", "cpu"});
  EXPECT_EQ(accepted.rankings().at(0).contenders(0).verdict(), v1::VERDICT_OK);
  EXPECT_NEAR(accepted.rankings().at(0).contenders(0).value(), 880, 1);
}

TEST_F(VerdictLab, CompareNeverPoolsBurstsAndSoaksNorLevelsOutsideSuites) {
  const Daemon daemon(named("ant"));
  const Words submit{"submit", "fake", "--dir", scratch.path(), "--device", "cpu", "--repeat"};
  daemon.benchctl(submit + Words{"7"});
  write_file(scratch / "cpu.slowdown", "2");
  daemon.benchctl(submit + Words{"3"});
  write_file(scratch / "cpu.slowdown", "4");
  daemon.benchctl(submit + Words{"11", "--duration", "1s"});
  const auto reply = answer_of<v1::CompareResponse>(daemon, {"compare"});
  ASSERT_THAT(reply.rankings(), SizeIs(2));
  EXPECT_EQ(reply.rankings(0).problem().regime(), v1::REGIME_BURST);
  EXPECT_EQ(reply.rankings(0).contenders(0).value(), 500);
  EXPECT_EQ(reply.rankings(1).contenders(0).value(), 250);
  EXPECT_THAT(daemon.benchctl({"compare", "--regime", "sustained"}).out,
              AllOf(HasSubstr("(sustained)"), Not(HasSubstr("(burst)"))));
  EXPECT_THAT(daemon.ask({"results", "--regime", "burst"}).results, SizeIs(10));
}

TEST_F(VerdictLab, AMachineIsOneRowUnderAllItsIdsAndNoneOnceItIsRemoved) {
  Lab lab(Network::relays);
  LabNode& alpha = lab.add("alpha");
  const Words flags{"--suite", file_of("quick", entry()), "--repeat", "3"};
  const Words submit = Words{"submit", "--node", "alpha"} + flags;
  const Words push = flags + Words{"--push", "--server", lab.hub.address()};
  const auto ranked = [&](const Words& filter) {
    const auto reply = answer_of<v1::CompareResponse>(lab.hub, Words{"compare"} + filter);
    return reply.rankings().empty() ? 0 : reply.rankings(0).contenders_size();
  };
  const Words one_faulty{"alpha gpu:1 FAULTY", "alpha cpu OK", "alpha gpu:0 OK"};
  ASSERT_TRUE(exited(lab.hub.benchctl(submit), 0));
  run_alone(push);
  report("gpu1", wrong);
  run_alone(push);
  report("gpu1", "{}");
  EXPECT_EQ(checked_rows(lab.hub), one_faulty);
  EXPECT_EQ(checked_rows(lab.hub, {"--node", alpha.id()}), one_faulty);
  EXPECT_EQ(ranked({}), 3);

  alpha.replace("alpha");
  lab.join(alpha);
  EXPECT_EQ(checked_rows(lab.hub, {"--max-age", "1d"}), one_faulty);
  ASSERT_TRUE(exited(lab.hub.benchctl(submit), 0));
  EXPECT_THAT(checked_rows(lab.hub),
              ElementsAre("alpha cpu OK", "alpha gpu:0 OK", "alpha gpu:1 OK"));
  EXPECT_EQ(ranked({}), 3);

  ASSERT_TRUE(exited(lab.hub.benchctl({"nodes", "remove", "alpha"}), 0));
  EXPECT_THAT(checked_rows(lab.hub), IsEmpty());
  EXPECT_EQ(ranked({}), 0);
  EXPECT_GT(ranked({"--node", "alpha"}), 0);
}

}  // namespace
}  // namespace benchd::e2e
