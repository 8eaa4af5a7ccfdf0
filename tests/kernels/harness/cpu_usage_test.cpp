#include "kernels/harness/sensors/cpu_usage.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "kernels/harness/base/random.h"
#include "tests/kernels/harness/fake_system.h"

namespace benchd::sensors {
namespace {

// Eight cores of two threads, and a case on the first threads of four of them.
class CpuUsageTest : public test::FakeSystem {
 protected:
  static constexpr unsigned logical_cpus = 16;
  // Shares of each logical CPU.
  using Shares = std::array<double, logical_cpus>;

  void SetUp() override {
    for (unsigned cpu = 0; cpu < logical_cpus; ++cpu) {
      put(fmt::format("sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu),
          fmt::format("{},{}", cpu % 8, cpu % 8 + 8));
    }
    idle_s.fill(100);
    pass(0);
  }

  // As the kernel would account for it, in whole ticks.
  void pass(double seconds) {
    now_s += seconds;
    std::string table = "cpu  0 0 0 1 0 0 0 0 0 0";
    for (unsigned cpu = 0; cpu < logical_cpus; ++cpu) {
      own_s += seconds * own[cpu];
      stolen_s[cpu] += seconds * stolen[cpu];
      idle_s[cpu] += seconds * (1 - own[cpu] - others[cpu] - stolen[cpu]);
      table += fmt::format("\ncpu{} 0 0 0 {} 0 0 0 {} 0 0", cpu, std::floor(100 * idle_s[cpu]),
                           std::floor(100 * stolen_s[cpu]));
    }
    put("proc/stat", table + "\nintr 0");
  }

  void set_process(const std::string& name, int ticks) const {
    put("proc/42/stat", fmt::format("42 ({}) S 1 1 1 0 -1 0 0 0 0 0 {} 0 0 0 20", name, ticks));
  }

  CpuUsage watcher() {
    return {roots,
            {.wall_s = [this] { return now_s; },
             .own_cpu_s = [this] { return own_s; },
             .sleep = [this](double slept_s) { pass(slept_s); }}};
  }

  CpuContention run_case(double seconds, const std::function<void()>& meanwhile = [] {}) {
    CpuUsage usage = watcher();
    usage.begin(std::array{0U, 1U, 2U, 3U});
    pass(seconds);
    meanwhile();
    return usage.end().value_or(CpuContention{.foreign_share = -1});
  }

  Shares own{0.99, 0.99, 0.99, 0.99};
  Shares others{};
  Shares stolen{};
  double now_s = 0;
  double own_s = 0;
  Shares idle_s{};
  Shares stolen_s{};
};

TEST_F(CpuUsageTest, OneBusyProcessOnOneOfTheCoresContends) {
  own[2] = others[2] = 0.5;
  const CpuContention found = run_case(2);
  EXPECT_TRUE(found.contended);
  EXPECT_NEAR(found.foreign_share, 0.5 / 8, 0.005);
  EXPECT_TRUE(run_case(0.06).contended) << "a short case must see it too";
}

TEST_F(CpuUsageTest, ACoresOtherThreadCountsButAnotherCoreDoesNot) {
  others[5] = 1;
  EXPECT_FALSE(run_case(2).contended);
  others[9] = 1;
  EXPECT_TRUE(run_case(2).contended);
}

TEST_F(CpuUsageTest, RoundingToTicksNeverFlagsAShortCase) {
  harness::Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    for (double& idle : idle_s) {
      idle += random.unit();
    }
    pass(0);
    const CpuContention found = run_case(0.021 + 0.2 * random.unit());
    ASSERT_GE(found.foreign_share, 0);
    ASSERT_FALSE(found.contended) << trial;
  }
}

TEST_F(CpuUsageTest, ASweepOfShortCasesSpendsLittleTimeLookingAgain) {
  CpuUsage usage = watcher();
  for (int index = 0; index < 400; ++index) {
    usage.begin(std::array{0U, 1U, 2U, 3U});
    pass(0.0253);
    usage.end();
  }
  EXPECT_LT(now_s, 1.25 * 400 * 0.0253);
}

TEST_F(CpuUsageTest, BenchdsOwnProgramsAreExcusedUpToAQuarterOfACpu) {
  others[8] = 0.4;
  for (const std::string name : {"benchd", "benchctl", "benchd-worker-o", "my (benchd"}) {
    set_process(name, 1000);
    EXPECT_EQ(run_case(2, [&] { set_process(name, 1080); }).contended, name == "my (benchd");
  }
  others[8] = 1;
  set_process("benchctl", 1000);
  EXPECT_TRUE(run_case(2, [&] { set_process("benchctl", 1200); }).contended);
}

TEST_F(CpuUsageTest, AHypervisorContendsOnlyWhenItTakesMuch) {
  own = {0.9, 0.9, 0.9, 0.9};
  stolen = {0.02, 0.02, 0.02, 0.02};
  EXPECT_FALSE(run_case(5).contended);
  stolen = {0.1, 0.1, 0.1, 0.1};
  const CpuContention found = run_case(5);
  EXPECT_TRUE(found.contended);
  EXPECT_NEAR(found.stolen_share, 0.05, 0.005);
}

TEST_F(CpuUsageTest, ASandboxThatShowsOnlyZerosGivesNoAnswer) {
  put("proc/stat", "cpu  0 0 0 0 0 0 0 0 0 0\ncpu0 0 0 0 0 0 0 0 0 0 0");
  CpuUsage usage(roots, ProcessClocks::real());
  EXPECT_FALSE(usage.is_busy(std::array{0U}));
  EXPECT_FALSE(usage.end().has_value());
}

}  // namespace
}  // namespace benchd::sensors
