#include <gmock/gmock.h>
#include <sched.h>

#include <cstdlib>

#include "tests/kernels/worker_client.h"

namespace benchd::cache {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> planned_values(const test::Plan& plan, const std::string& name) {
  std::vector<std::string> values;
  for (const v1::PlannedCase& one : plan.cases) {
    if (one.resolved().params().contains(name)) {
      values.push_back(one.resolved().params().at(name));
    }
  }
  return values;
}

// Workers that are started while it lives see two sockets, each with a core and memory.
class TwoSockets : public testing::Test {
 protected:
  void SetUp() override {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0 || CPU_ISSET(0, &allowed) == 0 ||
        CPU_ISSET(1, &allowed) == 0) {
      GTEST_SKIP() << "it needs CPUs 0 and 1";
    }
    setenv("HWLOC_SYNTHETIC",
           "pack:2 [numa(memory=1GB indexes=0,61)] l2:1(size=1MiB) l1:1(size=32KiB) core:1 pu:1",
           1);
    // Which makes every binding of memory succeed, and do nothing.
    setenv("HWLOC_THISSYSTEM", "0", 1);
  }
  void TearDown() override {
    unsetenv("HWLOC_SYNTHETIC");
    unsetenv("HWLOC_THISSYSTEM");
  }

  test::WorkerTarget cpu = test::cpu_target("cache");
};

TEST_F(TwoSockets, TheSweepRunsFromInsideTheFirstCacheToWellPastTheLast) {
  const auto sizes = [&](const char* kind) {
    return planned_values(
        cpu.plan("cache", {"tuned"}, {{{{"kind", kind}, {"numa", "local"}, {"threads", "2"}}}}),
        "bytes");
  };
  EXPECT_EQ(sizes("latency").size(), 23);
  EXPECT_EQ(sizes("latency").front(), "4096");
  EXPECT_EQ(sizes("latency").back(), std::to_string(8 << 20));
  EXPECT_EQ(sizes("bandwidth").front(), "8192");
  EXPECT_EQ(sizes("bandwidth").back(), std::to_string(16 << 20));
}

TEST_F(TwoSockets, EachPairOfNodesGetsABandwidthAndALatency) {
  const test::CaseRequest request{{{"threads", "2"}, {"max-time", "0"}, {"sensors", "off"}}};
  std::vector<std::string> pairs;
  for (const auto& [result, artifacts] : cpu.run("cache", {"tuned"}, {request})) {
    EXPECT_EQ(result.status(), v1::RESULT_STATUS_OK);
    if (result.params().contains("numa")) {
      pairs.push_back(result.metrics().begin()->first + " " + result.params().at("numa"));
      EXPECT_FALSE(result.work().probes_ceilings());
      // One core reads it all, three times.
      EXPECT_TRUE(result.work().dependent_loads() > 0 || result.work().bytes() == 3 * (16 << 20));
    }
  }
  EXPECT_THAT(pairs, ElementsAre("latency_s 0:0", "latency_s 0:61", "latency_s 61:0",
                                 "latency_s 61:61", "bytes_per_s 0:0", "bytes_per_s 0:61",
                                 "bytes_per_s 61:0", "bytes_per_s 61:61"));
}

TEST_F(TwoSockets, AGivenSizeHasNoPairsUnlessTheyAreAskedFor) {
  EXPECT_EQ(cpu.plan("cache", {"tuned"}, {{{{"bytes", "1MiB"}}}}).cases.size(), 2);
  const test::Plan lonely =
      cpu.plan("cache", {"tuned"}, {{{{"bytes", "1MiB"}, {"numa", "61:0"}, {"threads", "1"}}}});
  ASSERT_EQ(lonely.unsupported.size(), 1);
  EXPECT_THAT(lonely.unsupported[0].reason(), HasSubstr("runs on node 61"));
}

TEST_F(TwoSockets, MemoryThatCannotBeHadOnANodeFailsTheCase) {
  setenv("HWLOC_THISSYSTEM", "1", 1);
  const test::CaseRequest request{
      {{"bytes", "1MiB"}, {"kind", "latency"}, {"numa", "0:61"}, {"threads", "2"}}};
  if (!cpu.plan("cache", {"tuned"}, {request}).rejected.empty()) {
    GTEST_SKIP() << "this process may not choose where its memory goes";
  }
  EXPECT_THAT(cpu.attempt("cache", {"tuned"}, {request}).at(0).result.error(),
              HasSubstr("no memory on NUMA node 61"));
}

TEST(CachePlan, ACpuHasNoSharedMemory) {
  const test::Plan plan = test::plan_on_cpu("cache", {{{"memory", "shared"}}});
  EXPECT_TRUE(plan.cases.empty());
  EXPECT_EQ(plan.unsupported.size(), 1);
}

}  // namespace
}  // namespace benchd::cache
