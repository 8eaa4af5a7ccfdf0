#include "server/node/planning/suite.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <set>

#include "common/error.h"
#include "common/text/units.h"
#include "server/node/planning/minimums.h"
#include "server/node/planning/selection.h"
#include "server/node/planning/sweep.h"

namespace benchd::server {
namespace {

using ChosenNames = google::protobuf::RepeatedPtrField<std::string>;

constexpr int max_suite_entries = 256;
// Every job carries its spec, and the reply must fit in one message.
constexpr std::size_t max_suite_reply_bytes = std::size_t{3} << 20;
constexpr std::size_t job_bytes_beside_spec = 400;

void check_suite_size(std::size_t bytes) {
  if (bytes > max_suite_reply_bytes) {
    fail(ErrorKind::over_limit, "the jobs of this suite would take {}; the limit is {}",
         format_bytes(static_cast<double>(bytes)), format_bytes(max_suite_reply_bytes));
  }
}

void check_suite(const v1::SubmitJobsRequest& request) {
  const v1::Suite& suite = request.suite();
  if (!request.spec().workload().empty()) {
    fail(ErrorKind::invalid_input, "a submission has a workload or a suite, not both");
  }
  if (suite.name().empty() || suite.entries().empty()) {
    fail(ErrorKind::invalid_input, "a suite needs a name and at least one entry");
  }
  if (suite.entries_size() > max_suite_entries) {
    fail(ErrorKind::over_limit, "the suite has {} entries; the limit is {}", suite.entries_size(),
         max_suite_entries);
  }
  check_suite_size(suite.ByteSizeLong() + suite.entries_size() * request.spec().ByteSizeLong());
}

bool means_any(const ChosenNames& names) {
  return names.empty() || std::ranges::count(names, "all") != 0;
}

// What both choices allow. If that is nothing, the entry is left out.
ChosenNames common_choice(const ChosenNames& own, const ChosenNames& shared) {
  if (shared.empty() || own.empty() || means_any(own)) {
    return shared.empty() ? own : shared;
  }
  ChosenNames both;
  for (const std::string& name : own) {
    if (means_any(shared) || std::ranges::count(shared, name) != 0) {
      *both.Add() = name;
    }
  }
  return both;
}

v1::JobSpec entry_spec(const v1::JobSpec& entry, const v1::SubmitJobsRequest& request) {
  const v1::JobSpec& shared = request.spec();
  v1::JobSpec spec = entry;
  spec.clear_params();
  for (const auto& [name, values] : entry.params()) {
    (*spec.mutable_params())[parameter_name(name)] = values;
  }
  if (spec.params_size() != entry.params_size()) {
    fail(ErrorKind::invalid_input, "an entry gives a parameter twice, with '_' and with '-'");
  }
  spec.MergeFrom(shared);
  for (const auto& [name, values] : shared.params()) {
    spec.mutable_params()->erase(name);
    (*spec.mutable_params())[parameter_name(name)] = values;
  }
  *spec.mutable_devices() = shared.devices().empty() ? entry.devices() : shared.devices();
  *spec.mutable_platforms() = shared.platforms().empty() ? entry.platforms() : shared.platforms();
  *spec.mutable_backends() = common_choice(entry.backends(), shared.backends());
  *spec.mutable_variants() = common_choice(entry.variants(), shared.variants());
  spec.set_suite(request.suite().name());
  spec.set_suite_entry(entry.suite_entry().empty() ? entry.workload() : entry.suite_entry());
  return spec;
}

std::string note_prefix(const v1::JobSpec& spec) { return spec.suite_entry() + ": "; }

std::vector<const NodeDevice*> chosen_devices(const Catalog& catalog, const ChosenNames& names) {
  if (names.empty()) {
    return matching_devices(catalog, "all");
  }
  std::set<const NodeDevice*> chosen;
  for (const std::string& name : names) {
    const auto found = matching_devices(catalog, name);
    if (found.size() > 1 && name != "all" && name != "gpu") {
      fail(ErrorKind::invalid_input, "'{}' begins the ids of several devices; give more digits",
           name);
    }
    chosen.insert(found.begin(), found.end());
  }
  return {chosen.begin(), chosen.end()};
}

// An entry may be meant for devices that this node does not have.
std::vector<const NodeDevice*> devices_for(const v1::JobSpec& entry,
                                           std::vector<const NodeDevice*> chosen) {
  std::erase_if(chosen, [&](const NodeDevice* one) {
    return !entry.devices().empty() &&
           std::ranges::none_of(entry.devices(), [&](const std::string& name) {
             return device_matches(one->device, name);
           });
  });
  return chosen;
}

bool offers_parameter(const Catalog& catalog, const v1::JobSpec& entry, const std::string& name) {
  const auto workload =
      std::ranges::find(catalog.workloads(), entry.workload(), &v1::Workload::name);
  return workload != catalog.workloads().end() && find_parameter(*workload, name) != nullptr;
}

// A parameter for the whole suite goes to the entries whose workloads have it.
v1::JobSpec without_alien_parameters(const Catalog& catalog, const v1::JobSpec& shared,
                                     v1::JobSpec spec) {
  for (const auto& [given, values] : shared.params()) {
    if (const std::string name = parameter_name(given); !offers_parameter(catalog, spec, name)) {
      spec.mutable_params()->erase(name);
    }
  }
  return spec;
}

void check_shared_parameters(const Catalog& catalog, const v1::SubmitJobsRequest& request) {
  for (const auto& parameter : request.spec().params()) {
    const std::string name = parameter_name(parameter.first);
    if (std::ranges::none_of(request.suite().entries(), [&](const v1::JobSpec& entry) {
          return offers_parameter(catalog, entry, name);
        })) {
      fail(ErrorKind::invalid_input, "no workload of the suite has the parameter '{:.80}'", name);
    }
  }
}

Plan plan_or_leave_out(const PlanningContext& context, const v1::JobSpec& entry,
                       const v1::JobSpec& spec, const std::vector<const NodeDevice*>& chosen) {
  const auto only_for = [](const ChosenNames& names) {
    return Plan{.notes = {fmt::format("left out: it is only for {}", fmt::join(names, ", "))}};
  };
  const std::vector<const NodeDevice*> devices = devices_for(entry, chosen);
  if (devices.empty()) {
    return only_for(entry.devices());
  }
  if (spec.backends().empty() && !entry.backends().empty()) {
    return only_for(entry.backends());
  }
  if (spec.variants().empty() && !entry.variants().empty()) {
    return only_for(entry.variants());
  }
  try {
    return plan_entry(context, spec, devices);
  } catch (const Error& error) {
    fail(error.kind(), "entry '{:.128}': {}", spec.suite_entry(), error.what());
  }
}

}  // namespace

std::vector<v1::JobSpec> submitted_specs(const v1::SubmitJobsRequest& request) {
  if (!request.has_suite()) {
    return {request.spec()};
  }
  check_suite(request);
  std::vector<v1::JobSpec> specs;
  std::set<std::string> names;
  for (const v1::JobSpec& entry : request.suite().entries()) {
    const std::string& name = specs.emplace_back(entry_spec(entry, request)).suite_entry();
    if (!names.insert(name).second) {
      fail(ErrorKind::invalid_input, "two entries of the suite are named '{:.128}'", name);
    }
  }
  return specs;
}

Plan plan_suite(const PlanningContext& context, const v1::SubmitJobsRequest& request) {
  if (context.catalog.devices().empty()) {
    fail(ErrorKind::unsupported, "this node has no usable device; 'benchctl devices' says why");
  }
  const std::vector<v1::JobSpec> specs = submitted_specs(request);
  const auto chosen = chosen_devices(context.catalog, request.spec().devices());
  check_shared_parameters(context.catalog, request);

  Plan whole;
  std::size_t reply_bytes = 0;
  for (std::size_t entry = 0; entry < specs.size(); ++entry) {
    const v1::JobSpec& spec = specs[entry];
    const v1::JobSpec& given = request.suite().entries(static_cast<int>(entry));
    Plan part = plan_or_leave_out(
        context, given, without_alien_parameters(context.catalog, request.spec(), spec), chosen);
    for (Absence& absence : find_absences(context, given, request.spec(), chosen, part)) {
      reply_bytes += spec.ByteSizeLong() + job_bytes_beside_spec + absence.reason.size();
      whole.absences.emplace_back(std::move(absence)).entry = entry;
    }
    for (DevicePlan& job : part.jobs) {
      whole.jobs.emplace_back(std::move(job)).entry = entry;
      reply_bytes += spec.ByteSizeLong() + job_bytes_beside_spec;
    }
    for (const std::string& note : part.notes) {
      reply_bytes += whole.notes.emplace_back(note_prefix(spec) + note).size();
    }
    check_suite_size(reply_bytes);
  }
  if (whole.jobs.empty() && whole.absences.empty()) {
    whole.notes.resize(std::min<std::size_t>(whole.notes.size(), 3));
    fail(ErrorKind::unsupported, "nothing of the suite can run here; {}",
         fmt::join(whole.notes, "; "));
  }
  // A job on the CPU has the node to itself, so between the GPUs' jobs it would hold them all up.
  // So would an exclusive one.
  std::ranges::stable_sort(whole.jobs, std::less(), [&](const DevicePlan& job) {
    return std::pair(specs[job.entry].exclusive(), job.device);
  });
  return whole;
}

bool answers(const v1::SubmitJobsResponse& reply, const std::vector<v1::JobSpec>& specs) {
  std::size_t jobs_matched = 0;
  for (const v1::JobSpec& spec : specs) {
    const auto jobs = std::ranges::count_if(reply.jobs(), [&](const v1::Job& job) {
      return job.spec().suite_entry() == spec.suite_entry() &&
             google::protobuf::util::MessageDifferencer::Equals(job.spec(), spec);
    });
    const auto is_about_it = [&](const std::string& note) {
      return note.starts_with(note_prefix(spec));
    };
    if (jobs == 0 && std::ranges::none_of(reply.notes(), is_about_it)) {
      return false;
    }
    jobs_matched += static_cast<std::size_t>(jobs);
  }
  return std::cmp_equal(jobs_matched, reply.jobs_size());
}

void place_in_suite(const v1::Job& job, v1::Result& result) {
  result.set_suite(job.spec().suite());
  result.set_suite_entry(job.spec().suite_entry());
  if (const auto minimum = minimum_for(job.spec(), job.device().model())) {
    result.set_minimum(*minimum);
  }
}

}  // namespace benchd::server
