#include "benchd/v1/acceptance.pb.h"
#include "common/model/json.h"
#include "tests/e2e/fake_hardware.h"
#include "tests/e2e/fake_node.h"
#include "tests/e2e/support/lab.h"

namespace benchd::e2e {
namespace {

class AcceptCommand : public testing::Test {
 protected:
  FakeHardware hardware;
  Daemon daemon{{.worker_directory = installed("libexec/benchd/tests/fake-workers")}};
};

TEST_F(AcceptCommand, ASoundNodePassesAndSaysWhatWasNotTested) {
  EXPECT_TRUE(exited(daemon.benchctl({"accept", "--last"}), 2, "no acceptance test"));
  const Outcome outcome = daemon.benchctl({"accept", "--expect", "gpus=2,model=fake gpu"});
  ASSERT_TRUE(exited(outcome, 0));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("gpu:1 +memory +passed"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("InfiniBand bandwidth +not tested"));
  EXPECT_EQ(daemon.benchctl({"accept", "--last"}).out, outcome.out);
  EXPECT_TRUE(exited(daemon.benchctl({"accept", "--expect", "gpus=4"}), 4));

  for (const Words& wrong :
       {Words{"--expect", "gpu=4"}, Words{"--expect", "gpus=many"}, Words{"--expect", "gpus"},
        Words{"--level", "quik"}, Words{"--report", "/nowhere/a.html"},
        Words{"--last", "--level", "long"}}) {
    EXPECT_TRUE(exited(daemon.benchctl(Words{"accept"} + wrong), 2)) << wrong.back();
  }
}

TEST_F(AcceptCommand, AWrongResultIsReportedInEveryFormatAndStaysText) {
  hardware.put("gpu1.result", R"({"status": "RESULT_STATUS_INVALID", "error": "SM 7 <script>&"})");
  const std::string report = hardware / "report.html";
  const Outcome junit = daemon.benchctl({"accept", "--report", report, "--format", "junit"});
  ASSERT_TRUE(exited(junit, 4));
  EXPECT_THAT(junit.out, AllOf(HasSubstr("SM 7 &lt;script&gt;&amp;"), HasSubstr("<skipped")));
  EXPECT_THAT(read_file(report),
              AllOf(HasSubstr("SM 7 &lt;script&gt;&amp;"), Not(HasSubstr("<script")),
                    HasSubstr("benchctl run burn --device gpu:1"), HasSubstr("0000:02:00.0")));
  EXPECT_THAT(daemon.benchctl({"accept", "--last", "--format", "csv"}).out,
              HasSubstr("gpu:1,arithmetic,failed"));
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--device", "gpu:1"}), 4));
}

TEST_F(AcceptCommand, AGpuThatNoDriverOffersFailsAndSoDoesASuitesMinimum) {
  for (const std::string address : {"0000:01:00.0", "0000:02:00.0", "0000:03:00.0"}) {
    hardware.put("sys/bus/pci/devices/" + address + "/vendor", "0x10de");
    hardware.put("sys/bus/pci/devices/" + address + "/class", "0x030200");
  }
  EXPECT_THAT(daemon.benchctl({"accept"}).out,
              HasSubstr("no driver offers the NVIDIA GPU at 0000:03:00.0"));
  EXPECT_TRUE(exited(daemon.benchctl({"accept", "--expect", "gpus=2"}), 0));
  const std::string suite =
      write_file(hardware / "lab.toml", "[[entry]]\nworkload = 'fake'\nminimum = { GPU = 2000 }");
  const Outcome outcome = daemon.benchctl({"accept", "--expect", "gpus=2", "--suite", suite});
  EXPECT_TRUE(exited(outcome, 4));
  EXPECT_THAT(outcome.out, HasSubstr("failed: gpu:0 lab/fake, gpu:1 lab/fake ("));
}

TEST_F(AcceptCommand, ABrakedGpuIsFaultyUntilItPassesThatCheck) {
  const auto accept_with = [&](const std::string& telemetry) {
    hardware.put("gpu1.result", R"({"telemetry": {"window_s": 1)" + telemetry + "}}");
    return daemon.benchctl({"accept"});
  };
  ASSERT_TRUE(
      exited(accept_with(R"(, "temperature_c": 60, "throttle_reasons": ["power_brake"])"), 4));
  EXPECT_THAT(daemon.benchctl({"check", "--format", "slurm"}).out,
              HasSubstr("gpu:1 faulty: power and cooling"));
  ASSERT_TRUE(exited(accept_with(""), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"check"}), 4));
  ASSERT_TRUE(exited(accept_with(R"(, "temperature_c": 60, "thermal_share": 0)"), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"check"}), 0));
}

TEST_F(AcceptCommand, JobsThatRunOutOfMemoryLeaveTheTestUnfinished) {
  hardware.put(
      "gpu1.result",
      R"({"status": "RESULT_STATUS_FAILED", "failure_cause": "FAILURE_CAUSE_OUT_OF_MEMORY"})");
  const Outcome outcome = daemon.benchctl({"accept"});
  EXPECT_TRUE(exited(outcome, 1));
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("the whole test +not tested +these did not finish: gpu:1"));
}

TEST(AcceptOnAHub, EachNodeIsHeldToTheOthers) {
  const FakeHardware hardware;
  Lab lab(Network::relays);
  lab.add("ant");
  lab.add("bee");
  const std::string suite =
      write_file(hardware / "lab.toml", "[[entry]]\nworkload = 'fake'\ndevice = 'cpu'");
  ASSERT_TRUE(exited(lab.hub.benchctl({"accept", "--node", "ant", "--suite", suite}), 0));
  const Outcome last = lab.hub.benchctl({"accept", "--last", "--node", "ant,bee"});
  EXPECT_TRUE(exited(last, 1));
  EXPECT_THAT(last.out, HasSubstr("bee was not tested"));
  hardware.put("cpu.slowdown", "2");
  const Outcome outcome =
      lab.hub.benchctl({"accept", "--node", "bee", "--suite", suite, "--format", "json"});
  EXPECT_TRUE(exited(outcome, 4));
  v1::GetAcceptanceResponse response;
  parse_json(outcome.out, response);
  ASSERT_THAT(response.nodes(), SizeIs(1));
  EXPECT_TRUE(response.nodes(0).has_finished_at());
  EXPECT_THAT(response.nodes(0).summary(), HasSubstr("bee failed: cpu lab/fake ("));
}

}  // namespace
}  // namespace benchd::e2e
