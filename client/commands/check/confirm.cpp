#include "client/commands/check/confirm.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "client/output/labels.h"
#include "client/output/progress.h"
#include "client/session/interrupt.h"
#include "common/error.h"
#include "common/text/units.h"

namespace benchd::client {
namespace {

// Ten runs in all, after which no change is left a suspect.
constexpr std::array confirming_rounds{3U, 3U, 4U};

// The most that a daemon accepts.
constexpr double longest_timeout_s = 365.0 * 24 * 3600;

// Empty where the job is not known, as for an imported result.
v1::JobSpec spec_behind(const v1::Result& result, Client& client) {
  try {
    return result.job_id().empty() ? v1::JobSpec{} : client.get_job(result.job_id()).spec();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found) {
      throw;
    }
    return {};
  }
}

double soak_seconds_of(const v1::Job& job) {
  const auto duration = job.spec().params().find("duration");
  if (duration == job.spec().params().end() || duration->second.values().empty()) {
    return 0;
  }
  return job.spec().repeat() * parse_seconds(duration->second.values(0)).value_or(0);
}

// What gives further runs of this result's series, under the conditions of its `original` job.
v1::SubmitJobsRequest repetition_of(const v1::Result& result, const v1::JobSpec& original,
                                    std::uint32_t runs, const std::string& local_node_id) {
  v1::SubmitJobsRequest request;
  std::random_device random;
  request.set_request_id(fmt::format("confirm-{:08x}{:08x}{:08x}", random(), random(), random()));
  if (result.node_id() != local_node_id) {
    request.add_nodes(result.node_id());
  }
  v1::JobSpec& spec = *request.mutable_spec();
  spec.set_workload(result.workload());
  for (const auto& [name, value] : result.params()) {
    (*spec.mutable_params())[name].add_values(value);
  }
  spec.add_devices(result.device().id());
  spec.add_backends(result.backend());
  spec.add_variants(result.variant());
  if (!result.platform().empty()) {
    spec.add_platforms(result.platform());
  }
  spec.set_repeat(runs);
  spec.set_exclusive(original.exclusive());
  spec.set_wait_idle(original.wait_idle() || std::ranges::count(result.flags(), "contended") > 0);
  if (original.has_timeout_s()) {
    const double growth =
        std::max(1.0, static_cast<double>(runs) / std::max(original.repeat(), 1U));
    spec.set_timeout_s(std::min(growth * original.timeout_s(), longest_timeout_s));
  }
  *spec.mutable_tags() = result.tags();
  spec.set_suite(result.suite());
  spec.set_suite_entry(result.suite_entry());
  if (result.has_minimum()) {
    (*spec.mutable_minimums())[result.device().model()] = result.minimum();
  }
  return request;
}

class Confirmation {
 public:
  explicit Confirmation(Context& context) : context_(context) {}

  // False if there was nothing to run.
  bool run_round(const v1::CheckHealthResponse& verdicts, std::uint32_t runs) {
    const ExitOnInterrupt leave("Interrupted; the confirming jobs go on. See: " +
                                context_.command_line("jobs", {}));
    std::vector<v1::Job> jobs;
    for (const v1::DeviceVerdict& device : verdicts.devices()) {
      for (const v1::SeriesVerdict& series : device.series()) {
        if (series.verdict() == v1::VERDICT_INCONCLUSIVE &&
            device.verdict() != v1::VERDICT_MISSING && !refused_.contains(series.series_key())) {
          submit(device, series, runs, jobs);
        }
      }
    }
    if (!jobs.empty()) {
      announce(jobs, runs);
      await(jobs);
    }
    return !jobs.empty();
  }

 private:
  // A series that cannot be run again stays inconclusive, and does not hold up the others.
  void submit(const v1::DeviceVerdict& device, const v1::SeriesVerdict& series, std::uint32_t runs,
              std::vector<v1::Job>& jobs) {
    Client& client = context_.client();
    std::string refusal;
    try {
      const v1::Result result = client.get_result(series.result_id());
      const v1::SubmitJobsResponse reply = client.submit_jobs(
          repetition_of(result, spec_behind(result, client), runs, local_node_id_));
      jobs.insert(jobs.end(), reply.jobs().begin(), reply.jobs().end());
      if (reply.failures().empty()) {
        return;
      }
      refusal = reply.failures(0).error();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::denied) {
        throw;
      }
      refusal = error.what();
    }
    refused_.insert(series.series_key());
    context_.note(fmt::format("Cannot run {} again on {} {}: {}", series.problem().workload(),
                              device.node(), device.device().name(), refusal),
                  Style::caution);
  }

  void announce(const std::vector<v1::Job>& jobs, std::uint32_t runs) {
    double soak_s = 0;
    for (const v1::Job& job : jobs) {
      soak_s += soak_seconds_of(job);
    }
    context_.note(fmt::format(
        "Running {} series {} more times{}", jobs.size(), runs,
        soak_s > 0 ? fmt::format(", with {} of soaks in all", format_seconds(soak_s)) : ""));
  }

  void await(const std::vector<v1::Job>& jobs) {
    std::vector<std::string> ids;
    ids.reserve(jobs.size());
    for (const v1::Job& job : jobs) {
      ids.push_back(job.id());
    }
    ProgressDisplay display(context_.err(), jobs);
    context_.client().watch_jobs(ids, [&](const v1::JobEvent& event) { display.update(event); });
  }

  Context& context_;
  std::string local_node_id_ = context_.client().node().id();
  std::set<std::string> refused_;
};

}  // namespace

v1::CheckHealthResponse confirm_suspects(Context& context, const v1::CheckHealthRequest& request,
                                         v1::CheckHealthResponse verdicts) {
  Confirmation confirmation(context);
  for (const std::uint32_t runs : confirming_rounds) {
    if (!confirmation.run_round(verdicts, runs)) {
      break;
    }
    verdicts = context.client().call<v1::CheckHealthResponse>(request);
  }
  return verdicts;
}

}  // namespace benchd::client
