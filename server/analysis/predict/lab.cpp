#include "server/analysis/predict/lab.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>

#include "common/text/units.h"
#include "server/analysis/predict/references.h"
#include "server/analysis/roofline/roofline.h"

namespace benchd::server::predict {
namespace {

using storage::History;
using storage::Run;
using storage::Trait;

constexpr std::size_t runs_of_a_series = 5;
// Of each workload on each model, the newest. It bounds the cost of a call.
constexpr std::size_t most_problems = 400;
// Work that takes no longer at the roof is next to nothing.
constexpr double negligible_s = 1e-7;

std::vector<History> read_histories(const storage::Storage& storage, const std::string& suite) {
  storage::HistoryQuery query{.most_runs = runs_of_a_series};
  query.filter.set_suite(suite);
  return storage.series.histories(query);
}

storage::DeviceOnNode device_of(const History& history) {
  return {history.series.node_id, history.series.device_id};
}

std::string value_in(const google::protobuf::Map<std::string, std::string>& map,
                     const std::string& name) {
  const auto found = map.find(name);
  return found == map.end() ? "" : found->second;
}

// How one device did on one problem.
struct Showing {
  double speed = 0;
  const Run* run = nullptr;
  std::optional<double> power_w;
};

Showing middle_of(std::vector<Showing> showings) {
  std::ranges::sort(showings, {}, &Showing::speed);
  Showing middle = showings[showings.size() / 2];
  for (const Showing& one : showings) {
    middle.power_w = middle.power_w ? middle.power_w : one.power_w;
  }
  return middle;
}

// The median of its undisturbed bursts. A soak may give the power.
std::optional<Showing> showing_of(const History& history) {
  std::vector<Showing> sound;
  std::optional<double> power_w;
  for (const Run& run : history.runs) {
    if (run.status != v1::RESULT_STATUS_OK || std::isnan(run.value) || run.value <= 0 ||
        has_trait(run, Trait::contended) || has_trait(run, Trait::throttled)) {
      continue;
    }
    if (run.work_per_j > 0) {
      power_w = run.value / run.work_per_j;
    }
    if (!has_trait(run, Trait::sustained)) {
      const bool is_time = history.series.direction == v1::DIRECTION_LOWER_IS_BETTER;
      sound.push_back({.speed = is_time ? 1 / run.value : run.value, .run = &run});
    }
  }
  if (sound.empty()) {
    return std::nullopt;
  }
  sound.front().power_w = power_w;
  return middle_of(std::move(sound));
}

// Drops the series of code that their device has since run in another revision.
std::vector<const History*> of_newest_code(const std::vector<const History*>& histories) {
  const auto code_of = [](const History* one) {
    const storage::Series& series = one->series;
    return std::tie(series.node_id, series.device_id, series.workload, series.backend,
                    series.variant);
  };
  std::map<decltype(code_of(nullptr)), const History*> newest;
  for (const History* one : histories) {
    const History*& known = newest[code_of(one)];
    known = known == nullptr || one->runs.back().order > known->runs.back().order ? one : known;
  }
  std::vector<const History*> kept;
  std::ranges::copy_if(histories, std::back_inserter(kept), [&](const History* one) {
    return one->series.variant_revision == newest.at(code_of(one))->series.variant_revision;
  });
  return kept;
}

void add_launch_and_power(v1::DeviceReference& model) {
  for (const v1::ReferenceRun& run : model.runs()) {
    const std::optional<Roof> roof = run.operations() > 0 ? roof_of(run, model) : std::nullopt;
    if (!roof) {
      continue;
    }
    const bool is_idle = roof->seconds < negligible_s;
    // A tiny problem that takes a millisecond shows its program's start, and no launch. Nor does a
    // step of nbody, which takes many in one.
    if (is_idle && run.workload() != "nbody" &&
        run.median_s() < (model.has_launch_s() ? model.launch_s() : 1e-4)) {
      model.set_launch_s(run.median_s());
    }
    if (is_idle && run.has_power_w()) {
      model.set_idle_power_w(run.power_w());
    } else if (run.power_w() > model.busy_power_w()) {
      model.set_busy_power_w(run.power_w());
    }
  }
}

double to_five_digits(double value) {
  return parse_number(fmt::format("{:.5g}", value)).value_or(value);
}

}  // namespace

v1::DeviceKind kind_of(const std::string& device_name) {
  return device_name == "cpu" ? v1::DEVICE_KIND_CPU : v1::DEVICE_KIND_GPU;
}

Lab::Lab(const storage::Storage& storage, std::vector<v1::Device> listed,
         std::vector<v1::Workload> workloads)
    : storage_(storage),
      listed_(std::move(listed)),
      workloads_(std::move(workloads)),
      histories_(read_histories(storage, "")) {
  find_members();
}

void Lab::find_members() {
  std::map<storage::DeviceOnNode, std::tuple<bool, std::int64_t, std::int64_t>> probes;
  for (const History& history : histories_) {
    // Only the cpu back end says how many threads the whole device is.
    const bool has_threads = history.series.backend == "cpu";
    for (const Run& run : history.runs) {
      if (has_trait(run, Trait::sets_ceilings) && run.flops_per_s > 0) {
        auto& newest = probes[device_of(history)];
        newest = std::max(newest, std::tuple(has_threads, run.order, run.seq));
      }
    }
  }
  std::map<std::string, std::set<std::string>> threads_by_model;
  for (const auto& [device, newest] : probes) {
    Member member{.probe = storage_.results.at(std::get<2>(newest)),
                  .roofline = measured_ceilings(storage_.rooflines, device)};
    member.model = member.probe.device().model();
    if (!member.roofline.ceilings().empty() && !member.model.empty()) {
      threads_by_model[member.model].insert(value_in(member.probe.params(), "threads"));
      members_[device] = std::move(member);
    }
  }
  for (auto& [device, member] : members_) {
    const std::string threads = value_in(member.probe.params(), "threads");
    if (threads_by_model.at(member.model).size() > 1 && !threads.empty()) {
      member.model += fmt::format(" ({} cores)", threads);
    }
  }
}

// Those of the middle one, by bandwidth, among its most fully measured devices.
v1::DeviceReference Lab::ceilings_of(const std::string& model) const {
  std::map<int, std::vector<const Member*>> by_fullness;
  for (const auto& [device, member] : members_) {
    if (member.model == model) {
      by_fullness[member.roofline.ceilings_size() + member.roofline.bandwidths_size()].push_back(
          &member);
    }
  }
  std::vector<const Member*>& fullest = by_fullness.rbegin()->second;
  std::ranges::sort(fullest, {}, [](const Member* one) { return one->roofline.bytes_per_s(); });
  const Member& middle = *fullest[fullest.size() / 2];

  v1::DeviceReference made;
  made.set_model(model);
  made.set_kind(kind_of(middle.probe.device().name()));
  made.set_origin(v1::REFERENCE_ORIGIN_LAB);
  *made.mutable_ceilings() = middle.roofline.ceilings();
  for (const v1::BandwidthCeiling& level : middle.roofline.bandwidths()) {
    if (level.bytes_per_s() > 0) {
      *made.add_bandwidths() = level;
    }
  }
  const auto listed = std::ranges::find(listed_, middle.probe.device().id(), &v1::Device::id);
  if (listed != listed_.end() && listed->spec().has_compute_units()) {
    made.set_compute_units(listed->spec().compute_units());
  }
  if (listed != listed_.end() && listed->spec().has_memory_bytes()) {
    made.set_memory_bytes(listed->spec().memory_bytes());
  }
  std::string circumstances;
  for (const char* name : {"benchd_version", "driver_version", "runtime_version", "power_limit_w",
                           "clock_limit_mhz", "instruction_set", "threads"}) {
    const std::string value = value_in(middle.probe.environment(), name);
    circumstances += value.empty() ? "" : fmt::format(", {} {}", name, value);
  }
  made.set_method(fmt::format("Measured on {:.10}{}.",
                              google::protobuf::util::TimeUtil::ToString(middle.probe.started_at()),
                              circumstances));
  return made;
}

// Of each problem and variant: each device's best series, and of those the middle one.
void Lab::add_runs(std::span<const History> histories, v1::DeviceReference& model) const {
  std::vector<const History*> own;
  for (const History& history : histories) {
    const auto member = members_.find(device_of(history));
    if (member != members_.end() && member->second.model == model.model()) {
      own.push_back(&history);
    }
  }
  using Problem = std::pair<std::string, std::string>;
  std::map<std::string, std::map<Problem, std::map<storage::DeviceOnNode, Showing>>> by_workload;
  for (const History* history : of_newest_code(own)) {
    if (const std::optional<Showing> showing = showing_of(*history)) {
      const storage::Series& series = history->series;
      Showing& best =
          by_workload[series.workload][{series.problem_key, series.variant}][device_of(*history)];
      best = showing->speed > best.speed ? *showing : best;
    }
  }
  for (const auto& [workload, problems] : by_workload) {
    std::vector<Showing> chosen;
    for (const auto& [problem, by_device] : problems) {
      std::vector<Showing> all;
      std::ranges::copy(by_device | std::views::values, std::back_inserter(all));
      chosen.push_back(middle_of(std::move(all)));
    }
    std::ranges::sort(chosen, {}, [](const Showing& one) { return one.run->order; });
    for (const Showing& one : std::span(chosen).last(std::min(chosen.size(), most_problems))) {
      const v1::Result result = storage_.results.at(one.run->seq);
      const auto& whole =
          members_.at({storage::node_identity(result), result.device().id()}).probe.params();
      const bool is_held_back = std::ranges::any_of(std::array{"threads", "isa"}, [&](auto name) {
        return result.params().contains(name) && value_in(whole, name) != result.params().at(name);
      });
      std::optional<v1::ReferenceRun> run = run_of(result);
      if (run && !is_held_back) {
        if (one.power_w) {
          run->set_power_w(*one.power_w);
        }
        *model.add_runs() = *std::move(run);
      }
    }
  }
}

std::vector<v1::DeviceReference> Lab::models(const std::string& suite) const {
  std::set<std::string> names;
  for (const auto& [device, member] : members_) {
    names.insert(member.model);
  }
  const std::vector<History> of_suite =
      suite.empty() ? std::vector<History>() : read_histories(storage_, suite);
  std::vector<v1::DeviceReference> all;
  for (const std::string& name : names) {
    v1::DeviceReference& model = all.emplace_back(ceilings_of(name));
    add_runs(suite.empty() ? histories_ : of_suite, model);
    add_launch_and_power(model);
  }
  return all;
}

v1::DeviceReference Lab::exported(const std::string& text, const std::string& suite) const {
  const std::vector<v1::DeviceReference> all = models(suite);
  std::vector<std::string> names;
  std::ranges::transform(all, std::back_inserter(names), &v1::DeviceReference::model);
  v1::DeviceReference file =
      *std::ranges::find(all, only_match(text, names), &v1::DeviceReference::model);
  auto& runs = *file.mutable_runs();
  runs.erase(std::ranges::remove(runs, 0.0, &v1::ReferenceRun::operations).begin(), runs.end());
  if (runs.empty() && !suite.empty()) {
    fail(ErrorKind::not_found, "{} has no valid run of a suite named '{:.80}'", file.model(),
         suite);
  }
  for (v1::ReferenceRun& run : runs) {
    run.set_median_s(to_five_digits(run.median_s()));
    run.set_useful_work(to_five_digits(run.useful_work()));
  }
  file.set_origin(v1::REFERENCE_ORIGIN_MEASURED);
  file.set_method(fmt::format(
      "{} The ceilings are those of benchctl roofline. Each run is the median time of a valid, "
      "undisturbed burst{}.",
      file.method(), suite.empty() ? "" : " of the suite " + suite));
  return file;
}

std::string Lab::model_of(const v1::Result& result) const {
  const auto member = members_.find({storage::node_identity(result), result.device().id()});
  return member == members_.end() ? result.device().model() : member->second.model;
}

std::optional<v1::ReferenceRun> Lab::run_of(const v1::Result& result) const {
  if (result.status() != v1::RESULT_STATUS_OK || result.timing().median_s() <= 0) {
    return std::nullopt;
  }
  v1::ReferenceRun run;
  run.set_workload(result.workload());
  run.set_variant(result.variant());
  run.set_backend(result.backend());
  run.set_variant_revision(result.variant_revision());
  run.set_problem_key(result.problem_key());
  run.set_precision(value_in(result.params(), "precision"));
  run.set_median_s(result.timing().median_s());
  auto& params = *run.mutable_params() = result.params();
  for (const char* name : {"precision", "seed", "threads", "isa", "max-time", "target-error",
                           "duration", "energy", "sensors", "save"}) {
    params.erase(name);
  }
  const auto workload = std::ranges::find(workloads_, result.workload(), &v1::Workload::name);
  for (const v1::Parameter& parameter :
       (workload == workloads_.end() ? v1::Workload::default_instance() : *workload).parameters()) {
    if (parameter.role() != v1::PARAMETER_ROLE_PROBLEM) {
      params.erase(parameter.name());
    }
  }
  if (const auto point = storage::roofline_point(result)) {
    const v1::Work& work = result.work();
    run.set_median_s(work.has_seconds() ? work.seconds() : run.median_s());
    run.set_precision(point->precision());
    run.set_unit(work.unit());
    run.set_operations(work.operations());
    run.set_bytes(work.bytes());
    run.set_working_set_bytes(static_cast<double>(point->working_set_bytes()));
  }
  // A rate of launches says nothing of their size.
  const double useful = result.headline().value() * run.median_s();
  if (result.headline().unit().ends_with("/s") &&
      (run.operations() == 0 || std::abs(useful - 1) > 1e-6)) {
    run.set_useful_work(useful);
  }
  return run;
}

}  // namespace benchd::server::predict
