#include "server/api/service/rights.h"

#include <google/protobuf/util/message_differencer.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>
#include <ranges>

#include "common/error.h"
#include "common/suites/suite_file.h"
#include "common/text/units.h"
#include "server/analysis/health/evidence.h"
#include "server/node/planning/minimums.h"
#include "storage/files/digest.h"

namespace benchd::server {
namespace {

std::string hash_of_file(const std::string& path) {
  storage::Sha256 hash;
  std::ifstream file(path, std::ios::binary);
  std::string chunk(std::size_t{1} << 20, '\0');
  do {
    file.read(chunk.data(), std::ssize(chunk));
    hash.update(std::string_view(chunk).substr(0, static_cast<std::size_t>(file.gcount())));
  } while (file);
  return hash.finish();
}

bool is_same_entry(v1::JobSpec given, v1::JobSpec known, std::span<const v1::Workload> workloads) {
  const auto workload = std::ranges::find(workloads, known.workload(), &v1::Workload::name);
  if (workload == workloads.end()) {
    return given.workload() == known.workload();  // it cannot run here
  }
  for (auto& [name, swept] : *known.mutable_params()) {
    if (find_parameter(*workload, name)->type() == v1::PARAMETER_TYPE_FILE) {
      std::ranges::transform(swept.values(), swept.mutable_values()->begin(), hash_of_file);
    }
  }
  given.clear_input_names();
  return google::protobuf::util::MessageDifferencer::Equals(given, known);
}

// Built-in names and paths.
std::vector<std::string> installed_suites(const Config& config, const std::string& name) {
  std::vector<std::string> sources;
  if (is_built_in_suite(name)) {
    sources.push_back(name);
  }
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(config.suite_dir, absent)) {
    if (file.path().extension() == ".toml") {
      sources.push_back(file.path());
    }
  }
  return sources;
}

bool is_installed(const v1::Suite& suite, const Config& config,
                  std::span<const v1::Workload> workloads) {
  return std::ranges::any_of(
      installed_suites(config, suite.name()), [&](const std::string& source) {
        try {
          const v1::Suite known = read_suite_leniently(source, workloads);
          return known.name() == suite.name() &&
                 std::ranges::equal(suite.entries(), known.entries(),
                                    [&](const v1::JobSpec& given, const v1::JobSpec& entry) {
                                      return is_same_entry(given, entry, workloads);
                                    });
        } catch (const Error& error) {
          spdlog::warn("an installed suite is passed over: {}", error.what());
          return false;
        }
      });
}

// The other flags choose only where, when and how often it runs.
bool alters_suite(const v1::JobSpec& flags) {
  return !flags.params().empty() || !flags.backends().empty() || !flags.platforms().empty() ||
         !flags.variants().empty() || !flags.minimums().empty();
}

bool is_just(const google::protobuf::RepeatedPtrField<std::string>& given, const std::string& one) {
  return given.empty() ? one.empty() : given.size() == 1 && given[0] == one;
}

bool repeats(const v1::JobSpec& spec, const v1::Result& result) {
  const auto is_same_value = [&](const auto& parameter) {
    const auto given = spec.params().find(parameter.first);
    return given != spec.params().end() && is_just(given->second.values(), parameter.second);
  };
  return spec.suite_entry() == result.suite_entry() && is_just(spec.backends(), result.backend()) &&
         is_just(spec.platforms(), result.platform()) &&
         is_just(spec.variants(), result.variant()) && spec.params_size() == result.params_size() &&
         std::ranges::all_of(result.params(), is_same_value) &&
         minimum_for(spec, result.device().model()).value_or(0) == result.minimum();
}

// Whether it asks for the same cases as the job that gave the result, as "Run it again" does.
bool repeats_job_of(const v1::JobSpec& spec, const v1::Result& result,
                    const storage::JobStore& jobs) {
  const auto cases_of = [](const v1::JobSpec& whole) {
    v1::JobSpec cases;
    cases.set_suite_entry(whole.suite_entry());
    *cases.mutable_params() = whole.params();
    *cases.mutable_backends() = whole.backends();
    *cases.mutable_platforms() = whole.platforms();
    *cases.mutable_variants() = whole.variants();
    *cases.mutable_minimums() = whole.minimums();
    return cases;
  };
  return jobs.contains(result.job_id()) &&
         google::protobuf::util::MessageDifferencer::Equals(
             cases_of(spec), cases_of(jobs.get(result.job_id()).job.spec()));
}

// Whether the run that the job repeats was official. Nothing if it repeats none.
std::optional<bool> repeats_official_run(const v1::Job& job, const storage::Storage& storage) {
  storage::HistoryQuery query{.suite_runs_only = true,
                              .most_runs = storage::HistoryQuery::all_runs};
  query.filter.set_node(job.node_id());
  query.filter.set_device(job.device().id());
  query.filter.set_workload(job.workload());
  query.filter.set_suite(job.spec().suite());
  for (const auto& [name, swept] : job.spec().params()) {
    if (swept.values_size() == 1) {
      (*query.filter.mutable_params())[name] = swept.values(0);
    }
  }
  const v1::JobSpec& spec = job.spec();
  OfficialRuns official(storage.baselines);
  std::optional<bool> found;
  bool repeats_job = false;
  // When its entry last ran officially, and with what minimum.
  std::pair<std::int64_t, double> latest;
  for (const storage::History& history : storage.series.histories(query)) {
    // Only the newest, so that a minimum which has since been raised cannot be brought back.
    const auto newest_first = std::views::reverse(history.runs);
    const auto run = std::ranges::find_if(
        newest_first, [&](const storage::Run& one) { return official.contain(one); });
    if (run != newest_first.end()) {
      const v1::Result result = storage.results.at(run->seq);
      if (repeats(spec, result)) {
        return true;
      }
      repeats_job = repeats_job || repeats_job_of(spec, result, storage.jobs);
      if (result.suite_entry() == spec.suite_entry()) {
        latest = std::max(latest, {run->started_at_us, result.minimum()});
      }
    }
    if (const v1::Result last = storage.results.at(history.runs.back().seq);
        repeats(spec, last) || repeats_job_of(spec, last, storage.jobs)) {
      found = false;
    }
  }
  if (repeats_job && latest.second == minimum_for(spec, job.device().model()).value_or(0)) {
    return true;
  }
  return found;
}

}  // namespace

void check_within_limits(const Caller& caller, const Limits& limits, const v1::JobSpec& spec,
                         double soak_s) {
  if (caller.is_admin()) {
    return;
  }
  if (spec.priority() > limits.priority) {
    fail(ErrorKind::over_limit, "a priority above {} needs an admin, or a higher limits.priority",
         limits.priority);
  }
  const double longest_s = std::chrono::duration<double>(limits.job_duration).count();
  if (soak_s > longest_s || spec.timeout_s() > longest_s) {
    fail(ErrorKind::over_limit,
         "a job that {} more than {} needs an admin, or a higher limits.job_duration",
         soak_s > longest_s ? "soaks for" : "has a time-out of",
         format_duration(limits.job_duration));
  }
}

double soak_seconds(const v1::JobSpec& spec) {
  double seconds = 0;
  double others = repetitions(spec);
  for (const auto& [name, swept] : spec.params()) {
    if (name != "duration") {
      others *= swept.values_size();
      continue;
    }
    for (const std::string& value : swept.values()) {
      seconds += parse_seconds(value).value_or(0);
    }
  }
  return seconds * others;
}

double soak_seconds(const std::vector<storage::JobCase>& cases) {
  double seconds = 0;
  for (const storage::JobCase& one : cases) {
    if (const auto& params = one.resolved.params(); params.contains("duration")) {
      seconds += parse_number(params.at("duration")).value_or(0);
    }
  }
  return seconds;
}

bool is_forwarded(const Caller& caller) {
  return !caller.token_id.empty() && caller.name.find('@') != std::string::npos;
}

// A hub's token may have the admin role whoever its user is, and anybody is the admin of the daemon
// that `benchctl run` starts for them. Nor does a suite mean anything with workers of their choice.
OfficialJobs::OfficialJobs(const Config& config, const storage::Storage& storage,
                           std::span<const v1::Workload> workloads, const Caller& caller,
                           const v1::SubmitJobsRequest& request)
    : storage_(storage),
      is_by_admin_(caller.is_admin() && !is_forwarded(caller) && !config.transient) {
  if (request.has_suite()) {
    const bool has_own_workers =
        config.transient && config.worker_dirs != std::vector{libexec_directory()};
    is_official_suite_ = is_by_admin_ || (!has_own_workers && !alters_suite(request.spec()) &&
                                          is_installed(request.suite(), config, workloads));
  }
}

bool OfficialJobs::contain(const v1::Job& job) const {
  return is_official_suite_ ? *is_official_suite_
                            : repeats_official_run(job, storage_).value_or(is_by_admin_);
}

}  // namespace benchd::server
