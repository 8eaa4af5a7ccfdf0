#include "server/analysis/roofline/roofline.h"

#include "server/node/queue/results.h"
#include "storage/results/result_store.h"
#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

// A device of 100 B/s, with 1000 FLOP/s in fp32 and 400 in fp64.
class RooflineTest : public testing::Test {
 protected:
  static v1::Result timed(const std::string& precision, double intensity, double flops_per_s) {
    auto result = message<v1::Result>(
        "status: RESULT_STATUS_OK workload: 'other' device { id: 'd' } timing { median_s: 2 }");
    result.set_id(storage::random_id());
    result.set_series_key(precision + std::to_string(intensity));
    (*result.mutable_params())["precision"] = precision;
    result.mutable_work()->set_operations(2 * flops_per_s);
    result.mutable_work()->set_bytes(2 * flops_per_s / intensity);
    result.mutable_work()->set_unit(v1::COMPUTE_UNIT_VECTOR);
    return result;
  }

  static v1::Result probe(const std::string& precision, double intensity, double slowdown = 1) {
    const double ceiling = precision == "fp32" ? 1000 : 400;
    v1::Result result = timed(precision, intensity, std::min(100 * intensity, ceiling) / slowdown);
    result.set_workload("probe");
    result.set_series_key("probe" + result.series_key());
    result.mutable_work()->set_probes_ceilings(true);
    return result;
  }

  void store(const v1::Result& result) {
    database.write([&](auto& connection) { storage::append_result(connection, result); });
  }

  void sweep(const std::string& precision, const std::vector<double>& intensities,
             double slowdown = 1) {
    for (const double intensity : intensities) {
      store(probe(precision, intensity, slowdown));
    }
  }

  // Its caches hold 1 KB at 800 B/s, and 64 KB at 200 B/s; it claims twice that.
  void sweep_memory(double slowdown = 1) {
    for (std::uint64_t bytes = 125; bytes <= 1'024'000; bytes *= 2) {
      auto result = message<v1::Result>(
          "status: RESULT_STATUS_OK workload: 'reads' device { id: 'd' } timing { median_s: 1 } "
          "details { key: 'L1_bytes' value: '2000' } details { key: 'L2_bytes' value: '128000' } "
          "work { probes_ceilings: true }");
      result.set_id(storage::random_id());
      result.set_series_key("reads" + std::to_string(bytes));
      result.mutable_work()->set_working_set_bytes(bytes);
      const double beyond_first = bytes <= 64'000 ? 200 : 90;
      result.mutable_work()->set_bytes((bytes <= 1000 ? 800 : beyond_first) / slowdown);
      store(result);
    }
  }

  static v1::Result on_matrix_units(v1::Result result) {
    result.mutable_work()->set_unit(v1::COMPUTE_UNIT_MATRIX);
    result.set_series_key("matrix" + result.series_key());
    return result;
  }

  static v1::Result matrix_probe(const std::string& precision, double flops_per_s) {
    v1::Result result = on_matrix_units(timed(precision, 1e6, flops_per_s));
    result.set_workload("matrix probe");
    result.mutable_work()->set_probes_ceilings(true);
    result.mutable_work()->set_clock_hz(7);
    return result;
  }

  [[nodiscard]] v1::Result placed(v1::Result result) const {
    Placer(rooflines).place(result);
    return result;
  }
  [[nodiscard]] v1::Roofline roofline() const { return describe_roofline(device, rooflines); }

  TemporaryDirectory directory;
  storage::Database database{directory / "benchd.db", storage::Journal::write_ahead};
  storage::RooflineStore rooflines{database};
  v1::Device device = message<v1::Device>(
      "id: 'd' spec { peak_bytes_per_s: 110 peak_flops_per_s { key: 'fp32' value: 1100 } "
      "peak_matrix_flops_per_s { key: 'fp64' value: 900 } }");
};

TEST_F(RooflineTest, AnotherNodesProbesOfTheSameDeviceIdMoveOnlyItsOwnCeilings) {
  sweep("fp32", {1, 64});
  v1::Result work = timed("fp32", 64, 250);
  EXPECT_EQ(placed(work).roofline().share(), 0.25);
  for (const double intensity : {1, 64}) {
    v1::Result foreign = probe("fp32", intensity, 2);
    foreign.set_node_id("another");
    store(foreign);
  }
  EXPECT_EQ(placed(work).roofline().share(), 0.25);
  EXPECT_EQ(roofline().bytes_per_s(), 100);
  work.set_node_id("another");
  EXPECT_EQ(placed(work).roofline().share(), 0.5);
  work.set_node_id("a third");
  EXPECT_FALSE(placed(work).has_roofline());
}

TEST_F(RooflineTest, WorkMayBringItsOwnPrecisionAndTime) {
  sweep("fp32", {1, 64});
  sweep("fp64", {1, 64});
  v1::Result own = timed("", 64, 100);
  own.clear_params();
  own.mutable_work()->set_precision("fp64");
  EXPECT_EQ(placed(own).roofline().share(), 0.25);
  own.mutable_work()->set_seconds(1);
  EXPECT_EQ(placed(own).roofline().share(), 0.5);
}

TEST_F(RooflineTest, ASweepGivesCeilingsAndRidgesBesideThePeaks) {
  sweep("fp64", {1, 64});
  sweep("fp32", {64, 8, 1});
  const v1::Roofline found = roofline();
  EXPECT_EQ(found.bytes_per_s(), 100);
  EXPECT_EQ(found.peak_bytes_per_s(), 110);
  ASSERT_EQ(found.ceilings_size(), 2);
  EXPECT_EQ(as_text(found.ceilings(0)),
            "precision: \"fp32\" flops_per_s: 1000 ridge_flops_per_byte: 10 peak_flops_per_s: 1100 "
            "unit: COMPUTE_UNIT_VECTOR");
  EXPECT_EQ(found.ceilings(1).ridge_flops_per_byte(), 4);
  EXPECT_FALSE(found.ceilings(1).has_peak_flops_per_s());
  ASSERT_EQ(found.curve_size(), 5);
  EXPECT_EQ(found.curve(1).flops_per_byte(), 8);
  EXPECT_TRUE(found.points().empty());
}

TEST_F(RooflineTest, ASweepOnOneSideOfTheRidgeShowsNoCeiling) {
  sweep("fp32", {64, 256});
  EXPECT_FALSE(roofline().has_bytes_per_s());
  EXPECT_FALSE(placed(timed("fp32", 1, 50)).has_roofline());

  sweep("fp64", {0.25, 1});
  const v1::Roofline found = roofline();
  ASSERT_EQ(found.ceilings_size(), 1);
  EXPECT_EQ(found.ceilings(0).precision(), "fp32");
}

TEST_F(RooflineTest, ANewerSweepReplacesItsOwnSeriesButNoOtherNorADoubtfulOneAny) {
  sweep("fp32", {1, 64});
  sweep("fp32", {1, 64}, 2);
  EXPECT_EQ(roofline().bytes_per_s(), 50);

  v1::Result one_thread = probe("fp32", 1, 10);
  one_thread.set_series_key("one thread");
  store(one_thread);
  v1::Result impossible = probe("fp32", 1, 0.01);
  impossible.add_flags("above_peak");
  store(impossible);
  EXPECT_EQ(roofline().bytes_per_s(), 50);
}

TEST_F(RooflineTest, ADisturbedOrRationedProbeSetsNoCeiling) {
  const auto spoiled_sweeps = [&] {
    for (const double intensity : {1, 64}) {
      for (const char* how : {"flags: 'contended'", "flags: 'throttled'",
                              "device { name: 'cpu' } environment { key: 'cpu_quota' }"}) {
        v1::Result result = probe("fp32", intensity, 4);
        result.MergeFrom(message<v1::Result>(how));
        store(result);
      }
    }
  };
  spoiled_sweeps();
  EXPECT_FALSE(placed(timed("fp32", 64, 500)).has_roofline());
  sweep("fp32", {1, 64});
  spoiled_sweeps();
  EXPECT_EQ(placed(timed("fp32", 64, 500)).roofline().share(), 0.5);
}

TEST_F(RooflineTest, ACeilingGoesOnceOtherProbesHaveRunTenTimesWithoutIt) {
  sweep("fp32", {2, 128});
  for (int night = 0; night < 10; ++night) {
    sweep("fp32", {1, 64}, 2);
    EXPECT_EQ(roofline().bytes_per_s(), 100);
  }
  sweep("fp32", {1, 64}, 2);
  EXPECT_EQ(roofline().bytes_per_s(), 50);
  EXPECT_EQ(placed(timed("fp32", 64, 250)).roofline().share(), 0.5);
}

TEST_F(RooflineTest, NeitherOtherCodeNorOneJobOutdatesACeiling) {
  sweep("fp32", {2, 128});
  for (const std::string how : {"backend: 'opencl'", "variant: 'classic'", "job_id: 'once'"}) {
    for (int run = 0; run < 24; ++run) {
      v1::Result slow = probe("fp32", run % 2 == 0 ? 1 : 64, 4);
      slow.MergeFrom(message<v1::Result>(how));
      slow.set_series_key(slow.series_key() + how);
      store(slow);
    }
    EXPECT_EQ(placed(timed("fp32", 64, 900)).roofline().share(), 0.9) << how;
  }
}

TEST_F(RooflineTest, AnImpreciseProbeLowersACeilingOnlyAfterTenJobs) {
  sweep("fp32", {1, 64});
  for (int night = 0; night < 10; ++night) {
    EXPECT_EQ(placed(timed("fp32", 64, 450)).roofline().share(), 0.45) << night;
    v1::Result slow = probe("fp32", 64, 2);
    slow.add_flags(night % 2 == 0 ? "noisy" : "few_samples");
    store(slow);
  }
  EXPECT_EQ(placed(timed("fp32", 64, 450)).roofline().share(), 0.9);
}

TEST_F(RooflineTest, ARateJustPastTheRidgeIsACeilingOnlyOnceItHasHeld) {
  sweep("fp32", {1});
  store(probe("fp32", 12, 2));
  EXPECT_TRUE(roofline().ceilings().empty());
  sweep("fp32", {24});
  EXPECT_TRUE(roofline().ceilings().empty());
  sweep("fp32", {12});
  EXPECT_EQ(roofline().ceilings_size(), 1);
}

TEST_F(RooflineTest, ACeilingGoesOnceThereIsARooflineThatIs30DaysNewer) {
  sweep("fp32", {2, 128});
  for (const double intensity : {1, 64}) {
    EXPECT_EQ(roofline().bytes_per_s(), 100);
    v1::Result later = probe("fp32", intensity, 2);
    later.mutable_started_at()->set_seconds(31 * 86'400);
    store(later);
  }
  EXPECT_EQ(roofline().bytes_per_s(), 50);
}

TEST_F(RooflineTest, SoaksHaveARooflineOfTheirOwn) {
  const auto soaked = [](v1::Result result) {
    result.set_regime(v1::REGIME_SUSTAINED);
    return result;
  };
  sweep("fp32", {1, 64});
  const v1::Result soak = soaked(timed("fp32", 64, 400));
  store(soak);
  EXPECT_FALSE(placed(soak).has_roofline());
  store(soaked(probe("fp32", 1, 2)));
  store(soaked(probe("fp32", 64, 2)));
  EXPECT_EQ(placed(soak).roofline().share(), 0.8);
  EXPECT_EQ(placed(timed("fp32", 64, 400)).roofline().share(), 0.4);
  EXPECT_TRUE(roofline().points().empty());
  EXPECT_EQ(describe_roofline(device, rooflines, v1::REGIME_SUSTAINED).points_size(), 1);
}

TEST_F(RooflineTest, AResultIsHeldAgainstTheRoofAboveIt) {
  sweep("fp32", {1, 64});
  EXPECT_EQ(as_text(placed(timed("fp32", 2, 150)).roofline()),
            "flops_per_byte: 2 flops_per_s: 150 attainable_flops_per_s: 200 share: 0.75 "
            "bound: BOUND_MEMORY level: MEMORY_LEVEL_MAIN unit: COMPUTE_UNIT_VECTOR");
  const v1::RooflinePlacement dense = placed(timed("fp32", 50, 500)).roofline();
  EXPECT_EQ(dense.share(), 0.5);
  EXPECT_EQ(dense.bound(), v1::BOUND_COMPUTE);
}

TEST_F(RooflineTest, MatrixWorkIsHeldAgainstTheMatrixUnits) {
  store(matrix_probe("fp64", 800));
  EXPECT_TRUE(roofline().ceilings().empty());
  sweep("fp64", {1, 64});
  EXPECT_EQ(as_text(roofline().ceilings(0)),
            "precision: \"fp64\" flops_per_s: 800 ridge_flops_per_byte: 8 peak_flops_per_s: 900 "
            "unit: COMPUTE_UNIT_MATRIX clock_hz: 7");
  EXPECT_EQ(placed(on_matrix_units(timed("fp64", 50, 200))).roofline().share(), 0.25);
  EXPECT_EQ(placed(timed("fp64", 50, 200)).roofline().share(), 0.5);
  EXPECT_EQ(roofline().curve_size(), 2);
}

TEST_F(RooflineTest, AWarmCaseIsHeldAgainstTheCacheThatItFits) {
  sweep("fp32", {1, 64});
  sweep_memory();
  const auto roof_of = [&](std::uint64_t bytes, const char* cache) {
    v1::Result result = timed("fp32", 1, 50);
    (*result.mutable_params())["cache"] = cache;
    result.mutable_work()->set_working_set_bytes(bytes);
    const v1::RooflinePlacement placement = placed(result).roofline();
    return level_name(placement.level()) + " " +
           std::to_string(std::lround(placement.attainable_flops_per_s()));
  };
  EXPECT_EQ(roof_of(0, "warm"), "L1 800");
  EXPECT_EQ(roof_of(1001, "warm"), "L2 200");
  EXPECT_EQ(roof_of(64'001, "warm"), "memory 100");
  EXPECT_EQ(roof_of(0, "cold"), "memory 100");
  EXPECT_EQ(as_text(roofline().bandwidths(0)),
            "level: MEMORY_LEVEL_L1 bytes_per_s: 800 size_bytes: 1000 claimed_bytes: 2000");
  EXPECT_EQ(roofline().memory_curve_size(), 14);
  sweep_memory(2);
  EXPECT_EQ(roof_of(0, "warm"), "L1 400");
}

TEST_F(RooflineTest, TheMatrixUnitsAndTheCachesAloneMakeARooflineThatOtherProbesDoNotOutdate) {
  sweep_memory();
  EXPECT_EQ(roofline().bandwidths_size(), 3);
  EXPECT_FALSE(roofline().has_bytes_per_s());
  store(matrix_probe("bf16", 9000));
  EXPECT_DOUBLE_EQ(roofline().ceilings(0).ridge_flops_per_byte(), 100);
  for (const double intensity : {1, 64}) {
    v1::Result later = probe("fp32", intensity);
    later.mutable_started_at()->set_seconds(31 * 86'400);
    store(later);
  }
  EXPECT_EQ(roofline().ceilings(0).ridge_flops_per_byte(), 90);
  EXPECT_EQ(roofline().bandwidths_size(), 3);
}

TEST_F(RooflineTest, ManyResultsOfOneWorkloadHideNeitherItsBestNorAnotherWorkload) {
  sweep("fp32", {1, 64});
  v1::Result old = timed("fp32", 3, 10);
  old.set_workload("rare");
  store(old);
  store(timed("fp64", 2, 1));
  for (int size = 200; size > 80; --size) {
    v1::Result result = timed("fp32", size, size);
    result.mutable_params()->insert(
        {{"size", std::to_string(size)}, {"seed", "1"}, {"max-time", std::to_string(size)}});
    store(result);
  }
  const v1::Roofline found = roofline();
  ASSERT_EQ(found.points_size(), 31);
  std::vector<std::string> best;
  for (const v1::RooflinePoint& point : found.points()) {
    if (point.is_best()) {
      best.push_back(point.workload() + " " + point.precision());
      for (const auto& [name, value] : point.params()) {
        best.back().append(" ").append(name).append("=").append(value);
      }
    }
  }
  EXPECT_EQ(best, (std::vector<std::string>{"other fp32 size=200", "other fp64", "rare fp32"}));
}

TEST_F(RooflineTest, WorkWithoutACeilingAndOtherDevicesAreNotPlaced) {
  sweep("fp32", {1, 64});
  v1::Result matrix = timed("fp32", 50, 5000);
  matrix.mutable_work()->set_unit(v1::COMPUTE_UNIT_MATRIX);
  v1::Result elsewhere = timed("fp32", 50, 500);
  elsewhere.mutable_device()->set_id("e");
  v1::Result no_traffic = timed("fp32", 50, 500);
  no_traffic.mutable_work()->clear_bytes();
  for (const v1::Result& result : {matrix, elsewhere, no_traffic, timed("fp64", 50, 300)}) {
    EXPECT_FALSE(placed(result).has_roofline()) << result.ShortDebugString();
  }
  store(matrix);
  ASSERT_EQ(roofline().points_size(), 1);
  EXPECT_FALSE(roofline().points(0).has_share());
}

TEST_F(RooflineTest, OtherWorkloadsGiveTheNewestPointOfEachSeries) {
  sweep("fp32", {1, 64});
  for (const auto& [intensity, rate] : {std::pair(50, 100), {2, 100}, {50, 900}}) {
    store(timed("fp32", intensity, rate));
  }
  const v1::Roofline found = roofline();
  ASSERT_EQ(found.points_size(), 2);
  EXPECT_EQ(found.points(0).share(), 0.9);
  EXPECT_EQ(found.points(1).bound(), v1::BOUND_MEMORY);
}

TEST_F(RooflineTest, EachUnitHasItsOwnPeakAndOnlyColdTrafficCanBeAboveTheMemorys) {
  const auto is_flagged = [&](v1::Result result, const std::string& cache) {
    (*result.mutable_params())["cache"] = cache;
    flag_impossible_rates(device.spec(), result);
    return std::ranges::count(result.flags(), "above_peak") == 1;
  };
  EXPECT_FALSE(is_flagged(timed("fp32", 10, 1100), "cold"));
  EXPECT_TRUE(is_flagged(timed("fp32", 50, 1200), "warm"));
  EXPECT_FALSE(is_flagged(timed("fp64", 50, 1200), "warm"));
  EXPECT_TRUE(is_flagged(timed("fp32", 1, 120), "cold"));
  EXPECT_FALSE(is_flagged(timed("fp32", 1, 120), "warm"));
  v1::Result matrix = timed("fp32", 50, 1200);
  matrix.mutable_work()->set_unit(v1::COMPUTE_UNIT_MATRIX);
  EXPECT_FALSE(is_flagged(matrix, "warm"));
  EXPECT_FALSE(is_flagged(matrix_probe("fp64", 900), "warm"));
  EXPECT_TRUE(is_flagged(matrix_probe("fp64", 950), "warm"));
}

}  // namespace
}  // namespace benchd::server
