// The real CPU worker's roofline through the whole stack.

#include <algorithm>

#include "benchd/v1/service.pb.h"
#include "common/model/json.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

TEST(Roofline, OnceADeviceIsSweptItsResultsArePlacedOldAndNew) {
  const TemporaryDirectory scratch;
  const Daemon daemon;
  const Words on_cpu{"--device", "cpu", "--backend", "cpu", "--max-time", "50ms"};
  const Words nbody = Words{"submit", "nbody", "--n", "1024", "--steps", "1"} + on_cpu;
  const Words draw{"roofline", "--device", "cpu", "--svg", scratch / "roof.svg"};

  const Reply before = daemon.ask(nbody);
  EXPECT_FALSE(before.results.at(0).has_roofline());
  EXPECT_TRUE(exited(daemon.benchctl(draw), 2, "submit mixbench --device cpu"));

  // The two points differ a thousandfold in intensity, so no noise can hide which roof each is on.
  const Words probe = Words{"submit",       "mixbench", "--precision",   "fp32",
                            "--iterations", "0,2048",   "--buffer-size", "128MiB"} +
                      on_cpu;
  const Reply sweep = daemon.ask(probe);
  ASSERT_TRUE(exited(sweep, 0));
  for (const v1::Result& point : sweep.results) {
    if (std::ranges::count(point.flags(), "contended") +
            std::ranges::count(point.flags(), "throttled") >
        0) {
      GTEST_SKIP() << "the CPU was disturbed, so the sweep sets no ceiling";
    }
  }
  EXPECT_EQ(sweep.results.at(0).roofline().bound(), v1::BOUND_MEMORY);
  const Reply after = daemon.ask(nbody);
  EXPECT_EQ(after.results.at(0).roofline().bound(), v1::BOUND_COMPUTE);
  EXPECT_GT(daemon.ask({"show", before.results[0].id()}).results.at(0).roofline().share(), 0);
  for (const Words& words : {Words{"results"}, Words{"wait", after.jobs.at(0).id()},
                             Words{"show", after.results[0].id()}, draw}) {
    EXPECT_THAT(daemon.benchctl(words).out, testing::ContainsRegex("[0-9]% compute")) << words[0];
  }
  EXPECT_THAT(read_file(scratch / "roof.svg"), HasSubstr("nbody"));

  v1::GetRooflineResponse served;
  parse_json(daemon.benchctl({"roofline", "--device", "cpu", "--format", "json"}).out, served);
  ASSERT_EQ(served.rooflines_size(), 1);
  ASSERT_EQ(served.rooflines(0).points_size(), 1);
  EXPECT_EQ(served.rooflines(0).points(0).share(), after.results[0].roofline().share());
  EXPECT_TRUE(exited(daemon.benchctl({"roofline", "--device", "cpus"}), 2, "unknown device"));
}

TEST(Roofline, ASweepOfLessThanTheWholeDeviceGivesNoShare) {
  const Daemon daemon;
  v1::ListDevicesResponse listed;
  parse_json(daemon.benchctl({"devices", "--format", "json"}).out, listed);
  const v1::DeviceSpec& cpu = listed.devices().at(0).spec();
  std::vector<Words> lesser{{"--buffer-size", "1MiB"}};
  if (cpu.compute_units() > 1) {
    lesser.push_back({"--buffer-size", "128MiB", "--threads", "1"});
  }
  if (cpu.architecture().starts_with("avx")) {
    lesser.push_back({"--buffer-size", "128MiB", "--isa", "sse4"});
  }
  for (const Words& flags : lesser) {
    const Reply sweep =
        daemon.ask(Words{"submit", "mixbench", "--precision", "fp32", "--iterations", "0,256",
                         "--device", "cpu", "--backend", "cpu", "--max-time", "0"} +
                   flags);
    ASSERT_TRUE(exited(sweep, 0));
    EXPECT_FALSE(sweep.results.at(1).work().probes_ceilings()) << flags.back();
    EXPECT_FALSE(sweep.results.at(1).has_roofline()) << flags.back();
  }
}

}  // namespace
}  // namespace benchd::e2e
