// Predictions, on a lab of simulated devices whose true times are known.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "benchd/v1/predict.pb.h"
#include "common/model/json.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

struct Simulated {
  std::string model;
  std::string name;
  double flops_per_s;
  double bytes_per_s;
  double launch_s;
  // Of the workload "stencil", once it fills the device; and the time at the roof that half does.
  double efficiency;
  double half_full_s;

  [[nodiscard]] double roof_s(double operations, double bytes) const {
    return std::max(operations / flops_per_s, bytes / bytes_per_s);
  }
  [[nodiscard]] double stencil_s(double cells, double depth) const {
    const double least_s = roof_s(cells * depth, 8 * cells);
    return launch_s + (least_s + std::sqrt(least_s * half_full_s)) / efficiency;
  }
};

const Simulated small_cpu{"Sim Cpu", "cpu", 1e12, 1e11, 1e-7, 0.8, 0};
const Simulated older_gpu{"Sim Older", "gpu:0", 2e13, 1e12, 3e-6, 0.5, 1e-5};
const Simulated newer_gpu{"Sim Newer", "gpu:0", 2e13, 3e12, 3e-6, 0.4, 1e-5};

class Predict : public FakeNode {
 protected:
  static std::string hexadecimal(const std::string& text, int digits) {
    return fmt::format("{:0{}x}", std::hash<std::string>()(text), digits);
  }

  // It is imported by the next call of `benchctl`.
  v1::Result& add(const Simulated& device, const std::string& workload,
                  const std::map<std::string, std::string>& params, double seconds) {
    v1::Result& result = pending.emplace_back();
    const std::string problem = fmt::format("{} {}", workload, fmt::join(params, " "));
    result.set_id(hexadecimal(std::to_string(++count), 16) + std::string(16, '0'));
    result.set_job_id(hexadecimal(device.model + workload, 16) + std::string(16, '1'));
    result.set_node(hexadecimal(device.model, 16));
    result.set_node_id(hexadecimal(device.model, 32));
    result.mutable_device()->set_id(result.node());
    result.mutable_device()->set_name(device.name);
    result.mutable_device()->set_model(device.model);
    result.set_workload(workload);
    result.set_variant("tuned");
    result.mutable_params()->insert(params.begin(), params.end());
    result.set_problem_key(hexadecimal(problem, 16));
    result.set_series_key(hexadecimal(problem + device.model, 16));
    result.mutable_started_at()->set_seconds(1'700'000'000 + count);
    result.set_status(v1::RESULT_STATUS_OK);
    result.mutable_timing()->set_median_s(seconds);
    (*result.mutable_metrics())["time_s"] = seconds;
    parse_json(fmt::format(R"({{"metric": "time_s", "unit": "s", "value": {},
                                "direction": "DIRECTION_LOWER_IS_BETTER"}})",
                           seconds),
               *result.mutable_headline());
    return result;
  }

  static v1::Result& with_work(v1::Result& result, double operations, double bytes) {
    (*result.mutable_params())["precision"] = "fp32";
    result.mutable_work()->set_operations(operations);
    result.mutable_work()->set_bytes(bytes);
    result.mutable_work()->set_unit(v1::COMPUTE_UNIT_VECTOR);
    return result;
  }

  void sweep(const Simulated& device) {
    for (const double operations : {1e8, 1e12}) {
      with_work(
          add(device, "probe", {{"n", fmt::to_string(operations)}}, device.roof_s(operations, 1e9)),
          operations, 1e9)
          .mutable_work()
          ->set_probes_ceilings(true);
    }
  }

  v1::Result& stencil(const Simulated& device, double cells, double depth, double noise = 1) {
    return with_work(
        add(device, "stencil", {{"cells", fmt::to_string(cells)}, {"depth", fmt::to_string(depth)}},
            noise * device.stencil_s(cells, depth)),
        cells * depth, 8 * cells);
  }

  // Its ceilings, and stencils of 4^k cells that are bound by the memory and by the arithmetic.
  void measure(const Simulated& device) {
    sweep(device);
    for (int power = 0; power <= 15; ++power) {
      stencil(device, std::pow(4, power), 2);
      stencil(device, std::pow(4, power), 1000);
    }
  }

  Outcome benchctl(const Words& words) {
    std::string lines;
    for (const v1::Result& result : std::exchange(pending, {})) {
      lines += to_json_line(result);
    }
    if (!lines.empty()) {
      EXPECT_TRUE(exited(daemon.benchctl({"import", write_file(scratch / "new.jsonl", lines)}), 0));
    }
    return daemon.benchctl(words);
  }

  template <typename Response = v1::PredictResponse>
  Response predict(const Words& words) {
    const Outcome outcome = benchctl(Words{"predict", "--format", "json"} + words);
    EXPECT_TRUE(exited(outcome, 0));
    Response response;
    parse_json(outcome.out, response);
    return response;
  }

  v1::Prediction only(std::string id, const std::string& model, const Words& more = {}) {
    const v1::PredictResponse response = predict(Words{std::move(id), "--for", model} + more);
    EXPECT_THAT(response.predictions(), SizeIs(1));
    return response.predictions().empty() ? v1::Prediction() : response.predictions(0);
  }

  std::vector<v1::Result> pending;
  int count = 0;
};

TEST_F(Predict, ASizeThatNeverRanThereGetsItsTimeAndItsBound) {
  measure(small_cpu);
  measure(newer_gpu);
  for (const auto& [cells, depth, bound] : {std::tuple(3e8, 2.0, "memory"),
                                            {7e6, 1000.0, "compute"},
                                            {5e5, 2.0, "size"},
                                            {5e10, 1000.0, "compute"}}) {
    const v1::Prediction made = only(stencil(small_cpu, cells, depth).id(), "m nEWer");
    EXPECT_NEAR(made.median_s() / newer_gpu.stencil_s(cells, depth), 1, 0.08) << cells;
    EXPECT_EQ(made.bound(), bound) << cells;
    EXPECT_DOUBLE_EQ(made.speedup(), small_cpu.stencil_s(cells, depth) / made.median_s());
    EXPECT_LT(made.low_s(), made.median_s());
    EXPECT_GT(made.high_s(), made.median_s());
    EXPECT_EQ(made.basis(), v1::PREDICTION_BASIS_MODEL);
    EXPECT_FALSE(made.has_energy_j());
  }
  EXPECT_EQ(only(stencil(small_cpu, 3, 2).id(), "Newer").bound(), "launch");
}

TEST_F(Predict, AStepOfNbodyIsNotTakenForALaunch) {
  measure(newer_gpu);
  with_work(add(newer_gpu, "nbody", {}, 1e-6), 10, 10);
  v1::DeviceReference reference;
  parse_json(benchctl({"predict", "--export", "newer"}).out, reference);
  EXPECT_NEAR(reference.launch_s(), newer_gpu.launch_s, 1e-7);
}

TEST_F(Predict, WhatSetsAResultApartCarriesOverToItsOwnKindAlone) {
  measure(small_cpu);
  measure(older_gpu);
  measure(newer_gpu);
  const double usual_s = newer_gpu.stencil_s(3e8, 2);
  EXPECT_NEAR(only(stencil(older_gpu, 3e8, 2, 1.5).id(), "Newer").median_s() / usual_s, 1.5, 0.03);
  EXPECT_NEAR(only(stencil(small_cpu, 3e8, 2, 1.5).id(), "Newer").median_s() / usual_s, 1, 0.03);
}

TEST_F(Predict, WithoutRunsOfItsOwnAModelBorrowsFromTheMostAlike) {
  sweep(small_cpu);
  sweep(newer_gpu);
  const std::string id = with_work(add(small_cpu, "solver", {}, 0.5), 1e9, 1e10).id();
  const v1::Prediction alone = only(id, "Newer");
  EXPECT_EQ(alone.basis(), v1::PREDICTION_BASIS_OTHER_KIND);
  EXPECT_NEAR(alone.median_s(), 0.5 / 30, 1e-4);

  sweep(older_gpu);
  with_work(add(older_gpu, "solver", {{"n", "2"}}, 0.04), 2e9, 2e10);
  const v1::Prediction borrowed = only(id, "Newer");
  EXPECT_EQ(borrowed.basis(), v1::PREDICTION_BASIS_KIND);
  EXPECT_EQ(borrowed.efficiency_from(), "Sim Older");
  EXPECT_NEAR(borrowed.median_s(), 1e10 / 3e12 / 0.5, 1e-4);
}

TEST_F(Predict, OnlyUndisturbedRunsOfTheWholeDeviceTeachIt) {
  sweep(small_cpu);
  sweep(newer_gpu);
  stencil(newer_gpu, 1e9, 2);
  stencil(newer_gpu, 2.9e8, 2, 9).add_flags("contended");
  (*stencil(newer_gpu, 3.1e8, 2, 9).mutable_params())["threads"] = "1";
  stencil(newer_gpu, 3.2e8, 2, 9).set_variant("naive");
  EXPECT_NEAR(
      only(stencil(small_cpu, 3e8, 2).id(), "Newer").median_s() / newer_gpu.stencil_s(3e8, 2), 1,
      0.1);
}

TEST_F(Predict, AJobIsSummedRankedAndPricedAndNothingIsStored) {
  measure(older_gpu);
  measure(newer_gpu);
  sweep(small_cpu);
  stencil(small_cpu, 3e8, 2);
  const std::string job = stencil(small_cpu, 5e8, 2).job_id().substr(0, 12);
  const std::string stored = benchctl({"export"}).out;
  const Words words{job, "--for", "Sim", "--price", "older=100", "--price", "newer=480"};
  const v1::PredictResponse response = predict(words);
  ASSERT_THAT(response.predictions(), SizeIs(3));
  ASSERT_THAT(response.results(), SizeIs(2));
  const v1::Prediction& fastest = response.predictions(0);
  EXPECT_EQ(fastest.model(), "Sim Newer");
  EXPECT_TRUE(fastest.predicted());
  EXPECT_DOUBLE_EQ(fastest.median_s(), response.results(0).predictions(0).median_s() +
                                           response.results(1).predictions(0).median_s());
  EXPECT_NEAR(fastest.speed_for_money(), 0.5, 0.02);
  EXPECT_EQ(response.predictions(1).speed_for_money(), 1);
  EXPECT_DOUBLE_EQ(response.predictions(2).speedup(), 1);
  EXPECT_FALSE(response.predictions(2).has_speed_for_money());
  EXPECT_THAT(benchctl(Words{"predict"} + words).out,
              AllOf(HasSubstr("predicted"), HasSubstr("for the money"), HasSubstr("cells=3")));
  EXPECT_THAT(benchctl(Words{"predict", "--format", "csv"} + words).out,
              HasSubstr("predicted_median_s"));
  EXPECT_EQ(benchctl({"export"}).out, stored);

  for (const auto& [flags, cause] : {std::pair(Words{"--for", "Z80"}, "Sim Newer"),
                                     {{"--price", "Sim=3"}, "several models"},
                                     {{"--price", "Older=0"}, "above 0"},
                                     {{"--price", "Older=$3"}, "plain number"},
                                     {{"--for", "Newer", "--price", "Older=3"}, "not among"},
                                     {{"--check"}, "one of these"}}) {
    EXPECT_TRUE(exited(benchctl(Words{"predict", job} + flags), 2, cause));
  }
  EXPECT_TRUE(exited(benchctl({"predict", "fffffffffff"}), 2, "no job or result"));
}

TEST_F(Predict, EnergyLiesBetweenTheIdlePowerAndTheWorkloads) {
  sweep(small_cpu);
  sweep(newer_gpu);
  for (const auto& [cells, watts] : {std::pair(1.0, 100.0), {1e9, 500.0}}) {
    v1::Result& run = stencil(newer_gpu, cells, 2);
    run.mutable_telemetry()->set_work_per_j(run.headline().value() / watts);
  }
  for (const auto& [cells, watts] : {std::pair(2.0, 100.0), {2e9, 500.0}}) {
    const v1::Prediction made = only(stencil(small_cpu, cells, 2).id(), "Newer");
    EXPECT_NEAR(made.energy_j() / made.median_s(), watts, 5);
  }
}

TEST_F(Predict, AModelWithoutAnIdlePowerDoesNotDrawItsFullPowerForALaunch) {
  sweep(small_cpu);
  sweep(newer_gpu);
  v1::Result& busy = stencil(newer_gpu, 1e9, 2);
  busy.mutable_telemetry()->set_work_per_j(busy.headline().value() / 500);
  const v1::Prediction made = only(stencil(small_cpu, 2, 2).id(), "Newer");
  EXPECT_THAT(made.energy_j() / made.median_s(), AllOf(testing::Gt(25), testing::Lt(200)));
}

TEST_F(Predict, WhatCannotBeTrueOrCannotFitGetsNoNumber) {
  sweep(small_cpu);
  const std::string impossible = with_work(add(small_cpu, "typo", {}, 1), 1e15, 1e9).id();
  EXPECT_TRUE(exited(benchctl({"predict", impossible}), 2, "times its device's ceiling"));

  v1::Result& large = with_work(add(small_cpu, "large", {}, 20), 1e12, 1e12);
  large.mutable_work()->set_working_set_bytes(100'000'000'000);
  const v1::PredictResponse response = predict({large.id(), "--for", "H100,H200"});
  ASSERT_THAT(response.predictions(), SizeIs(1));
  EXPECT_EQ(response.predictions(0).model(), "NVIDIA H200");
  ASSERT_THAT(response.unpredicted(), SizeIs(1));
  EXPECT_THAT(response.unpredicted(0).reason(), HasSubstr("do not fit"));
  const std::string built_in = with_work(add(small_cpu, "huge", {}, 20), 1e12, 1e12).id();
  EXPECT_TRUE(exited(benchctl({"predict", built_in, "--for", "H100"}), 2, "do not fit"));
  v1::Result& own = with_work(add(small_cpu, "own", {}, 20), 1e12, 1e12);
  own.set_variant("command");
  EXPECT_TRUE(exited(benchctl({"predict", own.id(), "--for", "H100"}), 0, "may not fit"));
}

TEST_F(Predict, ErraticRunsWidenTheRangeThoughNoOtherModelHasRunThem) {
  sweep(small_cpu);
  sweep(newer_gpu);
  for (int step = 1; step <= 30; ++step) {
    stencil(newer_gpu, 1e8 * step, 2, step % 2 == 0 ? 9 : 1);
  }
  const v1::Prediction made = only(stencil(small_cpu, 3.5e8, 2).id(), "Newer");
  EXPECT_GT(made.high_s() / made.median_s(), 2.9);
}

TEST_F(Predict, OneErraticWorkloadDoesNotWidenTheRangeOfAnother) {
  measure(small_cpu);
  measure(newer_gpu);
  for (int step = 1; step <= 99; ++step) {
    stencil(small_cpu, 1e8 * step, 3).set_workload("erratic");
    stencil(newer_gpu, 1e8 * step, 3, step % 2 == 0 ? 99 : 1).set_workload("erratic");
  }
  const v1::Prediction made = only(stencil(small_cpu, 3.5e8, 2).id(), "Newer");
  EXPECT_LT(made.high_s() / made.median_s(), 3);
}

TEST_F(Predict, UndeclaredWorkIsInferredOnlyFromEnoughModelsThatAgree) {
  const auto true_s = [](const Simulated& device) {
    return 4e12 / device.flops_per_s + 9e11 / device.bytes_per_s;
  };
  const Simulated unseen{"Sim Unseen", "gpu:0", 9e13, 2e12};
  for (const Simulated& device : {small_cpu, older_gpu, newer_gpu, unseen}) {
    sweep(device);
  }
  const std::string id = add(small_cpu, "own", {}, true_s(small_cpu)).id();
  add(older_gpu, "own", {}, true_s(older_gpu));
  const Outcome refused = benchctl({"predict", id});
  EXPECT_TRUE(exited(refused, 2, "too few kinds of device"));
  EXPECT_THAT(refused.out, IsEmpty());

  add(newer_gpu, "own", {}, true_s(newer_gpu));
  const v1::Prediction made = only(id, "Unseen");
  EXPECT_EQ(made.basis(), v1::PREDICTION_BASIS_INFERRED);
  EXPECT_NEAR(made.median_s() / true_s(unseen), 1, 1e-6);

  add(small_cpu, "sleep", {}, 1);
  add(older_gpu, "sleep", {}, 1);
  EXPECT_TRUE(exited(benchctl({"predict", add(newer_gpu, "sleep", {}, 1).id()}), 2, "not follow"));
}

TEST_F(Predict, TheCheckSeesWhatItLeftOutAndItsErrorsMakeTheRange) {
  measure(small_cpu);
  measure(older_gpu);
  measure(newer_gpu);
  const auto row = [&](v1::PredictionBasis basis) {
    const auto response = predict<v1::CheckPredictionsResponse>({"--check", "--for", "Newer"});
    const auto found = std::ranges::find_if(response.errors(), [&](const auto& one) {
      return one.from_model() == "Sim Cpu" && one.basis() == basis && one.workload() == "stencil";
    });
    return found == response.errors().end() ? v1::PredictionErrors() : *found;
  };
  EXPECT_EQ(row(v1::PREDICTION_BASIS_MODEL).count(), 32U);
  EXPECT_LT(row(v1::PREDICTION_BASIS_MODEL).median_error(), 0.05);
  // Had it seen the newer one's runs, it would not have taken the older one's 0.5 for its 0.4.
  EXPECT_GT(row(v1::PREDICTION_BASIS_KIND).median_error(), 0.15);
  const std::string id = stencil(small_cpu, 3e8, 2).id();
  const v1::Prediction before = only(id, "Newer");

  std::mt19937 random(1);
  for (int step = 1; step <= 60; ++step) {
    stencil(small_cpu, 1e7 * step + 1, 2);
    stencil(newer_gpu, 1e7 * step + 1, 2, random() % 2 == 0 ? 9 : 1);
  }
  const v1::Prediction after = only(id, "Newer");
  EXPECT_GT(after.high_s() / after.median_s(), std::max(2.9, before.high_s() / before.median_s()));
  // The range that it is held to knows nothing of its own errors.
  const v1::PredictionErrors noisy = row(v1::PREDICTION_BASIS_MODEL);
  EXPECT_GT(noisy.median_error(), 0.25);
  EXPECT_LT(noisy.held_count(), noisy.ranged_count() / 2);
  // A probe that set a ceiling would only meet itself.
  EXPECT_THAT(predict<v1::CheckPredictionsResponse>({"--check", "--workload", "probe"}).errors(),
              IsEmpty());
  EXPECT_THAT(benchctl({"predict", "--check", "--worst", "2"}).out,
              AllOf(HasSubstr("Sim Newer (this lab), left out"), HasSubstr("median error")));
}

TEST_F(Predict, AProblemOfASortThatNeverRanGetsTheErrorsOfSuchProblems) {
  const auto of_shape = [&](const Simulated& device, double cells, const std::string& shape,
                            double slowdown) -> v1::Result& {
    v1::Result& made = stencil(device, cells, 2, slowdown);
    (*made.mutable_params())["shape"] = shape;
    return made;
  };
  sweep(small_cpu);
  sweep(newer_gpu);
  for (int step = 1; step <= 10; ++step) {
    for (const Simulated& device : {small_cpu, newer_gpu}) {
      of_shape(device, 1e8 * step, "cube", 1);
      of_shape(device, 1e8 * step + 1, "tangle", 20);
    }
  }
  const v1::Prediction familiar = only(of_shape(small_cpu, 3.5e8, "cube", 1).id(), "Newer");
  const v1::Prediction strange = only(of_shape(small_cpu, 4.5e8, "torus", 1).id(), "Newer");
  // The familiar ones have next to no error, and yet get the range of other workloads.
  EXPECT_THAT(familiar.high_s() / familiar.median_s(), AllOf(testing::Gt(1.1), testing::Lt(4)));
  EXPECT_NEAR(strange.high_s() / strange.median_s(), 20, 1);
}

TEST_F(Predict, AnExportedReferencePredictsAsItsLabDidAndADataSheetSaysSo) {
  sweep(small_cpu);
  measure(newer_gpu);
  const std::string id = stencil(small_cpu, 3e8, 2).id();
  const double here_s = only(id, "Newer").median_s();
  v1::DeviceReference reference;
  parse_json(benchctl({"predict", "--export", "newer"}).out, reference);
  EXPECT_THAT(reference.method(), HasSubstr("Measured on 2023-11-14"));
  reference.set_model("Elsewhere");
  const auto as_file = [&] {
    return Words{"--reference", write_file(scratch / "other.json", to_json_line(reference))};
  };
  const v1::Prediction there = only(id, "Elsewhere", as_file());
  EXPECT_NEAR(there.median_s() / here_s, 1, 1e-3);
  EXPECT_EQ(there.origin(), v1::REFERENCE_ORIGIN_MEASURED);

  const Words from_windows{
      "--reference", write_file(scratch / "marked.json", "\xEF\xBB\xBF" + to_json_line(reference))};
  EXPECT_EQ(only(id, "Elsewhere", from_windows).median_s(), there.median_s());

  reference.clear_runs();
  reference.set_origin(v1::REFERENCE_ORIGIN_DATA_SHEET);
  const Outcome sheet = benchctl(Words{"predict", id, "--for", "Elsewhere"} + as_file());
  EXPECT_TRUE(exited(sheet, 0, "from a data sheet"));
  EXPECT_THAT(sheet.out, HasSubstr("DATA SHEET"));
  reference.set_model("Sim Newer");
  EXPECT_TRUE(exited(benchctl(Words{"predict", id} + as_file()), 0, "data sheet is not used"));
  reference.mutable_bandwidths(0)->set_bytes_per_s(0);
  EXPECT_TRUE(exited(benchctl(Words{"predict", id} + as_file()), 2, "bytes_per_s above 0"));
  reference.clear_origin();
  EXPECT_TRUE(exited(benchctl(Words{"predict", id} + as_file()), 2, "origin must be"));
  EXPECT_TRUE(exited(benchctl({"predict", "--export", "H200"}), 2, "once it has a roofline"));
}

TEST_F(Predict, TheInstalledReferencesAreSoundAndGiveEveryPredictionARange) {
  sweep(small_cpu);
  const v1::PredictResponse response =
      predict({with_work(add(small_cpu, "solver", {}, 0.5), 1e9, 1e10).id()});
  EXPECT_THAT(response.notes(), ElementsAre(HasSubstr("an equally good port")));
  const auto& made = response.predictions();
  const auto found = std::ranges::find(made, "NVIDIA H200", &v1::Prediction::model);
  ASSERT_NE(found, made.end());
  EXPECT_EQ(found->origin(), v1::REFERENCE_ORIGIN_MEASURED);
  EXPECT_TRUE(found->has_energy_j());
  EXPECT_TRUE(std::ranges::all_of(made, &v1::Prediction::has_high_s));
}

}  // namespace
}  // namespace benchd::e2e
