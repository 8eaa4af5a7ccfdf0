#include "common/error.h"
#include "server/clock.h"
#include "server/engine.h"
#include "server/fleet/fan_out.h"
#include "server/planning/suite.h"
#include "server/service/service.h"

namespace benchd::server {
namespace {

constexpr std::size_t max_request_id_bytes = 128;

Plan plan_with_workers(Engine& engine, const Catalog& catalog,
                       const v1::SubmitJobsRequest& request) {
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
                                return ask_worker(
                                    engine.workers,
                                    {.program = worker.program,
                                     .verb = "plan",
                                     .request = std::move(question),
                                     .silence_limit = engine.config.worker_silence_limit},
                                    max_events, engine.stop_token());
                              }};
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

// `shared` holds what the jobs have in common.
storage::Submission to_submission(Plan plan, const v1::Job& shared,
                                  const std::vector<v1::JobSpec>& specs) {
  storage::Submission submission{.notes = std::move(plan.notes)};
  for (DevicePlan& planned : plan.jobs) {
    v1::Job job = shared;
    job.set_id(storage::random_id());
    *job.mutable_spec() = specs.at(planned.entry);
    job.set_workload(job.spec().workload());
    job.mutable_device()->set_id(planned.device->device.id());
    job.mutable_device()->set_name(planned.device->device.name());
    job.mutable_device()->set_model(planned.device->device.model());
    job.set_case_count(static_cast<std::uint32_t>(planned.cases.size()) * repetitions(job.spec()));
    *job.mutable_submitted_at() = timestamp_now();
    submission.jobs.push_back({std::move(job), std::move(planned.cases)});
  }
  return submission;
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

}  // namespace

v1::SubmitJobsResponse Service::submit_here(const Caller& caller,
                                            const v1::SubmitJobsRequest& request) {
  const v1::Job shared = queued_job(engine_.node, caller, request);
  const std::vector<v1::JobSpec> specs = submitted_specs(request);
  const auto stored = [&] {
    return engine_.storage.jobs.find_submission(caller.name, shared.request_id());
  };
  const auto catalog = engine_.catalog();
  storage::Submission submission;
  if (!stored()) {
    submission = to_submission(plan_with_workers(engine_, *catalog, request), shared, specs);
  }
  v1::SubmitJobsResponse response = call_on(engine_.loop, [&] {
    // Checked again here, where no retry of the same request can come in between.
    if (!stored()) {
      engine_.dispatcher.submit(submission);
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
