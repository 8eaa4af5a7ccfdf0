// A daemon whose devices come and go.

#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "tests/server/engine_fixture.h"
#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

// It has a CPU, and a GPU while the file `gpu` exists. A case waits for `go`, and fails without
// its GPU.
constexpr std::string_view changing_worker = R"sh(#!/bin/sh
cd "$(dirname "$0")"
say() { echo "$1" >&3; }
case $1 in
describe)
  [ -e gpu ] && gpu=',{"kind":"DEVICE_KIND_GPU","uuid":"abc","pci_address":"0000:01:00.0"}'
  say '{"description":{"protocol_version":1,"backend":"cpu","devices":[{"kind":"DEVICE_KIND_CPU"}'\
"$gpu"'],"workloads":[{"name":"w","variants":[{"name":"v"}]}]}}';;
plan) say '{"planned":{"resolved":{"params":{"duration":"600"}}}}';;
run)
  cat >request; say '{"started":0}'
  until [ -e go ]; do sleep 0.01; done
  [ -e gpu ] && say '{"result":{"status":"RESULT_STATUS_OK"}}';;
esac
)sh";

class Reprobe : public EngineFixture {
 protected:
  void start() {
    touch("gpu");
    start_with_cpu_worker(std::string(changing_worker));
  }

  void touch(const std::string& name) const { std::ofstream(directory / name) << '\n'; }

  [[nodiscard]] bool comes_to_have(std::size_t devices) const {
    return eventually([&] { return engine->catalog()->devices().size() == devices; });
  }

  void set_gpu(bool present) const {
    if (present) {
      touch("gpu");
    } else {
      std::filesystem::remove(directory / "gpu");
    }
    engine->probe_again();
    ASSERT_TRUE(comes_to_have(present ? 2 : 1));
  }

  [[nodiscard]] std::string submit(const std::string& more = "") const {
    const auto request =
        message<v1::SubmitJobsRequest>("spec { workload: 'w' devices: 'gpu' " + more + "}");
    return Service(*engine).submit_jobs(ann, request).jobs(0).id();
  }

  [[nodiscard]] v1::Job job(const std::string& id) const {
    return engine->storage.jobs.get(id).job;
  }

  [[nodiscard]] bool reaches(const std::string& id, v1::JobState state) const {
    return eventually([&] { return job(id).state() == state; });
  }

  [[nodiscard]] bool leaves_the_line(const std::string& id) const {
    return eventually(
        [&] { return !call_on(engine->loop, [&] { return engine->dispatcher.jobs_ahead(id); }); });
  }
};

TEST_F(Reprobe, RunningAndQueuedJobsSurviveANewCatalog) {
  start();
  const std::string running = submit();
  const std::string queued = submit();
  ASSERT_TRUE(reaches(running, v1::JOB_STATE_RUNNING));
  set_gpu(false);
  set_gpu(true);
  touch("go");
  EXPECT_TRUE(reaches(running, v1::JOB_STATE_SUCCEEDED));
  EXPECT_TRUE(reaches(queued, v1::JOB_STATE_SUCCEEDED));
  EXPECT_EQ(job(queued).result_count(), 1);
}

TEST_F(Reprobe, AFailedCaseRevealsAVanishedGpu) {
  start();
  const std::string failing = submit();
  std::filesystem::remove(directory / "gpu");
  touch("go");
  EXPECT_TRUE(reaches(failing, v1::JOB_STATE_FAILED));
  EXPECT_TRUE(comes_to_have(1));
}

TEST_F(Reprobe, JobsWaitForAVanishedGpuAndCanBeCancelledMeanwhile) {
  start();
  ASSERT_TRUE(reaches(submit(), v1::JOB_STATE_RUNNING));
  const std::string patient = submit();
  const std::string cancelled = submit();
  set_gpu(false);
  touch("go");
  ASSERT_TRUE(leaves_the_line(cancelled));
  EXPECT_EQ(job(patient).state(), v1::JOB_STATE_QUEUED);

  Service(*engine).cancel_job(ann, message<v1::CancelJobRequest>("job_id: '" + cancelled + "'"));
  EXPECT_TRUE(reaches(cancelled, v1::JOB_STATE_CANCELLED));
  set_gpu(true);
  EXPECT_TRUE(reaches(patient, v1::JOB_STATE_SUCCEEDED));
}

TEST_F(Reprobe, JobsFailWhenTheirGpuStaysAway) {
  config.missing_device_timeout = std::chrono::milliseconds(20);
  start();
  ASSERT_TRUE(reaches(submit(), v1::JOB_STATE_RUNNING));
  const std::string queued = submit();
  set_gpu(false);
  touch("go");
  ASSERT_TRUE(reaches(queued, v1::JOB_STATE_FAILED));
  EXPECT_THAT(job(queued).error(), testing::HasSubstr("no longer there"));
}

TEST_F(Reprobe, InstallingAWorkerIsNoticed) {
  start();
  ASSERT_TRUE(comes_to_have(2));
  std::filesystem::remove(directory / "gpu");
  touch("benchd-worker-new");
  EXPECT_TRUE(comes_to_have(1));
}

TEST_F(Reprobe, AWorkerIsToldToWaitAndASoakOutlastsTheDefaultTimeOut) {
  config.default_timeout = std::chrono::nanoseconds(1);
  start();
  touch("go");
  EXPECT_TRUE(reaches(submit("wait_idle: true"), v1::JOB_STATE_SUCCEEDED));
  EXPECT_THAT(file_content(directory / "request"), testing::HasSubstr(R"("wait_idle":true)"));
}

TEST(DeviceWatchTest, AFolderThatDoesNotExistYetIsWatchedOnceItDoes) {
  const TemporaryDirectory directory;
  const std::filesystem::path vendors = directory.path() / "OpenCL/vendors";
  EventLoop loop;
  int changes = 0;
  const DeviceWatch watch(loop, {{.folder = vendors, .contents = true}}, [&] { ++changes; });
  const auto reach = [&](int count) {
    return eventually([&] {
      loop.poll();
      return changes == count;
    });
  };
  std::filesystem::create_directories(vendors);
  EXPECT_TRUE(reach(1));
  std::ofstream(vendors / "a.icd") << "liba.so\n";
  std::ofstream(vendors / "b.icd") << "libb.so\n";
  EXPECT_TRUE(reach(2));
}

TEST(DeviceWatchTest, OnlyAGpusComingOrGoingCountsAmongTheKernelsEvents) {
  const auto counts = [](const std::string& action, const std::string& pci_class) {
    return is_gpu_uevent(action + "@/devices/x" + '\0' + "ACTION=" + action + '\0' +
                         "PCI_CLASS=" + pci_class + '\0');
  };
  EXPECT_TRUE(counts("bind", "30200"));
  EXPECT_TRUE(counts("remove", "120000"));
  EXPECT_FALSE(counts("change", "30000"));
  EXPECT_FALSE(counts("add", "20000"));
  EXPECT_FALSE(counts("add", "12000"));
}

}  // namespace
}  // namespace benchd::server
