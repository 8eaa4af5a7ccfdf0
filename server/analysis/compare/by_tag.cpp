#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "server/analysis/compare/reply.h"

namespace benchd::server {
namespace {

// A test at 5% alone would mark one step in twenty of a long history.
constexpr double least_marked_change = 0.03;

// The runs of one case that share a value of the tag: a history for each revision.
struct Stage {
  std::string label;
  std::vector<storage::History> revisions;
  const storage::Run* first = nullptr;
};

using RunLabels = std::unordered_map<std::int64_t, std::string>;

// In the order of their first runs.
std::vector<Stage> stages_of(const std::vector<const storage::History*>& histories,
                             const RunLabels& labels) {
  std::map<std::string, Stage> by_label;
  for (const storage::History* history : histories) {
    for (const storage::Run& run : history->runs) {
      if (const auto label = labels.find(run.seq); label != labels.end()) {
        Stage& stage = by_label[label->second];
        if (stage.revisions.empty() || stage.revisions.back().series.id != history->series.id) {
          stage.revisions.push_back({.series = history->series});
        }
        stage.revisions.back().runs.push_back(run);
        if (stage.first == nullptr || recency_of(run) < recency_of(*stage.first)) {
          stage.first = &run;
        }
      }
    }
  }
  std::vector<Stage> stages;
  for (auto& [label, stage] : by_label) {
    stage.label = label;
    // As in a comparison, it stands on the revision that ran last.
    stage.revisions = {std::ranges::max(stage.revisions, {}, [](const storage::History& history) {
      return recency_of(history.runs.back());
    })};
    stages.push_back(std::move(stage));
  }
  std::ranges::sort(stages, {}, [](const Stage& stage) { return recency_of(*stage.first); });
  return stages;
}

void judge_step(const RunSample& before, const RunSample& after,
                const storage::ResultStore& results, v1::HistoryPoint& point) {
  point.set_ratio(std::exp(after.log_speed - before.log_speed));
  const std::optional<bool> significant = differ_clearly(before, after);
  if (std::abs(point.ratio() - 1) < least_marked_change || !significant.value_or(true)) {
    point.set_verdict(v1::VERDICT_OK);
  } else if (!significant.has_value()) {
    point.set_verdict(v1::VERDICT_INCONCLUSIVE);
  } else {
    point.set_verdict(point.ratio() > 1 ? v1::VERDICT_FASTER : v1::VERDICT_SLOWER);
    list_changes(results.at(before.newest->seq), results.at(after.newest->seq),
                 *point.mutable_environment_changes());
  }
}

void add_points(const std::vector<Stage>& stages, std::size_t limit, const CompareSources& sources,
                v1::History& history) {
  ContenderWriter writer(sources);
  Omissions omissions;
  std::optional<RunSample> previous;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const Stage& stage = stages[i];
    const std::vector<RunSample> samples = sample_runs(stage.revisions, omissions, runs_to_judge);
    if (i + limit >= stages.size()) {
      const std::vector<storage::Run>& runs = stage.revisions.front().runs;
      v1::HistoryPoint& point = *history.add_points();
      point.set_label(stage.label);
      *point.mutable_started_at() =
          google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(stage.first->started_at_us);
      point.set_result_id(sources.results.at(runs.back().seq).id());
      point.set_invalid_count(static_cast<std::uint32_t>(
          std::ssize(runs) -
          std::ranges::count(runs, v1::RESULT_STATUS_OK, &storage::Run::status)));
      if (!samples.empty()) {
        v1::Contender figures;
        writer.describe(samples.front(), figures);
        point.set_run_count(figures.run_count());
        point.set_value(figures.value());
        if (figures.has_ci95_low()) {
          point.set_ci95_low(figures.ci95_low());
          point.set_ci95_high(figures.ci95_high());
        }
        if (previous) {
          judge_step(*previous, samples.front(), sources.results, point);
        }
      }
      if (point.invalid_count() > 0) {
        point.set_verdict(v1::VERDICT_FAULTY);
      }
    }
    previous = samples.empty() ? previous : samples.front();
  }
}

}  // namespace

v1::QueryHistoryResponse trace_histories(const v1::QueryHistoryRequest& request,
                                         const std::vector<storage::History>& histories,
                                         const RunLabels& labels, const CompareSources& sources) {
  constexpr std::uint32_t usual_points = 100;
  constexpr std::uint32_t most_points = 2000;
  constexpr int most_histories = 500;
  CompareReply reply(sources);
  std::map<CompareReply::CaseKey, std::vector<const storage::History*>> cases;
  for (const storage::History& history : histories) {
    if (std::ranges::any_of(history.runs,
                            [&](const auto& run) { return labels.contains(run.seq); })) {
      cases[reply.case_of(key_of_device(history.series), history.series, history.runs.back())]
          .push_back(&history);
    }
  }
  v1::QueryHistoryResponse response;
  bool has_single_runs = false;
  for (const auto& [key, revisions] : cases) {
    const std::vector<Stage> stages = stages_of(revisions, labels);
    // One that has only failed knows no metric.
    const storage::History& named = *std::ranges::max(
        revisions, {}, [](const storage::History* one) { return !one->series.metric.empty(); });
    v1::History history;
    reply.name_case(named.series, named.runs.back(), history);
    history.set_node_id(named.series.node_id);
    history.set_point_count(static_cast<std::uint32_t>(stages.size()));
    add_points(stages, request.limit() == 0 ? usual_points : std::min(request.limit(), most_points),
               sources, history);
    if (response.histories_size() == most_histories || !reply.admit(history)) {
      response.add_notes(fmt::format("Only {} of {} histories are listed; narrow the filter.",
                                     response.histories_size(), cases.size()));
      break;
    }
    has_single_runs =
        has_single_runs || std::ranges::count(history.points(), v1::VERDICT_INCONCLUSIVE,
                                              &v1::HistoryPoint::verdict) > 0;
    *response.add_histories() = std::move(history);
  }
  auto& listed = *response.mutable_histories();
  std::stable_sort(listed.pointer_begin(), listed.pointer_end(),
                   [](const v1::History* a, const v1::History* b) {
                     return a->problem().problem_key() == b->problem().problem_key()
                                ? std::tie(a->node(), a->device().name()) <
                                      std::tie(b->node(), b->device().name())
                                : comes_before(a->problem(), b->problem());
                   });
  if (has_single_runs) {
    response.add_notes(
        "A single run cannot tell a small change from noise. Submit with --repeat 5.");
  }
  return response;
}

}  // namespace benchd::server
