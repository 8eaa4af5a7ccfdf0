#include <csignal>

#include "benchd/v1/check.pb.h"
#include "common/json.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class CheckCommand : public FakeNode {
 protected:
  void run_suite(int times) const {
    const std::string suite = write_file(
        scratch / "lab.toml",
        "name = 'lab'\n[[entry]]\nname = 'one'\nworkload = 'fake'\nparams = { size = 3, dir = '" +
            scratch.path().string() + "' }\n");
    ASSERT_TRUE(exited(daemon.benchctl({"submit", "--suite", suite, "--device", "gpu", "--repeat",
                                        std::to_string(times)}),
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
  EXPECT_TRUE(exited(daemon.benchctl({"baseline", "accept"}), 2, "nothing to accept"));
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
  run_suite(1);
  slow_down_second_gpu("1");
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--confirm", "--strict"}), 0, "Running 1 series"));
}

}  // namespace
}  // namespace benchd::e2e
