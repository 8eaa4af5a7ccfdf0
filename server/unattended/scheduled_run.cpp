#include "server/unattended/scheduled_run.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "common/suites/suite_file.h"
#include "common/verdicts/repetition.h"
#include "server/node/devices/catalog.h"
#include "storage/files/digest.h"
#include "storage/jobs/job_store.h"

namespace benchd::server {
namespace {

// The settings are an admin's, so its runs are official.
Caller timetable() { return {.name = "schedule", .role = v1::ROLE_ADMIN}; }

std::string store_input(const Service& service, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    fail(ErrorKind::not_found, "cannot read {}", path);
  }
  return service
      .upload_input([&](v1::UploadInputRequest& part) {
        std::string& data = *part.mutable_data();
        data.resize(std::size_t{1} << 20);
        data.resize(static_cast<std::size_t>(file.read(data.data(), std::ssize(data)).gcount()));
        return !data.empty();
      })
      .sha256();
}

v1::Suite suite_to_submit(const Service& service, const std::string& source) {
  v1::ListWorkloadsRequest everywhere;
  everywhere.add_nodes("all");
  const v1::ListWorkloadsResponse listed = service.list_workloads(everywhere);
  const std::vector workloads(listed.workloads().begin(), listed.workloads().end());
  v1::Suite suite = read_suite(source, workloads);
  for (v1::JobSpec& entry : *suite.mutable_entries()) {
    const auto workload = std::ranges::find(workloads, entry.workload(), &v1::Workload::name);
    for (auto& [name, swept] : *entry.mutable_params()) {
      if (find_parameter(*workload, name)->type() != v1::PARAMETER_TYPE_FILE) {
        continue;
      }
      for (std::string& value : *swept.mutable_values()) {
        const std::filesystem::path path = std::exchange(value, store_input(service, value));
        (*entry.mutable_input_names())[value] = path.filename();
      }
    }
  }
  return suite;
}

class ScheduledRun {
 public:
  ScheduledRun(Service& service, const std::function<bool()>& pause)
      : service_(service), pause_(pause) {}

  void submit(const v1::SubmitJobsRequest& request) {
    const v1::SubmitJobsResponse reply = service_.submit_jobs(timetable(), request);
    for (const v1::NodeFailure& failure : reply.failures()) {
      spdlog::warn("the schedule could not use {:?}: {:?}", failure.node(), failure.error());
    }
    open_jobs_.insert(open_jobs_.end(), reply.jobs().begin(), reply.jobs().end());
  }

  // False if it gave up.
  bool await() {
    for (; !open_jobs_.empty(); open_jobs_.pop_back()) {
      while (!storage::has_ended(open_jobs_.back() = job_now(open_jobs_.back().id()))) {
        if (!pause_()) {
          return false;
        }
      }
      if (open_jobs_.back().has_started_at()) {
        devices_.insert(open_jobs_.back().device().id());
      }
    }
    return true;
  }

  // Only where the suite has just run. False if there is nothing to confirm.
  bool confirm(const v1::SubmitJobsRequest& original, std::uint32_t runs) {
    v1::CheckHealthRequest request;
    request.mutable_scope()->set_suite(original.suite().name());
    const v1::CheckHealthResponse verdicts = service_.check_health(request);
    for (const v1::DeviceVerdict& device : verdicts.devices()) {
      for (const v1::SeriesVerdict& series : device.series()) {
        if (series.verdict() == v1::VERDICT_INCONCLUSIVE &&
            devices_.contains(device.device().id())) {
          repeat(series.result_id(), runs, original.spec().start_within_s());
        }
      }
    }
    devices_.clear();
    if (!open_jobs_.empty()) {
      spdlog::info("the schedule runs {} inconclusive series {} more times", open_jobs_.size(),
                   runs);
    }
    return !open_jobs_.empty();
  }

 private:
  [[nodiscard]] v1::Job job_now(const std::string& id) const {
    v1::GetJobRequest request;
    request.set_job_id(id);
    return service_.get_job(request).job();
  }

  void repeat(const std::string& result_id, std::uint32_t runs, double start_within_s) {
    try {
      v1::GetResultRequest wanted;
      wanted.set_result_id(result_id);
      const v1::Result result = service_.get_result(wanted).result();
      if (is_worth_repeating(result)) {
        v1::SubmitJobsRequest request = repetition_of(result, job_now(result.job_id()).spec(), runs,
                                                      service_.get_node({}).node().id());
        request.mutable_spec()->set_start_within_s(start_within_s);
        submit(request);
      }
    } catch (const Error& error) {
      spdlog::warn("the schedule cannot repeat result {:.8}: {}", result_id, error.what());
    }
  }

  Service& service_;
  const std::function<bool()>& pause_;
  std::vector<v1::Job> open_jobs_;
  // On which the last round ran.
  std::set<std::string> devices_;
};

}  // namespace

void run_on_schedule(Service& service, const Schedule& schedule, Duration left,
                     const std::function<bool()>& pause) {
  v1::SubmitJobsRequest request;
  request.set_request_id("schedule-" + storage::random_id());
  *request.mutable_suite() = suite_to_submit(service, schedule.suite);
  request.mutable_nodes()->Add(schedule.nodes.begin(), schedule.nodes.end());
  request.mutable_node_labels()->insert(schedule.labels.begin(), schedule.labels.end());
  v1::JobSpec& spec = *request.mutable_spec();
  spec.mutable_devices()->Add(schedule.devices.begin(), schedule.devices.end());
  spec.set_repeat(schedule.repeat > 1 ? schedule.repeat : 0);
  spec.set_start_within_s(std::chrono::duration<double>(left).count());
  spdlog::info("the schedule submits the suite {:?}", request.suite().name());
  ScheduledRun run(service, pause);
  run.submit(request);
  for (const std::uint32_t runs : confirming_rounds) {
    if (!run.await() || !schedule.confirms || !run.confirm(request, runs)) {
      return;
    }
  }
  run.await();
}

}  // namespace benchd::server
