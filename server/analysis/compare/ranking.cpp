#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include "common/os/halves.h"
#include "server/analysis/compare/reply.h"

namespace benchd::server {
namespace {

// One problem's devices, the fastest first; but those that are faulty or missing come last.
using Field = std::vector<const RunSample*>;

const RunSample& newest_in(const Field& field) {
  return **std::ranges::max_element(
      field, {}, [](const RunSample* sample) { return recency_of(*sample->newest); });
}

// The problems that most devices ran come first, and among those the newest.
std::vector<Field> gather_fields(const std::vector<RunSample>& samples, bool every_series,
                                 CompareReply& reply) {
  std::vector<Field> fields;
  std::size_t other_metrics = 0;
  for (auto& [key, group] : by_problem(samples)) {
    const std::string& metric = newest_in(group).series->metric;
    other_metrics += std::erase_if(
        group, [&](const RunSample* sample) { return sample->series->metric != metric; });
    if (every_series) {
      std::ranges::stable_sort(group, std::greater(), &RunSample::log_speed);
    }
    fields.push_back(every_series ? std::move(group) : best_of_each_device(std::move(group)));
    std::ranges::stable_partition(fields.back(),
                                  [&](const RunSample* sample) { return reply.is_sound(*sample); });
  }
  if (other_metrics > 0) {
    reply.note(fmt::format("Left out {} series with another headline metric than the newest run's.",
                           other_metrics));
  }
  std::ranges::sort(fields, std::greater(), [](const Field& field) {
    return std::pair(field.size(), recency_of(*newest_in(field).newest));
  });
  return fields;
}

// Each device comes with its value. The fastest first; but a model with no sound device comes last.
void rank_models(const std::vector<std::pair<double, const RunSample*>>& devices,
                 v1::Direction direction, const CompareReply& reply,
                 google::protobuf::RepeatedPtrField<v1::ModelRank>& ranks) {
  // The values of each model's unsound devices, and of its sound ones.
  std::map<std::string, std::array<std::vector<double>, 2>> models;
  for (const auto& [value, sample] : devices) {
    models[sample->series->device_model].at(reply.is_sound(*sample) ? 1 : 0).push_back(value);
  }
  const storage::Series kind{.direction = direction};
  std::vector<std::pair<std::pair<bool, double>, v1::ModelRank>> ranked;
  for (auto& [model, both] : models) {
    const bool is_sound = !both[1].empty();
    std::vector<double>& values = both.at(is_sound ? 1 : 0);
    RunSample together{.series = &kind};
    measure_sample(values, together);
    v1::ModelRank rank;
    rank.set_model(model);
    rank.set_device_count(static_cast<std::uint32_t>(values.size()));
    rank.set_left_out_count(static_cast<std::uint32_t>(is_sound ? both[0].size() : 0));
    rank.set_value(together.median);
    rank.set_lowest(values.front());
    rank.set_highest(values.back());
    if (values.size() > 1) {
      rank.set_spread(together.deviation);
    }
    ranked.emplace_back(std::pair(is_sound, together.log_speed), std::move(rank));
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  for (auto& [standing, rank] : ranked) {
    rank.set_ratio(std::exp(standing.second - ranked.front().first.second));
    *ranks.Add() = std::move(rank);
  }
}

struct DeviceTally {
  const RunSample* sample = nullptr;
  double log_speed_sum = 0;
};
using DeviceTallies = std::map<DeviceKey, DeviceTally>;

std::string name_absentees(const Field& field, const DeviceTallies& devices) {
  constexpr std::size_t most_named = 3;
  std::set<DeviceKey> present;
  for (const RunSample* sample : field) {
    present.insert(sample->device);
  }
  std::vector<std::string> names;
  for (auto device = devices.begin(); device != devices.end() && names.size() < most_named;
       ++device) {
    if (!present.contains(device->first)) {
      const storage::Series& series = *device->second.sample->series;
      names.push_back(series.node + " " + series.device_name);
    }
  }
  std::ranges::sort(names);
  const std::size_t others = devices.size() - field.size() - names.size();
  return fmt::format("no valid run on {}{}", fmt::join(names, ", "),
                     others == 0 ? "" : fmt::format(" and {} more", others));
}

// A mean over bursts and soaks together would stand for neither.
std::vector<Field> of_one_regime(std::vector<Field> fields, CompareReply& reply) {
  const auto is_sustained = [](const Field& field) {
    return regime_of(*field.front()->newest) == v1::REGIME_SUSTAINED;
  };
  if (!std::ranges::all_of(fields, is_sustained) && std::erase_if(fields, is_sustained) > 0) {
    reply.note("Overall is of bursts; --regime sustained scores the soaks.");
  }
  return fields;
}

void score_suite(std::vector<Field> fields, bool by_model, CompareReply& reply) {
  // Their many sizes would outweigh all else.
  std::erase_if(fields, [](const Field& field) {
    return std::ranges::any_of(field, [](const RunSample* sample) {
      return has_trait(*sample->newest, storage::Trait::probes_caches);
    });
  });
  DeviceTallies devices;
  for (const Field& field : fields) {
    for (const RunSample* sample : field) {
      DeviceTally& tally = devices[sample->device];
      tally.sample = sample;
    }
  }
  std::uint32_t shared = 0;
  for (const Field& field : fields) {
    if (field.size() < devices.size()) {
      reply.leave_out(*field.front(), name_absentees(field, devices));
      continue;
    }
    ++shared;
    for (const RunSample* sample : field) {
      devices.at(sample->device).log_speed_sum += sample->log_speed;
    }
  }
  if (shared == 0) {
    reply.note("The devices have no problem in common, so there is no overall score.");
    return;
  }
  std::vector<std::pair<double, const RunSample*>> scores;
  scores.reserve(devices.size());
  for (const auto& [key, tally] : devices) {
    scores.emplace_back(tally.log_speed_sum / shared, tally.sample);
  }
  reply.response().set_shared_problem_count(shared);
  if (!by_model) {
    reply.score(std::move(scores), /*is_ranking=*/true);
    return;
  }
  const double best =
      std::ranges::max(scores, {}, [](const auto& score) { return score.first; }).first;
  for (auto& [score, sample] : scores) {
    score = std::exp(score - best);
  }
  rank_models(scores, v1::DIRECTION_HIGHER_IS_BETTER, reply,
              *reply.response().mutable_overall_models());
}

// The most contenders that each ranking may have for all the rankings to fit.
std::size_t affordable_depth(const std::vector<Field>& fields) {
  constexpr std::size_t most_contenders = 12'000;
  std::size_t left = most_contenders;
  for (std::size_t open = fields.size(); open > 0; --open) {
    if (fields[open - 1].size() * open > left) {
      return left / open;
    }
    left -= fields[open - 1].size();
  }
  return most_contenders;
}

// All but its problem.
v1::Ranking rank_field(const Field& field, std::size_t depth, ContenderWriter& writer) {
  v1::Ranking ranking;
  ranking.set_device_count(static_cast<std::uint32_t>(field.size()));
  for (std::size_t place = 0; place < std::min(depth, field.size()); ++place) {
    const RunSample& sample = *field[place];
    v1::Contender& contender = *ranking.add_contenders();
    writer.describe(sample, contender);
    contender.set_ratio(std::exp(sample.log_speed - field.front()->log_speed));
    const bool follows_faster = place > 0 && field[place - 1]->log_speed >= sample.log_speed;
    if (const auto verdict =
            follows_faster ? differ_significantly(*field[place - 1], sample) : std::nullopt) {
      contender.set_significant(*verdict);
    }
  }
  return ranking;
}

std::vector<v1::Ranking> rank_fields(const std::vector<Field>& fields, std::size_t depth,
                                     bool every_series, CompareReply& reply) {
  std::vector<v1::Ranking> rankings(fields.size());
  in_halves(fields.size(), [&](std::size_t begin, std::size_t end) {
    ContenderWriter writer(reply.sources());
    for (std::size_t i = begin; i < end; ++i) {
      rankings[i] = rank_field(fields[i], depth, writer);
    }
  });
  for (std::size_t i = 0; i < fields.size(); ++i) {
    *rankings[i].mutable_problem() = reply.problem_of(*fields[i].front());
    for (int place = 0; every_series && place < rankings[i].contenders_size(); ++place) {
      const RunSample& sample = *fields[i][static_cast<std::size_t>(place)];
      const auto& params = reply.execution_params(*sample.series, *sample.newest);
      rankings[i].mutable_contenders(place)->mutable_execution_params()->insert(params.begin(),
                                                                                params.end());
    }
  }
  return rankings;
}

std::vector<v1::Ranking> rank_fields_by_model(const std::vector<Field>& fields,
                                              CompareReply& reply) {
  std::vector<v1::Ranking> rankings;
  for (const Field& field : fields) {
    std::vector<std::pair<double, const RunSample*>> devices;
    for (const RunSample* sample : field) {
      devices.emplace_back(sample->median, sample);
    }
    v1::Ranking& ranking = rankings.emplace_back();
    *ranking.mutable_problem() = reply.problem_of(*field.front());
    ranking.set_device_count(static_cast<std::uint32_t>(field.size()));
    rank_models(devices, ranking.problem().direction(), reply, *ranking.mutable_models());
  }
  return rankings;
}

bool mixes_revisions(const Field& field) {
  std::map<std::pair<std::string_view, std::string_view>, std::pair<std::uint32_t, std::uint32_t>>
      seen;
  return std::ranges::any_of(field, [&](const RunSample* sample) {
    const storage::Series& series = *sample->series;
    const std::pair revisions(series.variant_revision, series.harness_revision);
    return seen.try_emplace({series.backend, series.variant}, revisions).first->second != revisions;
  });
}

void note_doubts(const std::vector<Field>& fields, CompareReply& reply) {
  const auto has_single_run = [](const Field& field) {
    return field.size() > 1 &&
           std::ranges::any_of(field, [](const RunSample* sample) { return sample->count == 1; });
  };
  if (std::ranges::any_of(fields, has_single_run)) {
    reply.note(
        "With a single run, significance cannot be judged: runs differ more than the samples "
        "within one. Submit with --repeat 5.");
  }
  if (const auto mixed = std::ranges::count_if(fields, mixes_revisions); mixed > 0) {
    reply.note(fmt::format(
        "In {} of the rankings, devices ran different revisions of a variant, so the code "
        "differs as well as the hardware.",
        mixed));
  }
}

}  // namespace

v1::CompareResponse rank_devices(const v1::CompareRequest& request,
                                 const std::vector<storage::History>& histories,
                                 const CompareSources& sources) {
  constexpr std::size_t most_rankings = 500;
  CompareReply reply(sources);
  Omissions omissions;
  const std::vector<RunSample> samples = sample_runs(histories, omissions);
  std::vector<Field> fields = gather_fields(samples, request.every_series(), reply);
  if (!request.filter().suite().empty() && !fields.empty() && !request.every_series()) {
    score_suite(of_one_regime(fields, reply), request.by_model(), reply);
  }
  const std::size_t problem_count = fields.size();
  reply.response().set_ranking_count(static_cast<std::uint32_t>(problem_count));
  fields.erase(fields.begin(),
               fields.begin() + std::min<std::ptrdiff_t>(request.skip(), std::ssize(fields)));
  fields.resize(std::min(fields.size(), most_rankings));
  std::size_t depth = affordable_depth(fields);
  if (request.limit() != 0 && request.limit() <= depth) {
    depth = request.limit();
  } else if (!request.by_model() && !fields.empty() && fields.front().size() > depth) {
    reply.note(fmt::format(
        "Each ranking is cut to its first {} devices; narrow the filter to see the rest.", depth));
  }
  auto& rankings = *reply.response().mutable_rankings();
  for (v1::Ranking& ranking : request.by_model()
                                  ? rank_fields_by_model(fields, reply)
                                  : rank_fields(fields, depth, request.every_series(), reply)) {
    if (!reply.admit(ranking)) {
      break;
    }
    rankings.Add(std::move(ranking));
  }
  if (std::cmp_less(rankings.size(), problem_count)) {
    reply.note(fmt::format("Only {} of {} problems are ranked; narrow the filter to see the rest.",
                           rankings.size(), problem_count));
  }
  std::sort(rankings.pointer_begin(), rankings.pointer_end(),
            [](const v1::Ranking* a, const v1::Ranking* b) {
              return comes_before(a->problem(), b->problem());
            });
  note_doubts(fields, reply);
  return reply.finish(omissions);
}

}  // namespace benchd::server
