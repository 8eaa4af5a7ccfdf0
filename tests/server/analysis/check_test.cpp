// Verdicts on stored results.

#include "server/analysis/health/check.h"

#include <fmt/core.h>

#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

class Verdicts : public testing::Test {
 protected:
  Verdicts() {
    v1::FleetNode& node = *fleet.nodes.add_nodes() =
        message<v1::FleetNode>("id: 'n1' name: 'ant' state: NODE_STATE_ONLINE");
    for (int gpu = 0; gpu < 4; ++gpu) {
      *node.add_devices() =
          message<v1::Device>(fmt::format("id: 'uuid-{0}' name: 'gpu:{0}' model: 'G' kind: "
                                          "DEVICE_KIND_GPU pci_address: '0{0}:00.0'",
                                          gpu));
    }
    fleet.workloads.push_back(message<v1::Workload>(
        "name: 'gemm' parameters { name: 'threads' role: PARAMETER_ROLE_EXECUTION } "
        "parameters { name: 'duration' role: PARAMETER_ROLE_MEASUREMENT } "
        "parameters { name: 'max-time' role: PARAMETER_ROLE_MEASUREMENT }"));
    fleet.now.set_seconds(1'000'000);
  }

  // One submission: runs of one series, a minute apart. `more` is merged into each.
  void run(int gpu, int count, double rate, const std::string& more = "") {
    auto result = message<v1::Result>(fmt::format(
        "node: 'ant' node_id: 'n1' device {{ id: 'uuid-{0}' name: 'gpu:{0}' model: 'G' }} "
        "workload: 'gemm' backend: 'cuda' variant: 'tuned' suite: 'quick' status: RESULT_STATUS_OK "
        "headline {{ metric: 'flops_per_s' unit: 'FLOP/s' value: {1} }} "
        "environment {{ key: 'driver_version' value: '550' }}",
        gpu, rate));
    result.MergeFrom(message<v1::Result>(more));
    result.set_request_id(storage::random_id());
    result.set_problem_key(result.workload());
    const auto threads = result.params().find("threads");
    result.set_series_key(fmt::format("{}/{}/{}/{}", result.workload(), gpu,
                                      result.variant_revision(),
                                      threads == result.params().end() ? "" : threads->second));
    storage.database.write([&](storage::Connection& connection) {
      for (int i = 0; i < count; ++i) {
        fleet.now.set_seconds(fleet.now.seconds() + 60);
        result.set_id(storage::random_id());
        *result.mutable_started_at() = fleet.now;
        storage::append_result(connection, result, arrival);
      }
    });
  }

  [[nodiscard]] v1::CheckHealthResponse check(const std::string& request = "") const {
    return check_fleet(storage, fleet, message<v1::CheckHealthRequest>(request));
  }
  [[nodiscard]] v1::DeviceVerdict gravest(const std::string& request = "") const {
    const v1::CheckHealthResponse response = check(request);
    return response.devices().empty() ? v1::DeviceVerdict{} : response.devices(0);
  }
  v1::AcceptBaselineResponse accept(const std::string& request = "all: true") {
    return accept_present_state(storage, fleet, message<v1::AcceptBaselineRequest>(request), "ann");
  }
  void move_clock(std::int64_t days) { fleet.now.set_seconds(fleet.now.seconds() + days * 86'400); }
  v1::FleetNode& node() { return *fleet.nodes.mutable_nodes(0); }

  TemporaryDirectory directory;
  storage::Storage storage{directory.path()};
  FleetView fleet;
  storage::Arrival arrival = storage::Arrival::in_order;
};

TEST_F(Verdicts, OnlySuiteRunsCountAndWithoutAnyItSaysWhatToRun) {
  run(0, 5, 100, "flags: 'imported'");
  EXPECT_EQ(check().devices_size(), 0);
  EXPECT_THAT(check().notes(), testing::ElementsAre(testing::HasSubstr("submit --suite")));
  EXPECT_EQ(gravest("max_age_s: 60").verdict(), v1::VERDICT_MISSING);
  run(0, 2, 100);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_INCONCLUSIVE);
  run(0, 1, 100);
  run(0, 9, 10, "flags: 'contended'");
  run(0, 1, 100);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
}

TEST_F(Verdicts, AProbeAtTheEdgeOfACacheHasFaultsButNoSlowDowns) {
  const std::string edge =
      "workload: 'cache' "
      "timing { median_s: 1 } work { bytes: 100 working_set_bytes: 2000 } "
      "details { key: 'L2_bytes' value: '1000' } ";
  run(0, 5, 100);
  run(0, 5, 100, edge);
  run(0, 5, 30, edge);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  run(0, 1, 30, edge + "status: RESULT_STATUS_INVALID");
  run(0, 2, 30, edge);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY);
}

TEST_F(Verdicts, ThreeContendedRunsRunningLeaveNothingToGoBy) {
  run(0, 5, 100);
  run(0, 2, 50, "flags: 'contended' telemetry { throttle_reasons: 'thermal' }");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  run(0, 1, 50, "flags: 'contended'");
  ASSERT_EQ(gravest().verdict(), v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(gravest().series(0).reason(),
            "its last 3 runs were contended; submit with --wait-idle");
  EXPECT_FALSE(gravest().series(0).has_value());
}

TEST_F(Verdicts, SeriesThatMerelyHaveOneRunAreNotCalledContended) {
  run(0, 1, 50, "flags: 'contended'");
  run(0, 1, 50, "workload: 'nbody'");
  run(0, 1, 50, "workload: 'spmv'");
  EXPECT_EQ(gravest().reason(),
            "gemm: its only run was contended; submit with --wait-idle; 2 more: only 1 run, and "
            "judging takes 3");
}

TEST_F(Verdicts, ContentionExcusesNeitherAWrongResultNorEccErrors) {
  run(0, 1, 50, "flags: 'contended' telemetry { uncorrected_ecc_errors_total: 0 }");
  for (const std::string fault :
       {"telemetry { uncorrected_ecc_errors_total: 7 }", "telemetry { uncorrected_ecc_errors: 3 }",
        "status: RESULT_STATUS_INVALID"}) {
    run(0, 5, 50, "flags: 'contended' " + fault);
    EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY) << fault;
    run(0, 3, 100);
    EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK) << fault;
  }
}

TEST_F(Verdicts, AnUpdateOfMostGpusIsOneFindingAndTheRestAreNoOutliers) {
  for (int gpu = 0; gpu < 4; ++gpu) {
    run(gpu, 6, 100);
  }
  for (const double rate : {120, 80}) {
    for (int gpu = 0; gpu < 3; ++gpu) {
      run(gpu, 4, rate, fmt::format("environment {{ key: 'driver_version' value: '{}' }}", rate));
    }
    const v1::CheckHealthResponse response = check();
    ASSERT_EQ(response.groups_size(), 1) << rate;
    EXPECT_THAT(response.groups(0).devices(), testing::ElementsAre(0, 1, 2));
    EXPECT_EQ(response.groups(0).environment_changes(0).name(), "driver_version");
    EXPECT_EQ(response.devices(3).verdict(), v1::VERDICT_OK) << response.devices(3).reason();
  }
}

TEST_F(Verdicts, CountersMakeAGpuFaultyWithOrWithoutRuns) {
  run(0, 5, 100);
  for (const int gpu : {0, 1}) {
    v1::HealthCounters& counters = *node().mutable_devices(gpu)->mutable_counters();
    counters = message<v1::HealthCounters>("corrected_dram_errors: 9 xids { key: 94 value: 1 }");
    EXPECT_FALSE(gravest().needs_attention());
    (*counters.mutable_xids())[79] = 1;
    EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY);
    EXPECT_EQ(gravest().device().name(), fmt::format("gpu:{}", gpu));
    EXPECT_THAT(gravest().reason(), testing::HasSubstr("fell off the bus): reseat"));
    EXPECT_FALSE(gravest("scope { device: 'gpu:2' }").needs_attention());
    counters.Clear();
  }
}

TEST_F(Verdicts, AnAcceptanceTestLeavesNoDeviceInconclusive) {
  run(0, 3, 100);
  run(0, 1, 100, "workload: 'burn' suite: 'accept-quick'");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  run(0, 1, 100, "workload: 'burn' suite: 'accept-quick' status: RESULT_STATUS_INVALID");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY);
}

TEST_F(Verdicts, RunsStoredOutOfOrderAreJudgedByTheirTime) {
  arrival = storage::Arrival::any_order;
  run(0, 10, 80, "variant_revision: 2 environment { key: 'driver_version' value: '560' }");
  const std::int64_t last_run_s = fleet.now.seconds();
  move_clock(-1);
  run(0, 10, 100, "variant_revision: 2");
  move_clock(-1);
  run(0, 3, 100, "variant_revision: 1");
  const v1::DeviceVerdict device = gravest();
  EXPECT_EQ(device.verdict(), v1::VERDICT_SLOWER);
  EXPECT_EQ(device.last_run_at().seconds(), last_run_s);
  ASSERT_EQ(device.environment_changes_size(), 1);
  EXPECT_EQ(device.environment_changes(0).after(), "560");

  accept();
  run(0, 10, 100, "variant_revision: 2");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  EXPECT_EQ(accept("all: true forget: true").forgotten_count(), 1);
  EXPECT_EQ(check().devices_size(), 0);
}

TEST_F(Verdicts, SoaksCountForFaultsButAreComparedOnlyWithSoaks) {
  const std::string soak = "params { key: 'duration' value: '60' } regime: REGIME_SUSTAINED ";
  for (int gpu = 0; gpu < 3; ++gpu) {
    run(gpu, 5, 100);
  }
  run(0, 5, 70, soak);
  run(3, 5, 70, soak);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  EXPECT_EQ(gravest("scope { device: 'gpu:0' } all_series: true").series(0).value(), 100);
  run(3, 4, 50, soak);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_SLOWER);
  run(0, 1, 70, soak + "status: RESULT_STATUS_INVALID");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY);
}

TEST_F(Verdicts, ASlowedDeviceIsOneLineWithItsSizeDateAndCause) {
  const std::string updated = "environment { key: 'driver_version' value: '560' } ";
  run(0, 8, 100, "telemetry { clock_hz: 2e9 }");
  run(0, 8, 100, "workload: 'nbody'");
  const std::int64_t began_s = fleet.now.seconds() + 60;
  run(0, 1, 80, updated + "telemetry { clock_hz: 1.6e9 }");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_INCONCLUSIVE);
  run(0, 3, 80, updated + "telemetry { clock_hz: 1.6e9 }");
  run(0, 4, 80, updated + "workload: 'nbody'");

  ASSERT_EQ(check().devices_size(), 1);
  const v1::DeviceVerdict device = gravest();
  EXPECT_EQ(device.verdict(), v1::VERDICT_SLOWER);
  EXPECT_TRUE(device.needs_attention());
  EXPECT_EQ(device.series_size(), 2);
  EXPECT_NEAR(device.change(), -0.2, 1e-9);
  EXPECT_EQ(device.began_at().seconds(), began_s);
  EXPECT_EQ(device.pci_address(), "00:00.0");
  ASSERT_EQ(device.environment_changes_size(), 2);
  EXPECT_EQ(device.environment_changes(0).after(), "560");
  EXPECT_EQ(device.environment_changes(1).name(), "clock");
}

TEST_F(Verdicts, AnOkSaysWhenNoiseCouldHideAChange) {
  for (const double rate : {100, 130, 80, 110, 75, 120, 95}) {
    run(0, 1, rate);
  }
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  EXPECT_THAT(gravest().reason(), testing::HasSubstr("noise could hide"));
}

TEST_F(Verdicts, WhereLowerIsBetterAFallIsFaster) {
  run(0, 5, 100, "headline { direction: DIRECTION_LOWER_IS_BETTER }");
  run(0, 5, 50, "headline { direction: DIRECTION_LOWER_IS_BETTER }");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_FASTER);
  EXPECT_FALSE(gravest().needs_attention());
}

TEST_F(Verdicts, AnAcceptedLevelIsNormalUntilItFallsAgain) {
  for (int gpu = 0; gpu < 4; ++gpu) {
    run(gpu, 6, 100);
  }
  run(2, 4, 70);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_SLOWER);
  EXPECT_EQ(accept("scope { device: 'gpu:2' } note: 'capped'").series_count(), 1);
  run(2, 4, 70);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  EXPECT_EQ(gravest("scope { device: 'uuid-2' } all_series: true").series(0).reason(),
            "as accepted by ann: capped");
  run(2, 4, 60);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_SLOWER);
}

TEST_F(Verdicts, PeersDoTheSameWorkInTheSameWayAndNeedNotBeInScope) {
  for (int gpu = 0; gpu < 3; ++gpu) {
    run(gpu, 3, 100, "params { key: 'threads' value: '8' }");
  }
  run(3, 3, 50, "params { key: 'threads' value: '4' }");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  run(3, 3, 50,
      "params { key: 'threads' value: '8' } params { key: 'max-time' value: '1' } "
      "environment { key: 'driver_version' value: '470' }");
  const v1::DeviceVerdict device = gravest("scope { device: 'gpu:3' }");
  EXPECT_EQ(device.verdict(), v1::VERDICT_OUTLIER);
  EXPECT_TRUE(device.needs_attention());
  ASSERT_EQ(device.peer_differences_size(), 1);
  EXPECT_EQ(device.peer_differences(0).after(), "470");
}

TEST_F(Verdicts, AFastOutlierNeedsNoAttention) {
  for (int gpu = 0; gpu < 4; ++gpu) {
    run(gpu, 3, gpu == 1 ? 150 : 100);
  }
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OUTLIER);
  EXPECT_FALSE(gravest().needs_attention());
}

TEST_F(Verdicts, OneRunIsHeldToTheSuitesMinimum) {
  run(0, 1, 100, "minimum: 90");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  run(1, 1, 80, "minimum: 90");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OUTLIER);
  EXPECT_THAT(gravest().reason(), testing::HasSubstr("minimum of 90"));
}

TEST_F(Verdicts, AFaultLastsUntilThreeRunsAreSoundOrItIsAccepted) {
  run(0, 3, 100, "telemetry { throttle_reasons: 'power_cap' uncorrected_ecc_errors_total: 2 }");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  for (const char* fault : {"status: RESULT_STATUS_INVALID",
                            "telemetry { throttle_reasons: 'thermal' thermal_share: 0.5 }",
                            "telemetry { uncorrected_ecc_errors: 1 }",
                            "telemetry { uncorrected_ecc_errors_total: 3 }"}) {
    run(0, 1, 100, fault);
    run(0, 2, 100);
    EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY) << fault;
    run(0, 1, 100);
    EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK) << fault;
  }
  run(0, 1, 100, "status: RESULT_STATUS_INVALID");
  accept();
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
}

TEST_F(Verdicts, TheRestOfItsSubmissionDoesNotClearAFault) {
  run(0, 3, 100, "telemetry { uncorrected_ecc_errors_total: 0 }");
  run(0, 6, 100, "telemetry { uncorrected_ecc_errors_total: 7 }");
  EXPECT_EQ(gravest().reason(), "gemm: new uncorrected ECC errors 5 runs before its last");
  run(0, 2, 100);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY);
  run(0, 1, 100);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
}

TEST_F(Verdicts, CrashingTwiceIsAFaultButRunningOutOfMemoryIsNot) {
  const std::string failed = "status: RESULT_STATUS_FAILED failure_cause: FAILURE_CAUSE_";
  const std::string crash = failed + "DEVICE error: 'an illegal memory access'";
  const std::string too_large = failed + "OUT_OF_MEMORY error: 'cudaMalloc failed'";
  run(0, 2, 0, crash);
  run(0, 1, 100);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_INCONCLUSIVE) << "it had never worked";
  run(0, 3, 100);
  run(0, 3, 0, too_large);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_INCONCLUSIVE);
  run(0, 1, 100);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  run(0, 1, 0, crash);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_INCONCLUSIVE);
  run(0, 1, 0, crash);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY);
  run(0, 1, 0, too_large);
  run(0, 2, 100);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY);
  EXPECT_EQ(gravest().reason(),
            "gemm: 2 runs failed, until 3 runs before its last: an illegal memory access");
  run(0, 1, 100);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
}

TEST_F(Verdicts, ANewRevisionOrAMonthWithoutItRetiresASeries) {
  run(0, 1, 100, "status: RESULT_STATUS_INVALID");
  run(0, 3, 50, "variant_revision: 2");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  run(0, 1, 100, "workload: 'nbody'");
  EXPECT_EQ(gravest().series_count(), 2);
  move_clock(31);
  run(0, 1, 50, "variant_revision: 2");
  EXPECT_EQ(gravest().series_count(), 1);
}

TEST_F(Verdicts, AFaultOutlastsItsRevisionUntilTheNewOneIsSound) {
  run(0, 1, 100, "status: RESULT_STATUS_INVALID");
  run(0, 2, 50, "variant_revision: 2");
  EXPECT_EQ(gravest().reason(), "gemm: a wrong result in a former series' last run");
  run(0, 1, 50, "variant_revision: 2");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
}

TEST_F(Verdicts, AFaultOutlastsAnIdleMonthUntilItsWorkloadIsSound) {
  run(0, 1, 100, "status: RESULT_STATUS_INVALID");
  move_clock(31);
  run(0, 3, 100, "workload: 'nbody'");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY);
  run(0, 3, 100, "params { key: 'threads' value: '4' }");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
}

TEST_F(Verdicts, WrongUnofficialRunsWithholdAnOkUntilAnOfficialOneFollows) {
  run(0, 4, 100);
  run(0, 1, 100, "unofficial: true");
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  EXPECT_THAT(check().notes(), testing::Contains(testing::HasSubstr(": 1, of which 0 wrong")));
  const std::string wrong = "unofficial: true status: RESULT_STATUS_INVALID variant_revision: ";
  for (const char* revision : {"0", "2"}) {
    run(0, 3, 100, wrong + revision);
    EXPECT_EQ(gravest("scope { suite: 'quick' }").verdict(), v1::VERDICT_INCONCLUSIVE);
    EXPECT_FALSE(gravest().needs_attention());
    run(0, 1, 100);
    EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  }
  run(0, 1, 100, wrong + "0");
  accept();
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  run(1, 2, 100, wrong + "0");
  EXPECT_THAT(check().notes(), testing::Contains(testing::HasSubstr(": 2, of which 2 wrong")));
}

TEST_F(Verdicts, ADateInTheFutureRetiresNothingAndIsNoRecentRun) {
  run(0, 1, 100, "workload: 'nbody' status: RESULT_STATUS_INVALID");
  move_clock(400);
  run(0, 3, 100);
  move_clock(-400);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_FAULTY);
  const std::string recent = "scope { device: 'gpu:0' workload: 'gemm' } max_age_s: 86400";
  EXPECT_THAT(gravest(recent).reason(), testing::HasSubstr("ahead, so its age is unknown"));
  node().set_clock_offset_s(400 * 86'400);
  EXPECT_EQ(gravest(recent).verdict(), v1::VERDICT_OK);
  node().clear_clock_offset_s();

  run(0, 1, 100);
  EXPECT_EQ(gravest(recent).verdict(), v1::VERDICT_OK);
  EXPECT_EQ(gravest().series_count(), 2);
  move_clock(31);
  EXPECT_THAT(gravest(recent).reason(), testing::HasSubstr("ago"));
  accept("scope { workload: 'nbody' }");
  run(0, 1, 100);
  EXPECT_EQ(gravest().series_count(), 1);
}

TEST_F(Verdicts, ANodeThatIsCatchingUpIsNotedAndOneThatPushesIsNot) {
  node().mutable_devices()->DeleteSubrange(1, 3);
  run(0, 3, 100);
  node().set_state(v1::NODE_STATE_CATCHING_UP);
  EXPECT_THAT(check().notes(),
              testing::ElementsAre("catching up, and judged by the runs copied so far: ant"));
  node().set_state(v1::NODE_STATE_PUSHED);
  EXPECT_THAT(check().notes(), testing::IsEmpty());
}

TEST_F(Verdicts, AVanishedDeviceIsMissingUntilItIsForgotten) {
  run(3, 3, 100);
  const v1::FleetNode whole = node();
  node().clear_devices();
  node().set_state(v1::NODE_STATE_UNREACHABLE);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
  EXPECT_THAT(check().notes(), testing::Contains(testing::HasSubstr("out of contact")));

  node() = whole;
  *node().add_missing_devices()->mutable_device() = whole.devices(3);
  node().mutable_devices()->RemoveLast();
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_MISSING);
  EXPECT_EQ(gravest().pci_address(), "03:00.0");
  EXPECT_EQ(accept().forgotten_count(), 1);
  EXPECT_EQ(check().devices_size(), 0);

  node() = whole;
  run(3, 1, 100);
  EXPECT_EQ(gravest().verdict(), v1::VERDICT_OK);
}

TEST_F(Verdicts, ADeviceWithoutARecentRunIsMissing) {
  run(0, 3, 100);
  run(1, 3, 100);
  EXPECT_THAT(check().notes(), testing::ElementsAre("no suite has run on ant gpu:2, ant gpu:3"));
  const v1::CheckHealthResponse response = check("max_age_s: 100");
  ASSERT_EQ(response.devices_size(), 4);
  for (const v1::DeviceVerdict& device : response.devices()) {
    EXPECT_EQ(device.verdict(),
              device.device().name() == "gpu:1" ? v1::VERDICT_OK : v1::VERDICT_MISSING);
  }
}

TEST_F(Verdicts, ADeviceThatNeverRanTheChosenSuiteIsMissing) {
  node().mutable_devices()->DeleteSubrange(2, 2);
  run(0, 3, 100, "suite: 'acceptance'");
  run(1, 3, 100);
  EXPECT_THAT(check("scope { suite: 'acceptance' }").notes(),
              testing::ElementsAre("no suite run matches on ant gpu:1"));
  const v1::DeviceVerdict device = gravest("scope { suite: 'acceptance' } max_age_s: 1e5");
  EXPECT_EQ(device.verdict(), v1::VERDICT_MISSING);
  EXPECT_EQ(device.device().name(), "gpu:1");
}

TEST_F(Verdicts, AMisspeltScopeIsAnError) {
  run(0, 3, 100);
  for (const char* scope :
       {"scope { node: 'bee' }", "scope { device: 'gpu:9' }", "scope { workload: 'gem' }",
        "scope { suite: 'quik' }", "scope { series_key: 'abc' }"}) {
    EXPECT_THAT(error_from(ErrorKind::not_found, [&] { std::ignore = check(scope); }),
                testing::HasSubstr("there is no"));
  }
  EXPECT_THAT(error_from(ErrorKind::not_found, [&] { accept("scope { suite: 'other' }"); }),
              testing::HasSubstr("nothing to accept"));
}

}  // namespace
}  // namespace benchd::server
