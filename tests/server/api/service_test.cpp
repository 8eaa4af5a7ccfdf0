#include "server/api/service/service.h"

#include <csignal>
#include <future>

#include "server/api/service/engine.h"
#include "server/unattended/unattended.h"
#include "tests/server/engine_fixture.h"
#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

// The test's own lines follow, and are reached by `run`.
constexpr std::string_view script_head = R"sh(#!/bin/sh
cd "$(dirname "$0")"
say() { echo "$1" >&3; }
ok() { say "{\"started\":$1}"; say '{"result":{"status":"RESULT_STATUS_OK"}}'; }
tell() { echo "$1" >pid.new; mv pid.new pid; }
case $1 in
describe)
  say '{"description":{"protocol_version":1,"backend":"cpu","devices":[{"kind":"DEVICE_KIND_CPU",'\
'"model":"'"$(cat model 2>/dev/null)"'"}],"workloads":[{"name":"w","variants":[{"name":"v"}]}]}}'
  exit;;
plan) say '{"planned":{}}'; say '{"planned":{"resolved":{"params":{"n":"2"}}}}'; exit;;
esac
)sh";

class ServiceTest : public EngineFixture {
 protected:
  // Every job has two cases.
  void start(const std::string& run_script) {
    start_with_cpu_worker(std::string(script_head) + run_script);
  }

  Service service() const { return Service(*engine); }

  std::string submit(const std::string& request = "spec { workload: 'w' }") const {
    return service().submit_jobs(ann, message<v1::SubmitJobsRequest>(request)).jobs(0).id();
  }

  v1::Job cancel(const Caller& caller, const std::string& id) const {
    return service()
        .cancel_job(caller, message<v1::CancelJobRequest>("job_id: '" + id + "'"))
        .job();
  }

  // The error of each result and then of the job, with "" for none.
  std::vector<std::string> outcome(const std::string& id) const {
    std::vector<std::string> errors;
    const auto take = [&](const v1::JobEvent& event) {
      if (event.has_result() || (event.has_job() && storage::has_ended(event.job()))) {
        errors.push_back(event.result().error() + event.job().error());
      }
      return true;
    };
    service().watch_jobs(message<v1::WatchJobsRequest>("jobs { job_id: '" + id + "' }"),
                         {take, [] { return true; }});
    return errors;
  }

  // What the script passed to `tell`.
  pid_t told() const {
    eventually([&] { return std::filesystem::exists(directory / "pid"); });
    return std::stoi(file_content(directory / "pid"));
  }

  v1::Device cpu() const { return service().list_devices({}).devices(0); }
};

TEST_F(ServiceTest, AWorkerThatCannotDescribeItselfIsListedWithTheCause) {
  install("benchd-worker-cuda", "#!/bin/sh\necho 'libcuda.so.1: not found' >&2; exit 127");
  install("benchd-worker-opencl", "#!/bin/sh\nsleep 100");
  config.probe_timeout = 2s;
  start("");
  const v1::ListDevicesResponse listed = service().list_devices({});
  ASSERT_EQ(listed.unavailable_backends_size(), 2);
  EXPECT_THAT(listed.unavailable_backends(0).reason(), HasSubstr("127: libcuda.so.1: not found"));
  EXPECT_THAT(listed.unavailable_backends(1).reason(), HasSubstr("silent for 2.00 s"));
}

TEST_F(ServiceTest, ACrowdOfSubmissionsIsPlannedAFewAtATime) {
  std::string script(script_head);
  script.insert(script.find("case $1"),
                "[ $1 != plan ] || { echo >>planning; until [ -e go ]; do sleep .05; done; }\n");
  start_with_cpu_worker(script + "ok 0; ok 1");
  std::vector<std::future<std::string>> crowd(3 * WaitingRoom::most_at_once);
  for (std::future<std::string>& id : crowd) {
    id = std::async(std::launch::async, [&] { return submit(); });
  }
  const auto planning = [&] { return file_content(directory / "planning").size(); };
  eventually([&] { return planning() >= WaitingRoom::most_at_once; });
  std::this_thread::sleep_for(200ms);
  EXPECT_EQ(planning(), WaitingRoom::most_at_once);
  install("go", "");
  for (std::future<std::string>& id : crowd) {
    EXPECT_THAT(outcome(id.get()), ElementsAre("", "", ""));
  }
}

TEST_F(ServiceTest, AClockThatIsSetBackRepeatsNoScheduledRunUnlessItWasDaysAhead) {
  start("ok 0; ok 1");
  install("lab.toml", "[[entry]]\nworkload = 'w'");
  const std::time_t now = std::time(nullptr);
  const std::tm time = *std::localtime(&now);
  config.schedules = {{.suite = directory / "lab.toml",
                       .minutes = {60 * time.tm_hour + time.tm_min},
                       .identity = "lab"}};
  const auto jobs_if_last_run_is_ahead_by = [&](std::chrono::seconds ahead) {
    engine->storage.memos.apply({{"schedule/lab", std::to_string(now + ahead.count())}});
    Service served = service();
    // It looks at its schedule once, however soon it is stopped.
    Unattended(served, engine->storage.memos, config).stop();
    return served.list_jobs({}).jobs_size();
  };
  EXPECT_EQ(jobs_if_last_run_is_ahead_by(2h), 0);
  EXPECT_EQ(jobs_if_last_run_is_ahead_by(72h), 1);
}

TEST_F(ServiceTest, AWorkerMayLeaveAfterAnyResult) {
  start("ok 0; exit 1");
  EXPECT_THAT(outcome(submit()), ElementsAre("", "", ""));
}

TEST_F(ServiceTest, EachRepetitionHasAWorkerOfItsOwn) {
  start("echo run; ok 0; ok 1");
  const std::string id = submit("spec { workload: 'w' repeat: 2 }");
  EXPECT_EQ(outcome(id).size(), 5U);
  EXPECT_EQ(
      service().get_job(message<v1::GetJobRequest>("include_log: true job_id: '" + id + "'")).log(),
      "run\nrun\n");
  const v1::Result last = service().query_results({}).results(0);
  EXPECT_EQ(last.case_index(), 3U);
  EXPECT_EQ(last.repetition(), 1U);
  EXPECT_EQ(last.submitted_by(), "ann");
}

TEST_F(ServiceTest, ABreachOfTheProtocolFailsOneCase) {
  start("[ -e once ] || { touch once; ok 1; }; ok 0");
  EXPECT_THAT(outcome(submit()),
              ElementsAre(HasSubstr("out of turn"), "", HasSubstr("1 of 2 cases")));
}

TEST_F(ServiceTest, ALastLineNeedsNoNewline) {
  start(R"(printf '{"result":{"status":"RESULT_STATUS_OK"}}' >&3)");
  EXPECT_THAT(outcome(submit()), ElementsAre("", "", ""));
}

TEST_F(ServiceTest, AChildThatLeftTheGroupStillEndsWithTheJob) {
  if (!std::filesystem::exists("/proc/thread-self/children")) {
    GTEST_SKIP() << "skipped: this kernel does not list a process's children";
  }
  start(
      "setsid sh -c 'touch left; exec sleep 100' & tell $!; until [ -e left ]; do :; done; ok 0; "
      "ok 1");
  EXPECT_THAT(outcome(submit()), ElementsAre("", "", ""));
  EXPECT_NE(::kill(told(), 0), 0);
}

// A stopped supervisor looks to the daemon just like a worker that a driver will not let go.
TEST_F(ServiceTest, AWorkerThatWillNotDieKeepsItsDeviceUnavailableUntilItIsGone) {
  start("[ -e pid ] || { tell $PPID; sleep 100; }; ok 0; ok 1");
  const std::string stuck = submit();
  const std::string next = submit();
  const pid_t supervisor = told();
  ::kill(supervisor, SIGSTOP);
  EXPECT_EQ(cancel(ann, stuck).state(), v1::JOB_STATE_CANCELLED);
  EXPECT_EQ(cpu().state(), v1::DEVICE_STATE_UNAVAILABLE);
  EXPECT_THAT(error_from(ErrorKind::unsupported, [&] { submit(); }), HasSubstr(stuck.substr(0, 8)));
  EXPECT_EQ(engine->storage.jobs.get(next).job.state(), v1::JOB_STATE_QUEUED);

  ::kill(supervisor, SIGCONT);
  EXPECT_THAT(outcome(next), ElementsAre("", "", ""));
  EXPECT_EQ(cpu().state(), v1::DEVICE_STATE_IDLE);
}

TEST_F(ServiceTest, OnlyItsSubmitterOrAnAdminCancelsAJob) {
  start("sleep 100");
  const std::string id = submit();
  EXPECT_THAT(error_from(ErrorKind::denied, [&] { cancel({"bob", v1::ROLE_SUBMIT}, id); }),
              HasSubstr("belongs to ann"));
  EXPECT_EQ(cancel({"root", v1::ROLE_ADMIN}, id).error(), "cancelled by root");
  EXPECT_EQ(cancel(ann, id).error(), "cancelled by root");
}

TEST_F(ServiceTest, AFullQueueRefusesNewJobsButNotARetry) {
  config.limits.queued_jobs = 1;
  start("tell $$; sleep 100");
  submit();
  told();
  const std::string request = "request_id: 'r' spec { workload: 'w' }";
  const std::string id = submit(request);
  EXPECT_THAT(error_from(ErrorKind::over_limit, [&] { submit(); }), HasSubstr("the limit is 1"));
  EXPECT_EQ(submit(request), id);
  error_from(ErrorKind::invalid_input, [&] { submit("request_id: 'r' spec { workload: 'x' }"); });
}

TEST_F(ServiceTest, AQueuedJobWhoseDeviceWasReplacedFails) {
  start("tell $$; sleep 100");
  const std::string running = submit();
  const std::string queued = submit();
  told();
  std::ofstream(directory / "model") << "a new CPU";
  start("ok 0; ok 1");
  EXPECT_THAT(outcome(running), ElementsAre(HasSubstr("the daemon was stopped")));
  EXPECT_THAT(outcome(queued), ElementsAre(HasSubstr("no longer there")));
}

TEST_F(ServiceTest, AnUnusableLockDirectoryFailsTheJobWithItsName) {
  std::ofstream(config.lock_dir) << "a file";
  start("ok 0; ok 1");
  EXPECT_THAT(outcome(submit()), ElementsAre(HasSubstr(config.lock_dir.native())));
}

TEST_F(ServiceTest, AnUploadThatStopsShortIsNotKept) {
  start("");
  bool sent = false;
  const auto source = [&](v1::UploadInputRequest& chunk) {
    chunk = message<v1::UploadInputRequest>("data: 'abc' size_bytes: 4");
    return !std::exchange(sent, true);
  };
  error_from(ErrorKind::invalid_input, [&] { service().upload_input(source); });
  EXPECT_FALSE(engine->storage.inputs.contains(storage::sha256("abc")));
}

TEST_F(ServiceTest, AParameterFilterTakesAnySpelling) {
  start("");
  engine->storage.jobs.add({{{message<v1::Job>("id: 'aa' state: JOB_STATE_FAILED")}}});
  engine->storage.jobs.record_result(message<v1::Result>(R"(id: '01' job_id: 'aa'
      params { key: 'dt' value: '0.001' } params { key: 'max-time' value: '0.5' }
      params { key: 'size' value: '1024' } params { key: 'save' value: 'true' })"));
  const auto request = message<v1::QueryResultsRequest>(R"(filter {
      params { key: 'dt' value: '1e-3' } params { key: 'max_time' value: '500ms' }
      params { key: 'size' value: '1KiB' } params { key: 'save' value: 'yes' } })");
  EXPECT_EQ(service().query_results(request).results_size(), 1);
}

TEST_F(ServiceTest, AHubGivesAnOldNodeNoUnofficialSuite) {
  start("ok 0; ok 1");
  storage::StoredNode old{.node = message<v1::FleetNode>("id: 'ab' name: 'old' version: '0.1.0'")};
  old.endpoint.set_address("unix:" + (directory / "absent").string());
  engine->fleet.add(old, {});
  const std::string suite = "suite { name: 'quick' entries { workload: 'w' } }";
  const auto is_refused = [&](const Caller& caller, const std::string& work) {
    const v1::SubmitJobsResponse reply =
        service().submit_jobs(caller, message<v1::SubmitJobsRequest>("nodes: 'all' " + work));
    return reply.failures().at(0).error().find("upgrade the node") != std::string::npos;
  };
  EXPECT_TRUE(is_refused(ann, suite));
  EXPECT_TRUE(is_refused(ann, "spec { workload: 'w' suite: 'quick' }"));
  EXPECT_FALSE(is_refused(ann, "spec { workload: 'w' }"));
  EXPECT_FALSE(is_refused({"root", v1::ROLE_ADMIN}, suite));
}

}  // namespace
}  // namespace benchd::server
