#include <csignal>
#include <vector>

#include "benchd/v1/check.pb.h"
#include "common/model/json.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class CheckCommand : public FakeNode {
 protected:
  void run_suite(int times, const Words& flags = {}) const {
    const std::string suite = write_file(
        scratch / "lab.toml",
        "name = 'lab'\n[[entry]]\nname = 'one'\nworkload = 'fake'\nparams = { size = 3, dir = '" +
            scratch.path().string() + "' }\n");
    ASSERT_TRUE(exited(daemon.benchctl(Words{"submit", "--suite", suite, "--device", "gpu",
                                             "--repeat", std::to_string(times)} +
                                       flags),
                       0));
  }
  void slow_down_second_gpu(const std::string& factor) const {
    write_file(scratch / "gpu1.slowdown", factor);
  }
};

TEST_F(CheckCommand, WithoutSuiteRunsItSaysWhatToRun) {
  submit({});
  EXPECT_TRUE(exited(daemon.benchctl({"check"}), 0, "submit --suite"));
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--strict"}), 4));
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--node", "elsewhere"}), 2, "no node"));
  EXPECT_TRUE(exited(daemon.benchctl({"baseline", "accept", "--all"}), 2, "nothing to accept"));
  EXPECT_TRUE(exited(daemon.benchctl({"jobs", "--format", "junit"}), 2));
}

TEST_F(CheckCommand, ASuspectIsConfirmedThenAcceptedForGood) {
  run_suite(5);
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--strict", "--max-age", "1d"}), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--max-age", "1ms"}), 4));
  slow_down_second_gpu("1.25");
  run_suite(1);
  EXPECT_TRUE(exited(daemon.benchctl({"check"}), 0, "--confirm"));
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--strict"}), 4));

  const Outcome confirmed =
      daemon.benchctl({"check", "--confirm", "--verbose", "--format", "json"});
  ASSERT_TRUE(exited(confirmed, 4));
  v1::CheckHealthResponse response;
  parse_json(confirmed.out, response);
  ASSERT_THAT(response.devices(), SizeIs(2));
  const v1::DeviceVerdict& slowed = response.devices(0);
  EXPECT_EQ(slowed.verdict(), v1::VERDICT_SLOWER);
  EXPECT_EQ(slowed.pci_address(), "0000:02:00.0");
  EXPECT_NEAR(slowed.change(), -0.2, 1e-6);
  ASSERT_THAT(slowed.series(), SizeIs(1));
  EXPECT_EQ(slowed.series(0).run_count(), 9);
  EXPECT_EQ(response.devices(1).series(0).run_count(), 6);
  EXPECT_EQ(daemon.ask({"show", slowed.series(0).result_id()}).results.at(0).suite_entry(), "one");
  EXPECT_THAT(daemon.benchctl({"check", "--format", "junit"}).out,
              HasSubstr(R"(<failure type="slower")"));
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--device", "gpu:0"}), 0));

  EXPECT_TRUE(exited(daemon.benchctl({"baseline", "accept", "--device", "gpu:1"}), 0));
  daemon.stop(SIGTERM);
  daemon.start();
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--strict"}), 0));
}

TEST_F(CheckCommand, ConfirmingClearsAFluke) {
  run_suite(5);
  slow_down_second_gpu("2");
  run_suite(1, {"--exclusive", "--wait-idle", "--timeout", "1h"});
  slow_down_second_gpu("1");
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--confirm", "--strict"}), 0, "Running 1 series"));
  const v1::JobSpec again = daemon.ask({"jobs"}).jobs.at(0).spec();
  EXPECT_TRUE(again.exclusive());
  EXPECT_TRUE(again.wait_idle());
  EXPECT_EQ(again.timeout_s(), 3600.0 * again.repeat());
  EXPECT_GE(again.repeat(), 3U);
}

TEST_F(CheckCommand, SlurmIsToldOfNeitherAnotherSuitesRunsNorAMinimum) {
  const Words for_slurm{"check", "--suite", "lab", "--format", "slurm"};
  const auto run_copy = [&](const std::string& name, const std::string& more) {
    const std::string suite =
        write_file(scratch / "copy.toml", "name = '" + name + "'\n[[entry]]\nworkload = 'fake'\n" +
                                              more + "params = { size = 3, dir = '" +
                                              scratch.path().string() + "' }\n");
    daemon.benchctl({"submit", "--suite", suite, "--device", "gpu", "--repeat", "3"});
  };
  run_suite(5);
  run_copy("lab", "minimum = { Fake = 1e15 }\n");
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--suite", "lab"}), 4));
  EXPECT_TRUE(exited(daemon.benchctl(for_slurm), 0));
  slow_down_second_gpu("2");
  run_copy("mine", "");
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--suite", "lab"}), 4));
  EXPECT_TRUE(exited(daemon.benchctl(for_slurm), 0));

  run_suite(3);
  const Outcome slower = daemon.benchctl(for_slurm);
  EXPECT_TRUE(exited(slower, 4));
  EXPECT_THAT(slower.out, testing::StartsWith("gpu:1 slower: "));
  ASSERT_TRUE(exited(daemon.benchctl({"baseline", "accept", "--all"}), 0));
  EXPECT_TRUE(exited(daemon.benchctl(for_slurm), 0));
}

TEST_F(CheckCommand, ChecksAtOnceAreAllAnsweredThoughOneFails) {
  run_suite(3);
  std::vector<Process> checks;
  for (const char* suite : {"lba", "lab", "lab", "lab"}) {
    checks.push_back(daemon.start_benchctl({"check", "--strict", "--suite", suite}));
  }
  EXPECT_TRUE(exited(checks[0].wait(), 2, "no run of a suite named 'lba'"));
  for (std::size_t i = 1; i < checks.size(); ++i) {
    EXPECT_TRUE(exited(checks[i].wait(), 0));
  }
}

}  // namespace
}  // namespace benchd::e2e
