// What every workload's checks must see, on every back end, and what they must let pass.

#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <iostream>
#include <sstream>

#include "common/os/process.h"

namespace benchd::test {
namespace {

using Params = std::map<std::string, std::string>;

// A workload that is missing here fails the tests. No size fills a vector or a tile.
std::vector<Params> small_cases(const std::string& workload) {
  static const std::map<std::string, std::vector<Params>> cases{
      {"bem",
       {{{"kind", "boundary"}, {"operator", "laplace_single_layer"}, {"level", "0"}},
        {{"kind", "potential"},
         {"operator", "maxwell_electric_field"},
         {"level", "3"},
         {"points", "301"}}}},
      {"bicgstab", {{{"grid", "11"}, {"preconditioner", "jacobi"}, {"max-iterations", "9"}}}},
      {"cache", {{{"bytes", "37376"}}}},
      {"gemm",
       {{{"m", "67"}, {"n", "131"}, {"k", "35"}}, {{"size", "131"}, {"precision", "bf16"}}}},
      {"mixbench",
       {{{"precision", "fp32"}, {"buffer-size", "2MiB"}, {"iterations", "3"}, {"cache", "warm"}}}},
      {"nbody", {{{"n", "601"}, {"steps", "2"}}, {{"n", "2101"}, {"steps", "1"}}}},
      {"spmv", {{{"block-rows", "301"}, {"block-size", "4"}, {"cache", "warm"}}}},
      {"tensor", {{{"precision", "bf16"}}, {{"precision", "int8"}}}},
      {"transfer", {{{"buffer-size", "100003"}, {"host-memory", "pinned"}}}}};
  return cases.at(workload);
}

std::vector<CaseRequest> small_requests(const std::string& workload,
                                        const std::vector<Params>& additions) {
  std::vector<CaseRequest> requests;
  for (const Params& small : small_cases(workload)) {
    for (Params params : additions) {
      params.insert(small.begin(), small.end());
      params.insert({{"max-time", "0"}, {"sensors", "off"}});
      // These matrices have no random part.
      if (params.contains("grid") || params.contains("block-rows")) {
        params.erase("seed");
      }
      requests.push_back({.params = params});
    }
  }
  return requests;
}

class Checks : public Conformance {
 protected:
  // With every workload and variant, for each of `additions`.
  static std::vector<v1::Result> run_everything(bool is_spoilt,
                                                const std::vector<Params>& additions) {
    std::vector<v1::Result> results;
    for (const WorkerTarget& sound : find_targets(GetParam())) {
      const WorkerTarget target = is_spoilt ? sound.spoilt() : sound;
      for (const std::string& workload : target.workloads()) {
        // They check their own launches, and have their faults in hardware_test.cpp.
        if (workload == "burn" || workload == "memtest") {
          continue;
        }
        const std::vector<CaseRequest> requests = small_requests(workload, additions);
        for (CaseOutcome& outcome : target.run(workload, target.variants(workload), requests)) {
          outcome.result.set_workload(workload);
          results.push_back(std::move(outcome.result));
        }
      }
    }
    EXPECT_FALSE(results.empty());
    return results;
  }

  static void expect_input_at_fault(const std::string& workload, const CaseRequest& request) {
    for (const WorkerTarget& target : find_targets(GetParam())) {
      if (std::ranges::count(target.variants(workload), "tuned") > 0) {
        const v1::Result result = target.attempt(workload, {"tuned"}, {request}).at(0).result;
        SCOPED_TRACE(workload + " " + label(result) + ": " + result.error());
        EXPECT_EQ(result.status(), v1::RESULT_STATUS_FAILED);
        EXPECT_EQ(result.failure_cause(), v1::FAILURE_CAUSE_INPUT);
      }
    }
  }
};

TEST_P(Checks, OneWrongElementMakesAnOrdinaryRunInvalid) {
  for (const v1::Result& result : run_everything(true, {Params{}})) {
    SCOPED_TRACE(result.workload() + " " + label(result));
    EXPECT_EQ(result.status(), v1::RESULT_STATUS_INVALID);
    EXPECT_TRUE(result.metrics().empty());
  }
}

TEST_P(Checks, LaunchesThatDoNothingAfterTheFirstGiveNoRate) {
  for (const v1::Result& result : run_everything(true, {Params{{"energy", "false"}}})) {
    // These two check a further launch of their own, which the spoiler does not reach.
    if (result.workload() != "nbody" &&
        label(result).find("operation=launch") == std::string::npos) {
      EXPECT_NE(result.status(), v1::RESULT_STATUS_OK) << result.workload() << " " << label(result);
    }
  }
}

// Exactly these two, so the many sound launches around them pass.
TEST_P(Checks, ASoakCountsALaunchWithOneWrongElementAndOneThatWroteNothing) {
  for (const v1::Result& result : run_everything(true, {Params{{"duration", "1"}}})) {
    SCOPED_TRACE(result.workload() + " " + label(result) + ": " + result.error());
    EXPECT_EQ(result.status(), v1::RESULT_STATUS_INVALID);
    EXPECT_EQ(result.regime(), v1::REGIME_SUSTAINED);
    const v1::LaunchChecks& launches = result.validation().launches();
    EXPECT_GT(launches.checked(), 6);
    EXPECT_EQ(launches.wrong(), 2);
    EXPECT_EQ(launches.first_wrong_launch(), 2);
    ASSERT_GT(result.validation().wrong_values_size(), 0);
    const v1::WrongValue& first = result.validation().wrong_values(0);
    EXPECT_LE(first.index(), 1);
    EXPECT_NE(first.found_bits(), first.expected_bits());
  }
}

TEST_P(Checks, SoundRunsAreValidWhateverTheSeed) {
  const char* wanted = std::getenv("BENCHD_TEST_SEEDS");
  std::vector<Params> seeds;
  for (int seed = 0; seed < (wanted != nullptr ? std::stoi(wanted) : 2); ++seed) {
    seeds.push_back({{"seed", std::to_string(seed)}});
  }
  const std::vector<v1::Result> results = run_everything(false, seeds);
  for (const v1::Result& result : results) {
    EXPECT_EQ(result.status(), v1::RESULT_STATUS_OK)
        << result.workload() << " " << label(result) << ": " << result.error();
    EXPECT_EQ(result.regime(), v1::REGIME_BURST);
  }
  std::cout << results.size() << " runs\n";
}

TEST_P(Checks, AProblemThatDivergesInTheReferenceTooIsTheInputsFault) {
  expect_input_at_fault("nbody", {.params = {{"n", "300"}, {"dt", "1e15"}, {"max-time", "0"}}});
  expect_input_at_fault(
      "nbody", {.params = {{"n", "9000"}, {"steps", "1"}, {"dt", "1e15"}, {"max-time", "0"}}});
  // They meet after one step.
  expect_input_at_fault("nbody", {.params = {{"dt", "1"}, {"steps", "3"}, {"max-time", "0"}},
                                  .input = "1e-30 -1 0 0 1 0 0\n1e-30 1 0 0 -1 0 0\n"});
  expect_input_at_fault(
      "bicgstab",
      {.params = {{"max-time", "0"}},
       .input = "%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n2 1 1\n"});
  // The point is one of the first triangle's quadrature points.
  expect_input_at_fault(
      "bem",
      {.params = {{"kind", "potential"}, {"operator", "laplace_single_layer"}, {"max-time", "0"}},
       .input = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n6\n1 1 0 0\n2 0 1 0\n3 0 -1 0\n"
                "4 -1 0 0\n5 0 0 1\n6 0 0 -1\n$EndNodes\n$Elements\n2\n"
                "1 2 2 0 1 1 2 3\n2 2 2 0 1 4 5 6\n$EndElements\n",
       .files = {{"points-file", "0.108103018168070 0 0\n"}}});
}

INSTANTIATE_TEST_SUITE_P(, Checks, every_place_and_port(), testing::PrintToStringParamName());

// Or a broken worker would pass for a machine that lacks its device.
TEST(RequiredDevices, AreThere) {
  std::set<std::string> found;
  for (const test::Place& place : {test::native_cpu, test::opencl_cpu, test::opencl_gpu,
                                   test::cuda_gpu, test::hip_gpu, test::sycl_cpu, test::sycl_gpu}) {
    if (!test::find_targets(place).empty()) {
      found.insert(place.name());
    }
  }
  std::istringstream required(test::native_cpu.name() + "," +
                              environment_text("BENCHD_REQUIRED_DEVICES"));
  for (std::string name; std::getline(required, name, ',');) {
    EXPECT_TRUE(found.contains(name))
        << "there is no " << name << " among " << testing::PrintToString(found);
  }
}

}  // namespace
}  // namespace benchd::test
