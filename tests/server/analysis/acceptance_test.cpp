#include "server/analysis/acceptance/acceptance.h"

#include <fmt/core.h>

#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

// A sound node with two GPUs, which each test breaks in one way.
class Acceptances : public testing::Test {
 protected:
  Acceptances() {
    node.set_node("ant");
    node.mutable_finished_at()->set_seconds(1);
    for (const std::string name : {"gpu:0", "gpu:1"}) {
      *node.add_devices() = message<v1::Device>(fmt::format(
          "id: '{0}' name: '{0}' model: 'G' kind: DEVICE_KIND_GPU spec {{ clock_hz: 2e9 "
          "memory_bytes: 85000000000 peak_bytes_per_s: 3e12 "
          "peak_flops_per_s {{ key: 'fp32' value: 60e12 }} }}",
          name));
      add(name, "gpu-burn", 600e12,
          "outputs { key: 'steady_clock_hz' value: 1.3e9 } "
          "telemetry { temperature_c: 70 throttle_reasons: 'power_cap' }");
      add(name, "gpu-memtest", 2.9e12);
      add(name, "mixbench-memory", 0.7e12, "metrics { key: 'bytes_per_s' value: 2.8e12 }");
      add(name, "mixbench-compute", 58e12, "telemetry { clock_hz: 2e9 }");
      add(name, "transfer", 55e9,
          "params { key: 'operation' value: 'up' } environment { key: 'pcie_generation' value: '5' "
          "} "
          "environment { key: 'pcie_max_generation' value: '5' } environment { key: 'pcie_width' "
          "value: '16' } environment { key: 'pcie_max_width' value: '16' }");
    }
  }

  void add(const std::string& device, const std::string& entry, double rate,
           const std::string& more = "") {
    const std::string counters =
        "{ uncorrected_dram_errors: 0 row_remapping_pending: false xids_watched: true "
        "pcie_replays: 5 nvlinks: 18 nvlinks_up: 18 recovery_action: '' }";
    v1::Result& result = *node.add_results() = message<v1::Result>(fmt::format(
        "device {{ id: '{0}' name: '{0}' model: 'G' }} suite_entry: '{1}' problem_key: '{1}' "
        "workload: 'w' backend: 'cuda' status: RESULT_STATUS_OK headline {{ value: {2} unit: 'X/s' "
        "}}"
        " telemetry {{ counters_before {3} counters_after {3} }}",
        device, entry, rate, counters));
    result.MergeFrom(message<v1::Result>(more));
  }

  // Once `change` is merged into that entry's result on the last device that has one.
  [[nodiscard]] v1::NodeAcceptance judged(const std::string& entry = "",
                                          const std::string& change = "") const {
    v1::NodeAcceptance copy = node;
    for (int i = copy.results_size(); i-- > 0;) {
      if (copy.results(i).suite_entry() == entry) {
        copy.mutable_results(i)->MergeFrom(message<v1::Result>(change));
        break;
      }
    }
    judge_acceptance(copy, [&](const v1::Result&) { return elsewhere; });
    return copy;
  }

  // "gpu:1 memory: FINDING", a line for each.
  static std::string lines_of(const v1::NodeAcceptance& acceptance, v1::Outcome outcome) {
    std::string lines;
    for (const v1::AcceptanceCheck& check : acceptance.checks()) {
      if (check.outcome() == outcome) {
        EXPECT_EQ(check.remedy().empty(), outcome != v1::OUTCOME_FAILED) << check.name();
        lines += fmt::format("{} {}: {}\n", check.device().name(), check.name(), check.finding());
      }
    }
    return lines;
  }

  v1::NodeAcceptance node;
  std::vector<v1::Result> elsewhere;
};

TEST_F(Acceptances, ASoundNodePasses) {
  node.set_expected("gpus=2,model=g,gpu-memory=80GiB,nvlinks=18");
  EXPECT_EQ(judged().summary(), "ant passed (30 passed, 0 failed, 3 not tested)");
}

TEST_F(Acceptances, EachFaultFailsItsOwnCheckAlone) {
  const auto after = [](const char* counters) {
    return fmt::format("telemetry {{ counters_after {{ {} }} }}", counters);
  };
  const std::vector<std::array<std::string, 3>> faults{
      {"gpu-memtest", "status: RESULT_STATUS_INVALID error: 'bit 3'", "memory: bit 3"},
      {"gpu-memtest", "status: RESULT_STATUS_FAILED failure_cause: FAILURE_CAUSE_DEVICE", "memory"},
      {"gpu-burn", "telemetry { thermal_share: 0.3 }", "power and cooling: .*30% of the time"},
      {"gpu-burn", "telemetry { throttle_reasons: 'power_brake' }", "power and cooling: .*braked"},
      {"gpu-burn", "headline { value: 480e12 }", "speed at full power: .*85% of the other"},
      {"gpu-burn", after("xids { key: 119 value: 1 }"), "Xids: Xid 119"},
      {"mixbench-memory", "metrics { key: 'bytes_per_s' value: 2.4e12 }",
       "memory bandwidth: .*90% of the other"},
      {"mixbench-compute", "minimum: 59e12", "fp32 speed: .*the suite's minimum"},
      {"transfer", "environment { key: 'pcie_width' value: '8' } " + after("pcie_replays: 9"),
       "PCIe link: link at x8 of x16, 4 replays"},
      {"transfer", "environment { key: 'pcie_generation' value: '3' }", "PCIe link: .*3 of 5"},
      {"transfer", after("pcie_replays: 900"), "PCIe link: 895 replays"},
      {"transfer", after("uncorrected_sram_errors: 1"), "ECC errors: 1 uncorrected error in SRAM"},
      {"transfer", after("row_remapping_pending: true"), "row remapping"},
      {"transfer", after("recovery_action: 'a reset'"), "driver's state: .*a reset"},
      {"transfer", after("nvlinks_up: 16"), "NVLink state: 16 of 18"}};
  for (const auto& [entry, change, finding] : faults) {
    const v1::NodeAcceptance acceptance = judged(entry, change);
    EXPECT_EQ(acceptance.outcome(), v1::OUTCOME_FAILED) << change;
    EXPECT_THAT(lines_of(acceptance, v1::OUTCOME_FAILED),
                testing::MatchesRegex("gpu:1 " + finding + "[^\n]*\n"));
  }
}

TEST_F(Acceptances, AFailuresCommandNamesThePlatformAndTheVariant) {
  const v1::NodeAcceptance acceptance =
      judged("gpu-memtest", "status: RESULT_STATUS_INVALID platform: 'A B' variant: 'v'");
  const auto failed =
      std::ranges::find(acceptance.checks(), v1::OUTCOME_FAILED, &v1::AcceptanceCheck::outcome);
  ASSERT_NE(failed, acceptance.checks().end());
  EXPECT_THAT(failed->command(),
              testing::StartsWith(
                  "benchctl run w --device gpu:1 --backend cuda --platform='A B' --variant=v"));
}

TEST_F(Acceptances, PcieErrorsThatCannotBeReadAreNotCalledNone) {
  const auto passed_with = [&](const std::string& counter) {
    return lines_of(judged("transfer", "telemetry { counters_after { " + counter + " } }"),
                    v1::OUTCOME_PASSED);
  };
  EXPECT_THAT(passed_with("pcie_corrected_errors: 0"),
              testing::HasSubstr("0 replays, 0 corrected and uncounted uncorrected errors"));
  EXPECT_THAT(passed_with("pcie_uncorrected_errors: 0"),
              testing::HasSubstr("0 replays, uncounted corrected and 0 uncorrected errors"));
}

TEST_F(Acceptances, AGpuWithoutPeersIsHeldToWhatItSaysOfItself) {
  node.mutable_devices()->RemoveLast();
  node.mutable_results()->DeleteSubrange(5, 5);
  EXPECT_THAT(judged("mixbench-memory", "metrics { key: 'bytes_per_s' value: 1.5e12 }").summary(),
              testing::HasSubstr("failed: gpu:0 memory bandwidth ("));
  EXPECT_EQ(judged("mixbench-compute", "headline { value: 30e12 }").outcome(), v1::OUTCOME_FAILED);
  EXPECT_EQ(judged("mixbench-compute", "headline { value: 30e12 } telemetry { clock_hz: 1.1e9 }")
                .outcome(),
            v1::OUTCOME_PASSED);
  EXPECT_EQ(judged("transfer", "headline { value: 12e9 }").outcome(), v1::OUTCOME_FAILED);
  node.mutable_results(0)->mutable_telemetry()->clear_throttle_reasons();
  EXPECT_THAT(lines_of(judged(), v1::OUTCOME_FAILED), testing::HasSubstr("neither power nor heat"));
}

TEST_F(Acceptances, HeatThatHoldsTheClockFarDownFailsUnlessPowerIsAtItsLimitToo) {
  const auto hot = [&](const char* watts) {
    return judged("gpu-burn",
                  fmt::format("outputs {{ key: 'steady_power_w' value: {} }} telemetry {{ "
                              "power_limit_w: 700 throttle_reasons: 'thermal_regulation' }}",
                              watts));
  };
  EXPECT_THAT(lines_of(hot("250"), v1::OUTCOME_FAILED), testing::HasSubstr("heat holds it down"));
  EXPECT_EQ(hot("667").outcome(), v1::OUTCOME_PASSED);
}

TEST_F(Acceptances, CoolingPassesOnlyWhereItCouldHaveFailed) {
  for (const char* change : {"backend: 'opencl'", "status: RESULT_STATUS_FAILED"}) {
    EXPECT_THAT(lines_of(judged("gpu-burn", change), v1::OUTCOME_NOT_TESTED),
                testing::HasSubstr("gpu:1 power and cooling"));
  }
  EXPECT_THAT(lines_of(judged("gpu-burn", "backend: 'opencl' telemetry { thermal_share: 0 }"),
                       v1::OUTCOME_PASSED),
              testing::HasSubstr("gpu:1 power and cooling"));
}

TEST_F(Acceptances, AGpuWithoutItsSiblingsLinksFailsUnlessThatIsExpected) {
  for (v1::Result& result : *node.mutable_results()) {
    v1::Telemetry& seen = *result.mutable_telemetry();
    for (auto* counters : {seen.mutable_counters_before(), seen.mutable_counters_after()}) {
      counters->mutable_read_at();
      if (result.device().id() == "gpu:1") {
        counters->clear_nvlinks();
        counters->clear_nvlinks_up();
      }
    }
  }
  EXPECT_THAT(judged().summary(), testing::HasSubstr("failed: gpu:1 NVLink state ("));
  node.set_expected("nvlinks=0/18");
  EXPECT_EQ(judged().outcome(), v1::OUTCOME_PASSED);
  EXPECT_THAT(
      lines_of(judged("transfer", "telemetry { counters_after { unreadable_reason: 'x' } }"),
               v1::OUTCOME_FAILED),
      testing::HasSubstr("gpu:1: unknown"));
}

TEST_F(Acceptances, ATestOfWhichAJobDidNotFinishDoesNotPass) {
  const std::array jobs{message<v1::Job>(
      "id: 'j' state: JOB_STATE_CANCELLED device { name: 'gpu:0' } spec { suite_entry: 'lab/x' }")};
  judge_acceptance(node, [&](const v1::Result&) { return elsewhere; }, jobs);
  EXPECT_THAT(node.summary(), testing::HasSubstr("not accepted, for want of the whole test"));
  EXPECT_THAT(lines_of(node, v1::OUTCOME_NOT_TESTED),
              testing::HasSubstr("gpu:0 lab/x (cancelled)"));
}

TEST_F(Acceptances, WhatCouldNotBeTestedDoesNotPass) {
  for (const char* change :
       {"flags: 'partial'",
        "status: RESULT_STATUS_FAILED failure_cause: FAILURE_CAUSE_OUT_OF_MEMORY"}) {
    EXPECT_THAT(judged("gpu-memtest", change).summary(),
                testing::StartsWith("ant is not accepted, for want of gpu:1 memory ("));
  }
  for (v1::Result& result : *node.mutable_results()) {
    result.mutable_telemetry()->mutable_counters_after()->Clear();
  }
  EXPECT_THAT(lines_of(judged(), v1::OUTCOME_NOT_TESTED), testing::HasSubstr("gpu:0 ECC errors"));
  node.clear_finished_at();
  EXPECT_EQ(judged().outcome(), v1::OUTCOME_NOT_TESTED);
}

TEST_F(Acceptances, ANoisySharedCpuIsNotABrokenOne) {
  *node.add_devices() = message<v1::Device>("id: 'cpu' name: 'cpu' kind: DEVICE_KIND_CPU");
  for (const char* entry : {"cpu-burn", "cpu-memtest", "mixbench-compute"}) {
    add("cpu", entry, 20e9, "backend: 'cpu'");
  }
  elsewhere.push_back(*node.results().rbegin());
  elsewhere[0].mutable_device()->set_id("another");
  elsewhere[0].mutable_headline()->set_value(40e9);
  EXPECT_EQ(judged().outcome(), v1::OUTCOME_FAILED);
  for (const char* excuse :
       {"flags: 'noisy'", "flags: 'contended'", "telemetry { throttle_reasons: 'cpu_quota' }"}) {
    EXPECT_EQ(judged("mixbench-compute", excuse).outcome(), v1::OUTCOME_PASSED) << excuse;
  }
}

}  // namespace
}  // namespace benchd::server
