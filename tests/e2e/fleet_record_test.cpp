// What a fleet's record makes of wrong clocks, like machines, and nodes that come and go.

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "benchd/v1/check.pb.h"
#include "common/model/json.h"
#include "tests/e2e/hub_fixture.h"

namespace benchd::e2e {
namespace {

class FleetRecord : public HubFixture {
 protected:
  [[nodiscard]] Words suite(const std::string& act, int repeat, const std::string& device) const {
    const std::string file =
        write_file(scratch / "lab.toml", "[[entry]]\nworkload = 'fake'\nparams = { act = '" + act +
                                             "', dir = '" + scratch.path().string() + "' }\n");
    return {"--suite", file, "--device", device, "--repeat", std::to_string(repeat)};
  }

  static Words a_day_ahead() {
    return {"env", "ASAN_OPTIONS=verify_asan_link_order=0",
            "LD_PRELOAD=" + installed("libexec/benchd/tests/libclock_ahead.so").string()};
  }

  // As the node "solo", which has no daemon.
  Outcome run_once(const Words& wrapper, const Words& flags, const std::string& locks) const {
    return Process({.words = wrapper +
                             Words{installed("bin/benchctl"), "run", "--node-name", "solo",
                                   "--worker-dir", fake_workers} +
                             flags,
                    .environment = {{"BENCHD_SERVER", ""}, {"BENCHD_LOCK_DIR", scratch / locks}}})
        .wait();
  }

  static std::vector<v1::DeviceVerdict> verdicts(const Daemon& daemon) {
    v1::CheckHealthResponse response;
    parse_json(daemon.benchctl({"check", "--suite", "lab", "--format", "json"}).out, response);
    return {response.devices().begin(), response.devices().end()};
  }

  static void expect_slower(const Daemon& daemon) {
    const auto found = verdicts(daemon);
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_EQ(found[0].verdict(), v1::VERDICT_SLOWER) << found[0].reason();
  }

  void halve_speed() const { write_file(scratch / "cpu.slowdown", "2"); }

  std::filesystem::path fake_workers = installed("libexec/benchd/tests/fake-workers");
};

TEST_F(FleetRecord, RunsKeepTheirOrderWhenTheClockGoesBackAndWhenImportedBackwards) {
  Daemon ahead({.worker_directory = fake_workers, .wrapper = a_day_ahead()});
  const Reply early = ahead.ask(Words{"submit"} + suite("succeed", 3, "cpu"));
  ASSERT_GT(early.results.at(0).started_at().seconds(), std::time(nullptr) + 80'000);
  const std::string first = write_file(scratch / "1.jsonl", ahead.benchctl({"export"}).out);
  ahead.stop(SIGTERM);

  // The same state directory, as a copy would be another node.
  Launch mended = ahead.launch(ahead.address());
  mended.words.erase(mended.words.begin(), mended.words.begin() + std::ssize(a_day_ahead()));
  const Process daemon(mended);
  ASSERT_TRUE(eventually([&] { return ahead.benchctl({"devices"}).status == 0; }));
  halve_speed();
  const Reply late = ahead.ask(Words{"submit"} + suite("succeed", 6, "cpu"));
  EXPECT_LT(late.results.at(0).started_at(), early.results.at(0).started_at());
  expect_slower(ahead);
  EXPECT_THAT(ahead.benchctl({"check", "--format", "slurm"}).out, HasSubstr("slower"));

  const std::string second = write_file(
      scratch / "2.jsonl", ahead.benchctl({"export", "--job", late.jobs.at(0).id()}).out);
  ASSERT_TRUE(exited(hub.benchctl({"import", second, first}), 0));
  expect_slower(hub);
}

TEST_F(FleetRecord, PushedRunsKeepTheirOrderEvenWhereNothingIsRemembered) {
  const Words push{"--push", "--server", hub.address()};
  ASSERT_TRUE(exited(run_once(a_day_ahead(), suite("succeed", 3, "cpu") + push, "a"), 0));
  halve_speed();
  ASSERT_TRUE(exited(run_once({}, suite("succeed", 6, "cpu") + push, "b"), 0));
  expect_slower(hub);
}

TEST_F(FleetRecord, RunsThatAreKeptInFilesKeepTheirOrder) {
  const Words keep{"--output", scratch / "kept"};
  ASSERT_TRUE(exited(run_once(a_day_ahead(), suite("succeed", 3, "cpu") + keep, "a"), 0));
  halve_speed();
  ASSERT_TRUE(exited(run_once({}, suite("succeed", 6, "cpu") + keep, "a"), 0));
  for (const auto& file : std::filesystem::directory_iterator(scratch / "kept")) {
    ASSERT_TRUE(exited(hub.benchctl({"import", file.path()}), 0));
  }
  expect_slower(hub);
}

TEST_F(FleetRecord, GpusThatShareAUuidOnTwoNodesAreTwoDevices) {
  lab.add("alpha");
  lab.add("beta");
  hub.benchctl(Words{"submit", "--node", "alpha"} + suite("invalid", 1, "gpu:0"));
  hub.benchctl(Words{"submit", "--node", "beta"} + suite("succeed", 3, "gpu:0"));
  const auto found = verdicts(hub);
  ASSERT_THAT(found, SizeIs(2));
  EXPECT_EQ(found[0].node(), "alpha");
  EXPECT_EQ(found[0].verdict(), v1::VERDICT_FAULTY);
  EXPECT_EQ(found[1].verdict(), v1::VERDICT_OK);
  EXPECT_NE(found[0].device().id(), found[1].device().id());
}

TEST_F(FleetRecord, ANodeThatPushesIsListedOnceAndCanBeRemoved) {
  const Words push = suite("invalid", 1, "cpu") + Words{"--push", "--server", hub.address()};
  run_once({}, push, "a");
  EXPECT_EQ(lab.listed("solo").state(), v1::NODE_STATE_PUSHED);
  EXPECT_THAT(hub.benchctl({"nodes"}).out, AllOf(HasSubstr("pushed"), HasSubstr("solo")));
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "remove", "solo"}), 0, "its results stay"));
  EXPECT_THAT(lab.listed().nodes(), SizeIs(1));
  EXPECT_THAT(result_ids(hub, {"--node", "solo"}), SizeIs(1));

  run_once({}, push, "a");
  EXPECT_THAT(lab.listed().nodes(), SizeIs(2));
  lab.add("solo");
  EXPECT_THAT(lab.listed().nodes(), SizeIs(2));
  EXPECT_EQ(lab.listed("solo").state(), v1::NODE_STATE_ONLINE);
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "remove", "solo"}), 0));
  EXPECT_THAT(lab.listed().nodes(), SizeIs(1));
}

TEST_F(FleetRecord, AnImportWhoseHeadlineIsNotItsMetricIsRefused) {
  const Daemon node({.worker_directory = fake_workers});
  const v1::Result sound = node.ask({"submit", "fake"}).results.at(0);
  const auto import = [&](const v1::Result& result) {
    return hub.benchctl({"import", write_file(scratch / "r.jsonl", to_json_line(result))});
  };
  v1::Result doubled = sound;
  doubled.mutable_headline()->set_value(2 * sound.headline().value());
  EXPECT_TRUE(exited(import(doubled), 2, "headline.value is"));
  v1::Result renamed = sound;
  renamed.mutable_headline()->set_metric("other");
  EXPECT_TRUE(exited(import(renamed), 2, "not among its metrics"));
  EXPECT_THAT(result_ids(hub), IsEmpty());
  EXPECT_TRUE(exited(import(sound), 0));
}

}  // namespace
}  // namespace benchd::e2e
