#include "server/analysis/compare/reply.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <compare>
#include <functional>
#include <optional>

#include "common/text/units.h"
#include "server/node/devices/catalog.h"

namespace benchd::server {
namespace {

template <typename Message>
void name_device(const storage::Series& series, Message& message) {
  message.set_node(series.node);
  message.set_node_id(series.node_id);
  *message.mutable_device() = device_of(series);
}

void add_interval(const RunSample& sample, v1::Contender& contender) {
  const storage::Run& run = *sample.newest;
  if (sample.count > 1) {
    const double factor = interval_factor(sample);
    contender.set_ci95_low(sample.median / factor);
    contender.set_ci95_high(sample.median * factor);
    contender.set_spread(sample.deviation);
  } else if (run.time_ci95_low > 0 && run.time_ci95_high > 0) {
    const bool is_time = sample.series->direction == v1::DIRECTION_LOWER_IS_BETTER;
    contender.set_ci95_low(sample.median * (is_time ? run.time_ci95_low : 1 / run.time_ci95_high));
    contender.set_ci95_high(sample.median * (is_time ? run.time_ci95_high : 1 / run.time_ci95_low));
  }
}

// The index knows the usual case, which spares reading a record for each contender.
void identify_newest(const RunSample& sample, const storage::ResultStore& results,
                     v1::Contender& contender) {
  using storage::Trait;
  const storage::Run& run = *sample.newest;
  if (run.seq != sample.series->newest_seq || has_trait(run, Trait::other_flag)) {
    const v1::Result result = results.at(run.seq);
    contender.set_result_id(result.id());
    *contender.mutable_flags() = result.flags();
    return;
  }
  contender.set_result_id(sample.series->newest_result_id);
  for (const auto& [trait, flag] :
       {std::pair(Trait::noisy, "noisy"), std::pair(Trait::few_samples, "few_samples"),
        std::pair(Trait::throttled, "throttled"), std::pair(Trait::contended, "contended"),
        std::pair(Trait::imported, "imported")}) {
    if (has_trait(run, trait)) {
      contender.add_flags(flag);
    }
  }
}

auto sortable_params(const v1::Problem& problem) {
  std::map<std::string, std::pair<std::optional<double>, std::string>> params;
  for (const auto& [name, value] : problem.params()) {
    params[name] = {parse_number(value), value};
  }
  return params;
}

std::map<std::string, std::string> facts_of(const v1::Result& result) {
  std::map<std::string, std::string> facts{
      {"node", result.node()},
      {"device", result.device().name()},
      {"device_model", result.device().model()},
      {"backend", result.backend()},
      {"platform", result.platform()},
      {"variant", result.variant()},
      {"variant_revision", std::to_string(result.variant_revision())},
      {"harness_revision", std::to_string(result.harness_revision())}};
  facts.insert(result.environment().begin(), result.environment().end());
  facts.erase("load");  // it always differs; a busy machine is flagged instead
  for (const auto& [name, value] : result.params()) {
    facts.insert({name, value});
  }
  return facts;
}

// A hub has not seen the definition of a workload whose results were only pushed to it.
v1::ParameterRole role_of(const v1::Workload& workload, const std::string& name) {
  if (const v1::Parameter* parameter = find_parameter(workload, name)) {
    return parameter->role();
  }
  const bool is_of_harness =
      name == "max-time" || name == "target-error" || name == "duration" || name == "energy";
  return is_of_harness ? v1::PARAMETER_ROLE_MEASUREMENT : v1::PARAMETER_ROLE_UNSPECIFIED;
}

}  // namespace

v1::DeviceRef device_of(const storage::Series& series) {
  v1::DeviceRef device;
  device.set_id(series.device_id);
  device.set_name(series.device_name);
  device.set_model(series.device_model);
  return device;
}

void list_changes(const v1::Result& before, const v1::Result& after,
                  google::protobuf::RepeatedPtrField<v1::EnvironmentChange>& changes) {
  const auto add = [&](const std::string& name, const std::string& was, const std::string& is) {
    v1::EnvironmentChange& change = *changes.Add();
    change.set_name(name);
    change.set_before(was);
    change.set_after(is);
  };
  std::map<std::string, std::pair<std::string, std::string>> facts;
  for (auto& [name, value] : facts_of(before)) {
    facts[name].first = std::move(value);
  }
  for (auto& [name, value] : facts_of(after)) {
    facts[name].second = std::move(value);
  }
  for (const auto& [name, values] : facts) {
    if (values.first != values.second) {
      add(name, values.first, values.second);
    }
  }
  const auto add_reading = [&](const char* name, double was, double is, std::string_view unit) {
    constexpr double wander = 0.03;
    if (was > 0 && is > 0 && std::abs(is - was) > wander * was) {
      add(name, format_rate(was, unit), format_rate(is, unit));
    }
  };
  const v1::Telemetry& was = before.telemetry();
  const v1::Telemetry& is = after.telemetry();
  add_reading("clock", was.clock_hz(), is.clock_hz(), "Hz");
  add_reading("memory_clock", was.memory_clock_hz(), is.memory_clock_hz(), "Hz");
}

std::map<std::pair<std::string_view, v1::Regime>, std::vector<const RunSample*>> by_problem(
    const std::vector<RunSample>& samples) {
  std::map<std::pair<std::string_view, v1::Regime>, std::vector<const RunSample*>> groups;
  for (const RunSample& sample : samples) {
    if (!sample.series->problem_key.empty()) {
      groups[{sample.series->problem_key, regime_of(*sample.newest)}].push_back(&sample);
    }
  }
  return groups;
}

std::vector<const RunSample*> best_of_each_device(std::vector<const RunSample*> samples) {
  std::ranges::sort(samples, [&](const RunSample* a, const RunSample* b) {
    const auto order = a->device <=> b->device;
    return std::is_neq(order) ? std::is_lt(order) : is_better_sample(*a, *b);
  });
  samples.erase(std::ranges::unique(samples, {}, &RunSample::device).begin(), samples.end());
  std::ranges::stable_sort(samples, std::greater(), &RunSample::log_speed);
  return samples;
}

bool comes_before(const v1::Problem& a, const v1::Problem& b) {
  if (a.workload() != b.workload() || a.problem_key() == b.problem_key()) {
    return a.workload() == b.workload() ? a.regime() < b.regime() : a.workload() < b.workload();
  }
  return std::pair(sortable_params(a), a.problem_key()) <
         std::pair(sortable_params(b), b.problem_key());
}

const v1::Problem& CompareReply::problem_of(const storage::Series& series,
                                            const storage::Run& run) {
  const auto [known, is_new] = problems_.try_emplace({series.problem_key, regime_of(run)});
  v1::Problem& problem = known->second;
  if (!is_new) {
    return problem;
  }
  problem.set_problem_key(series.problem_key);
  problem.set_workload(series.workload);
  problem.set_regime(known->first.second);
  problem.set_metric(series.metric);
  problem.set_unit(series.unit);
  problem.set_direction(series.direction);
  const v1::Workload& workload = sources_.workload(series.workload);
  const v1::Result result = sources_.results.at(run.seq);
  for (const auto& [name, value] : result.params()) {
    const v1::ParameterRole role = role_of(workload, name);
    if (role == v1::PARAMETER_ROLE_PROBLEM || role == v1::PARAMETER_ROLE_UNSPECIFIED) {
      (*problem.mutable_params())[name] = value;
    }
  }
  *problem.mutable_input_names() = result.input_names();
  return problem;
}

const CompareReply::Parameters& CompareReply::execution_params(const storage::Series& series,
                                                               const storage::Run& run) {
  const auto [known, is_new] = execution_params_.try_emplace(series.id);
  if (is_new) {
    const v1::Workload& workload = sources_.workload(series.workload);
    const v1::Result result = sources_.results.at(run.seq);
    for (const auto& [name, value] : result.params()) {
      const v1::ParameterRole role = role_of(workload, name);
      if (role == v1::PARAMETER_ROLE_EXECUTION || role == v1::PARAMETER_ROLE_UNSPECIFIED) {
        known->second[name] = value;
      }
    }
  }
  return known->second;
}

CompareReply::CaseKey CompareReply::case_of(DeviceKey device, const storage::Series& series,
                                            const storage::Run& run) {
  return {
      device,         series.problem_key,           regime_of(run), series.backend, series.platform,
      series.variant, execution_params(series, run)};
}

void ContenderWriter::describe(const RunSample& sample, v1::Contender& contender) {
  const storage::Series& series = *sample.series;
  const storage::Run& run = *sample.newest;
  name_device(series, contender);
  contender.set_backend(series.backend);
  contender.set_platform(series.platform);
  contender.set_variant(series.variant);
  contender.set_series_key(series.series_key);
  contender.set_run_count(static_cast<std::uint32_t>(sample.count));
  contender.set_value(sample.median);
  add_interval(sample, contender);
  identify_newest(sample, sources_.results, contender);
  *contender.mutable_last_run_at() =
      google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(run.started_at_us);
  contender.set_later_invalid_count(
      static_cast<std::uint32_t>(std::ranges::count_if(sample.runs, [&](const storage::Run& other) {
        return other.status == v1::RESULT_STATUS_INVALID && recency_of(other) > recency_of(run);
      })));
  if (const v1::DeviceVerdict* judged = sources_.verdict(series)) {
    contender.set_verdict(judged->verdict());
    contender.set_needs_attention(judged->needs_attention());
    contender.set_unconfirmed_drop(judged->unconfirmed_drop());
    if (judged->verdict() != v1::VERDICT_OK) {
      contender.set_verdict_reason(judged->reason());
    }
  }
  if (run.work_per_j > 0) {
    contender.set_work_per_j(run.work_per_j);
  }
  if (run.flops_per_s > 0 && run.flops_per_byte > 0) {
    // At the median's speed, so that the share goes with the value beside it.
    const double scale = sample.median / run.value;
    const bool is_time = series.direction == v1::DIRECTION_LOWER_IS_BETTER;
    v1::RooflinePoint point =
        storage::roofline_point(sources_.results.at(run.seq)).value_or(v1::RooflinePoint());
    point.set_flops_per_s(run.flops_per_s * (is_time ? 1 / scale : scale));
    if (const auto placement =
            placer_.place({series.node_id, series.device_id, regime_of(run)}, point)) {
      contender.set_roofline_share(placement->share());
    }
  }
}

bool CompareReply::admit(const google::protobuf::Message& part) {
  constexpr std::size_t most_bytes = 3'800'000;
  const std::size_t size = part.ByteSizeLong() + 4;
  if (bytes_ + size > most_bytes) {
    return false;
  }
  bytes_ += size;
  return true;
}

void CompareReply::leave_out(const RunSample& sample, const std::string& reason) {
  constexpr int most_listed = 200;
  if (response_.left_out_size() < most_listed) {
    v1::LeftOut entry;
    *entry.mutable_problem() = problem_of(sample);
    entry.set_reason(reason);
    if (admit(entry)) {
      *response_.add_left_out() = std::move(entry);
      return;
    }
  }
  ++unlisted_omissions_;
}

bool CompareReply::is_sound(const RunSample& sample) const {
  const v1::DeviceVerdict* judged = sources_.verdict(*sample.series);
  return judged == nullptr ||
         (judged->verdict() != v1::VERDICT_FAULTY && judged->verdict() != v1::VERDICT_MISSING);
}

void CompareReply::score(std::vector<std::pair<double, const RunSample*>> scores, bool is_ranking) {
  constexpr int most_listed = 5000;
  std::ranges::stable_sort(scores, std::greater(), [&](const auto& score) {
    return std::pair(!is_ranking || is_sound(*score.second), score.first);
  });
  for (const auto& [log_ratio, sample] : scores) {
    v1::OverallScore entry;
    name_device(*sample->series, entry);
    entry.set_ratio(std::exp(log_ratio - (is_ranking ? scores.front().first : 0)));
    if (const v1::DeviceVerdict* judged = sources_.verdict(*sample->series)) {
      entry.set_verdict(judged->verdict());
      entry.set_needs_attention(judged->needs_attention());
    }
    if (response_.overall_size() == most_listed || !admit(entry)) {
      note(fmt::format("Only the first {} of {} devices are scored overall.",
                       response_.overall_size(), scores.size()));
      return;
    }
    *response_.add_overall() = std::move(entry);
  }
}

v1::CompareResponse CompareReply::finish(const Omissions& omissions) {
  auto& left_out = *response_.mutable_left_out();
  std::stable_sort(left_out.pointer_begin(), left_out.pointer_end(),
                   [](const v1::LeftOut* a, const v1::LeftOut* b) {
                     return comes_before(a->problem(), b->problem());
                   });
  if (unlisted_omissions_ > 0) {
    note(fmt::format("{} more were left out than are named.", unlisted_omissions_));
  }
  for (std::string& text : describe_omissions(omissions)) {
    note(std::move(text));
  }
  return std::move(response_);
}

}  // namespace benchd::server
