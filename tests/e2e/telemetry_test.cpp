// The real CPU worker, watched and soaked through a real daemon.

#include <list>
#include <thread>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class Telemetry : public testing::Test {
 protected:
  [[nodiscard]] static Words on_cpu(const Words& words) {
    return Words{"submit"} + words + Words{"--device", "cpu", "--backend", "cpu"};
  }

  // One for each CPU, so that some are on the cores that the case uses.
  void start_busy_processes() {
    while (busy.size() < std::thread::hardware_concurrency()) {
      busy.emplace_back(Launch{.words = {"sh", "-c", "while :; do :; done"}});
    }
  }

  Daemon daemon;
  std::list<Process> busy;
};

TEST_F(Telemetry, EveryWorkloadSoaksInTheSeriesOfItsOrdinaryRuns) {
  for (const Words& small :
       {Words{"nbody", "--n", "128", "--steps", "10"}, Words{"gemm", "--size", "64"},
        Words{"spmv", "--block-rows", "100", "--block-size", "4", "--cache", "warm"},
        Words{"bicgstab", "--grid", "6"},
        Words{"bem", "--level", "1", "--kind", "boundary", "--operator", "laplace_single_layer"},
        Words{"mixbench", "--buffer-size", "1MiB", "--iterations", "4", "--precision", "fp32"}}) {
    SCOPED_TRACE(small.front());
    const Words words = on_cpu(small) + Words{"--threads", "1", "--max-time", "0.02"};
    const Reply soaked = daemon.ask(words + Words{"--duration", "1s"});
    ASSERT_TRUE(exited(soaked, 0));
    const v1::Result& result = soaked.results.at(0);
    EXPECT_GE(result.telemetry().window_s(), 0.99);
    ASSERT_GT(result.timeline().points_size(), 0);
    EXPECT_GT(result.timeline().points(0).rate(), 0);
    EXPECT_EQ(result.series_key(), daemon.ask(words).results.at(0).series_key());
    EXPECT_THAT(daemon.benchctl({"show", result.job_id()}).out,
                testing::AllOf(HasSubstr("over time"), HasSubstr(" checked, 0 wrong"),
                               HasSubstr("sustained: ")));
  }
}

TEST_F(Telemetry, BusyProcessesMakeACaseContendedAndHoldOneThatWaits) {
  const Words words = on_cpu({"gemm", "--size", "128", "--max-time", "0.3", "--target-error", "0"});
  start_busy_processes();
  const v1::Result result = daemon.ask(words).results.at(0);
  if (!result.telemetry().has_foreign_cpu_share()) {
    GTEST_SKIP() << "this kernel keeps no account of its CPUs' time";
  }
  EXPECT_THAT(result.flags(), testing::Contains("contended"));

  Process waiting = daemon.start_benchctl(words + Words{"--wait-idle"});
  ASSERT_TRUE(eventually([&] { return waiting.err().find("waiting: ") != std::string::npos; }));
  const std::string id = daemon.ask({"jobs"}).jobs.at(0).id();
  EXPECT_THAT(daemon.benchctl({"show", id}).out, HasSubstr("waiting: "));
  EXPECT_TRUE(exited(daemon.ask({"cancel", id}), 0));
  EXPECT_TRUE(exited(waiting.wait(), 1, "cancelled"));
  EXPECT_THAT(daemon.ask({"show", id}).results, IsEmpty());
}

}  // namespace
}  // namespace benchd::e2e
