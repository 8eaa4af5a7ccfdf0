#include "client/commands/check/confirm.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "client/output/labels.h"
#include "client/output/progress.h"
#include "client/session/interrupt.h"
#include "common/error.h"
#include "common/text/units.h"
#include "common/verdicts/repetition.h"

namespace benchd::client {
namespace {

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
      if (!is_worth_repeating(result)) {
        return;
      }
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
