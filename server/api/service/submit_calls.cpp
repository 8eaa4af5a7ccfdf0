#include "common/doctor/doctor.h"
#include "common/error.h"
#include "server/api/service/engine.h"
#include "server/api/service/rights.h"
#include "server/api/service/service.h"
#include "server/base/clock.h"
#include "server/fleet/fan_out.h"
#include "server/fleet/node_link.h"
#include "server/node/planning/minimums.h"
#include "server/node/planning/suite.h"
#include "server/node/queue/results.h"

namespace benchd::server {
namespace {

constexpr std::size_t max_request_id_bytes = 128;

Plan plan_with_workers(Engine& engine, const Catalog& catalog, const v1::SubmitJobsRequest& request,
                       bool is_alone) {
  const std::uint32_t case_limit = engine.config.limits.cases_per_job;
  PlanningContext context{.catalog = catalog,
                          .cases_per_job = case_limit,
                          .has_input =
                              [&](const std::string& hash) {
                                engine.storage.inputs.renew(hash);
                                return engine.storage.inputs.contains(hash);
                              },
                          .ask =
                              [&](const Worker& worker, v1::WorkerRequest question) {
                                // Enough to say by how much swept defaults overshoot the limit.
                                const std::size_t max_events = 10 * std::size_t{case_limit} + 1000;
                                const auto turn = engine.planners.await_turn(worker.program);
                                return ask_worker(
                                    engine.workers,
                                    {.program = worker.program,
                                     .verb = "plan",
                                     .request = std::move(question),
                                     .silence_limit = engine.config.worker_silence_limit},
                                    max_events, engine.stop_token());
                              },
                          .is_alone = is_alone};
  if (request.has_suite()) {
    context.gpus_on_bus = doctor::gpus_on_bus(doctor::this_host());
  }
  call_on(engine.loop, [&] {
    engine.dispatcher.check_room(1);
    for (const NodeDevice& known : catalog.devices()) {
      const v1::Device device = engine.dispatcher.describe(known);
      if (device.state() == v1::DEVICE_STATE_UNAVAILABLE) {
        context.unavailable_devices[device.id()] = device.unavailable_reason();
      }
    }
  });
  return request.has_suite() ? plan_suite(context, request)
                             : plan_submission(context, request.spec());
}

struct PlannedJobs {
  storage::Submission queued;
  // They stand for absences, and fail without running. Each has its error already.
  storage::Submission foregone;
};

// `shared` holds what the jobs have in common.
PlannedJobs to_jobs(Plan plan, const v1::Job& shared, const std::vector<v1::JobSpec>& specs,
                    const OfficialJobs& official) {
  const auto new_job = [&](std::size_t entry, const auto& device) {
    v1::Job job = shared;
    job.set_id(storage::random_id());
    *job.mutable_spec() = specs.at(entry);
    job.set_workload(job.spec().workload());
    job.mutable_device()->set_id(device.id());
    job.mutable_device()->set_name(device.name());
    job.mutable_device()->set_model(device.model());
    *job.mutable_submitted_at() = timestamp_now();
    job.set_unofficial(!job.spec().suite().empty() && !official.contain(job));
    return job;
  };
  PlannedJobs jobs;
  (plan.jobs.empty() ? jobs.foregone : jobs.queued).notes = std::move(plan.notes);
  for (DevicePlan& planned : plan.jobs) {
    v1::Job job = new_job(planned.entry, planned.device->device);
    job.set_case_count(static_cast<std::uint32_t>(planned.cases.size()) * repetitions(job.spec()));
    jobs.queued.jobs.push_back({std::move(job), std::move(planned.cases)});
  }
  for (const Absence& absence : plan.absences) {
    v1::Job job = new_job(absence.entry, absence.device);
    // If the daemon dies before it has ended, the next one must not take it for queued.
    job.set_state(v1::JOB_STATE_RUNNING);
    *job.mutable_started_at() = job.submitted_at();
    job.set_case_count(1);
    job.set_error(fmt::format("the entry '{}' has a minimum, and {}", job.spec().suite_entry(),
                              absence.reason));
    jobs.foregone.jobs.push_back({std::move(job)});
  }
  return jobs;
}

// On the loop's thread.
void store_jobs(Engine& engine, const PlannedJobs& jobs) {
  if (!jobs.queued.jobs.empty()) {
    engine.dispatcher.submit(jobs.queued);
  }
  if (jobs.foregone.jobs.empty()) {
    return;
  }
  engine.storage.jobs.add(jobs.foregone);
  for (const storage::NewJob& added : jobs.foregone.jobs) {
    v1::Job job = added.job;
    v1::Result result = absence_result(job, job.error());
    *result.mutable_started_at() = job.started_at();
    engine.storage.jobs.record_result(result);
    job.set_result_count(1);
    const v1::Job ended = end_job(job, v1::JOB_STATE_FAILED, job.error()).job;
    engine.feed.publish_stored(job.id(), engine.storage.jobs.record_state(ended));
  }
  engine.feed.publish_queue_moved();
}

// A node takes only the word of its own admins and its own suites, and so does a hub.
void vouch_for_jobs(const OfficialJobs& official, storage::BaselineStore& store,
                    v1::SubmitJobsResponse& reply) {
  std::vector<std::string> ids;
  for (v1::Job& job : *reply.mutable_jobs()) {
    if (job.unofficial() && official.contain(job)) {
      job.clear_unofficial();
      ids.push_back(job.id());
    }
  }
  if (!ids.empty()) {
    store.vouch_for(ids);
  }
}

// Such a node marks no run as unofficial, so all that it ran in a suite would move verdicts.
void keep_unofficial_from_old_node(const OfficialJobs& official,
                                   const v1::SubmitJobsRequest& request, const NodeLink& link) {
  const v1::JobSpec& spec = request.spec();
  const std::string version = link.describe().version();
  if (!version.starts_with("0.1.") || (!request.has_suite() && spec.suite().empty())) {
    return;
  }
  v1::Job job;
  job.set_node_id(link.id());
  job.set_workload(spec.workload());
  job.mutable_device()->set_id(spec.devices().empty() ? "" : spec.devices(0));
  *job.mutable_spec() = spec;
  if (!official.contain(job)) {
    fail(ErrorKind::denied,
         "this suite is unofficial, and benchd {:.20} cannot keep its runs from moving verdicts; "
         "upgrade the node, or have an admin submit the suite",
         version);
  }
}

v1::Job queued_job(const v1::Node& node, const Caller& caller,
                   const v1::SubmitJobsRequest& request) {
  if (request.request_id().size() > max_request_id_bytes) {
    fail(ErrorKind::invalid_input, "a request id is at most {} bytes long", max_request_id_bytes);
  }
  v1::Job job;
  job.set_state(v1::JOB_STATE_QUEUED);
  job.set_node(node.name());
  job.set_node_id(node.id());
  job.set_submitted_by(caller.name);
  job.set_request_id(request.request_id().empty() ? storage::random_id() : request.request_id());
  return job;
}

v1::SubmitJobsResponse submit_to_fleet(Engine& engine, const std::vector<Member>& members,
                                       const Caller& caller, const v1::SubmitJobsRequest& request,
                                       const OfficialJobs& official,
                                       const LocalSubmit& submit_here) {
  // Under a request id of their own, since they are no part of any node's reply.
  const auto store_absences = [&](const v1::SubmitJobsResponse& reply) {
    if (!request.has_suite() || is_forwarded(caller)) {
      return;
    }
    const std::vector<v1::JobSpec> specs = submitted_specs(request);
    Plan plan{.absences = find_absences_in_fleet(specs, request.spec(), reply, engine.node.id())};
    if (!plan.absences.empty()) {
      const PlannedJobs jobs =
          to_jobs(std::move(plan), queued_job(engine.node, caller, {}), specs, official);
      call_on(engine.loop, [&] { store_jobs(engine, jobs); });
    }
  };
  v1::SubmitJobsResponse reply;
  try {
    reply = fan_out(members, caller, request, engine.storage, submit_here, [&](const auto& link) {
      keep_unofficial_from_old_node(official, request, link);
    });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::unsupported) {
      store_absences({});
    }
    throw;
  }
  vouch_for_jobs(official, engine.storage.baselines, reply);
  store_absences(reply);
  return reply;
}

}  // namespace

v1::SubmitJobsResponse Service::submit_jobs(const Caller& caller,
                                            const v1::SubmitJobsRequest& request) {
  const std::vector<Member> members = engine_.fleet.select(request.nodes(), request.node_labels());
  const std::vector<v1::JobSpec> specs = submitted_specs(request);
  // A node may give its hub more rights than this caller has.
  for (const v1::JobSpec& spec : specs) {
    check_within_limits(caller, engine_.config.limits, spec, soak_seconds(spec));
  }
  v1::SubmitJobsResponse reply;
  if (members.size() == 1 && !members.front().link) {
    // A hub, or `benchctl slurm`, may have given it to others as well.
    reply = submit_here(caller, request, !is_forwarded(caller) && !engine_.config.transient);
  } else {
    v1::ListWorkloadsRequest everywhere;
    everywhere.add_nodes("all");
    const v1::ListWorkloadsResponse listed =
        request.has_suite() ? list_workloads(everywhere) : v1::ListWorkloadsResponse{};
    const std::vector workloads(listed.workloads().begin(), listed.workloads().end());
    reply = submit_to_fleet(
        engine_, members, caller, request,
        {engine_.config, engine_.storage, workloads, caller, request},
        [&](const auto& part) { return submit_here(caller, part, /*is_alone=*/false); });
  }
  if (request.has_suite() && !is_forwarded(caller)) {
    tell_unmet_minimums(specs, reply);
  }
  return reply;
}

v1::SubmitJobsResponse Service::submit_here(const Caller& caller,
                                            const v1::SubmitJobsRequest& request, bool is_alone) {
  const v1::Job shared = queued_job(engine_.node, caller, request);
  const std::vector<v1::JobSpec> specs = submitted_specs(request);
  const auto stored = [&] {
    return engine_.storage.jobs.find_submission(caller.name, shared.request_id());
  };
  const auto catalog = engine_.catalog();
  PlannedJobs jobs;
  if (!stored()) {
    jobs = to_jobs(plan_with_workers(engine_, *catalog, request, is_alone), shared, specs,
                   {engine_.config, engine_.storage, catalog->workloads(), caller, request});
  }
  for (const auto& [job, cases] : jobs.queued.jobs) {
    check_within_limits(caller, engine_.config.limits, job.spec(),
                        soak_seconds(cases) * repetitions(job.spec()));
  }
  v1::SubmitJobsResponse response = call_on(engine_.loop, [&] {
    // Checked again here, where no retry of the same request can come in between.
    if (!stored()) {
      store_jobs(engine_, jobs);
    }
    v1::SubmitJobsResponse reply = stored().value_or(v1::SubmitJobsResponse{});
    for (v1::Job& job : *reply.mutable_jobs()) {
      const auto ahead = engine_.dispatcher.jobs_ahead(job.id());
      if (ahead && job.state() == v1::JOB_STATE_QUEUED) {
        job.set_jobs_ahead(*ahead);
      }
    }
    if (const std::string& drained = engine_.dispatcher.drained_by(); !drained.empty()) {
      reply.add_notes(fmt::format("the node is {}, so its jobs wait", drained));
    }
    return reply;
  });
  if (!answers(response, specs)) {
    fail(ErrorKind::invalid_input, "the request id '{}' {}", request.request_id(),
         reused_request_id);
  }
  return response;
}

}  // namespace benchd::server
