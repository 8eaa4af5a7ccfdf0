#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <future>
#include <span>
#include <tuple>
#include <utility>

#include "common/error.h"
#include "common/os/halves.h"
#include "server/analysis/compare/gate.h"

namespace benchd::server {
namespace {

using Side = std::vector<const RunSample*>;

// Pairs the best samples of equal keys, and removes all that have those keys from both sides.
template <typename KeyOf>
void pair_off(Side& before, Side& after, const KeyOf& key_of, std::vector<SamplePair>& pairs) {
  if (before.empty() || after.empty()) {
    return;
  }
  using Key = decltype(key_of(*before.front()));
  const auto best_by_key = [&](const Side& side) {
    std::map<Key, const RunSample*> best;
    for (const RunSample* sample : side) {
      const RunSample*& known = best[key_of(*sample)];
      known = known == nullptr || is_better_sample(*sample, *known) ? sample : known;
    }
    return best;
  };
  const auto earlier = best_by_key(before);
  const auto later = best_by_key(after);
  for (const auto& [key, sample] : earlier) {
    const auto match = later.find(key);
    if (match != later.end() && match->second->series->metric == sample->series->metric) {
      pairs.push_back({.before = sample, .after = match->second});
    }
  }
  std::erase_if(before, [&](const RunSample* sample) { return later.contains(key_of(*sample)); });
  std::erase_if(after, [&](const RunSample* sample) { return earlier.contains(key_of(*sample)); });
}

void leave_out_side(const Side& side, std::string_view when, CompareReply& reply) {
  if (!side.empty()) {
    const storage::Series& series = *side.front()->series;
    reply.leave_out(
        *side.front(),
        fmt::format("ran only {}, on {} {} ({} {}){}", when, series.node, series.device_name,
                    series.backend, series.variant,
                    side.size() > 1 ? fmt::format(" and {} more", side.size() - 1) : ""));
  }
}

bool is_one_device(const std::vector<RunSample>& samples) {
  return std::ranges::all_of(
      samples, [&](const RunSample& sample) { return sample.device == samples.front().device; });
}

bool is_one_device(const std::vector<storage::History>& histories) {
  return std::ranges::all_of(histories, [&](const storage::History& history) {
    return key_of_device(history.series) == key_of_device(histories.front().series);
  });
}

// The closest counterpart within each problem: the same series, else the same case, else the same
// code, else the same device. A gate takes no such stand-in where the sides share a case, since one
// that has gone would pass for one that is new.
void pair_samples(const std::vector<RunSample>& before, const std::vector<RunSample>& after,
                  bool is_gate, CompareReply& reply, Pairing& pairing) {
  const auto place_of = [&](const RunSample& sample) {
    return pairing.crosses_devices ? DeviceKey() : sample.device;
  };
  const auto case_of = [&](const RunSample& sample) {
    return reply.case_of(place_of(sample), *sample.series, *sample.newest);
  };
  const auto code_of = [&](const RunSample& sample) {
    return std::tuple<DeviceKey, std::string_view, std::string_view, std::string_view>(
        place_of(sample), sample.series->backend, sample.series->platform, sample.series->variant);
  };
  std::vector<SamplePair>& pairs = pairing.pairs;
  auto later = by_problem(after);
  for (auto& [problem, earlier] : by_problem(before)) {
    Side& rest = later[problem];
    const std::size_t paired = pairs.size();
    pair_off(earlier, rest, [](const RunSample& sample) { return sample.series->id; }, pairs);
    pair_off(earlier, rest, case_of, pairs);
    if (!is_gate || pairs.size() == paired) {
      pair_off(earlier, rest, code_of, pairs);
      pair_off(earlier, rest, place_of, pairs);
    }
    leave_out_side(earlier, "before", reply);
    pairing.only_before.insert(pairing.only_before.end(), earlier.begin(), earlier.end());
  }
  for (const auto& [problem, rest] : later) {
    leave_out_side(rest, "after", reply);
    pairing.only_after.insert(pairing.only_after.end(), rest.begin(), rest.end());
  }
}

// All but its problem.
v1::Difference describe_pair(const SamplePair& pair, const storage::ResultStore& results,
                             ContenderWriter& writer) {
  v1::Difference difference;
  writer.describe(*pair.before, *difference.mutable_before());
  writer.describe(*pair.after, *difference.mutable_after());
  if (pair.before->device == pair.after->device) {
    // It is of the present.
    difference.mutable_before()->clear_verdict();
    difference.mutable_before()->clear_needs_attention();
    difference.mutable_before()->clear_verdict_reason();
  }
  difference.set_ratio(std::exp(pair.log_ratio));
  difference.mutable_before()->set_ratio(std::min(1.0, 1 / difference.ratio()));
  difference.mutable_after()->set_ratio(std::min(1.0, difference.ratio()));
  if (pair.significant.has_value() && !may_share_runs(pair)) {
    difference.set_significant(*pair.significant);
  }
  list_changes(results.at(pair.before->newest->seq), results.at(pair.after->newest->seq),
               *difference.mutable_environment_changes());
  return difference;
}

std::vector<v1::Difference> describe_pairs(std::span<const SamplePair> pairs, CompareReply& reply) {
  std::vector<v1::Difference> differences(pairs.size());
  in_halves(pairs.size(), [&](std::size_t begin, std::size_t end) {
    ContenderWriter writer(reply.sources());
    for (std::size_t i = begin; i < end; ++i) {
      differences[i] = describe_pair(pairs[i], reply.sources().results, writer);
    }
  });
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    *differences[i].mutable_problem() = reply.problem_of(*pairs[i].after);
  }
  return differences;
}

void score_devices(const std::vector<SamplePair>& pairs, CompareReply& reply) {
  std::map<DeviceKey, std::vector<SamplePair>> by_device;
  for (const SamplePair& pair : pairs) {
    by_device[pair.after->device].push_back(pair);
  }
  if (by_device.size() == pairs.size()) {
    return;
  }
  std::vector<std::pair<double, const RunSample*>> scores;
  for (const auto& [device, own] : by_device) {
    double sum = 0;
    for (const SamplePair& pair : own) {
      sum += pair.log_ratio;
    }
    scores.emplace_back(sum / static_cast<double>(own.size()), own.front().after);
  }
  reply.score(std::move(scores), /*is_ranking=*/false);
}

void note_pair_doubts(const std::vector<SamplePair>& pairs, bool is_gate, CompareReply& reply) {
  const auto judged = std::ranges::count_if(
      pairs, [](const SamplePair& pair) { return pair.significant.has_value(); });
  if (judged < std::ssize(pairs)) {
    reply.note(
        fmt::format("With a single run on either side, {} cannot be judged: runs differ more than "
                    "the samples within one. Submit with --repeat 5.",
                    is_gate ? "a small change" : "significance"));
  }
  if (judged >= 20) {
    reply.note(
        fmt::format("Of {} comparisons, up to {} are expected to look significant by chance.",
                    judged, (judged + 19) / 20));
  }
  if (std::ranges::any_of(pairs, may_share_runs)) {
    reply.note("Some runs are on both sides; those comparisons are not judged.");
  }
}

}  // namespace

v1::CompareResponse find_differences(const v1::CompareRequest& request,
                                     const std::vector<storage::History>& before,
                                     const std::vector<storage::History>& after,
                                     const CompareSources& sources) {
  constexpr std::size_t most_differences = 500;
  CompareReply reply(sources);
  Omissions omissions;
  Omissions later_omissions;
  // A CI runner is seldom idle, and its gate must still judge.
  const bool is_gate = request.has_fail_on_slower();
  const std::size_t fewest_runs = is_gate ? runs_to_judge : 1;
  auto sampling = std::async([&] { return sample_runs(after, later_omissions, fewest_runs); });
  const std::vector<RunSample> earlier = sample_runs(before, omissions, fewest_runs);
  const std::vector<RunSample> later = sampling.get();
  // To a gate, a side with nothing but invalid runs is a finding.
  if (earlier.empty() || (is_gate ? after.empty() : later.empty())) {
    const std::string_view side = earlier.empty() ? "'before'" : "'after'";
    fail(ErrorKind::not_found, "no valid result matches {}; 'benchctl results' lists what there is",
         earlier.empty() && later.empty() ? "either side" : side);
  }
  omissions += later_omissions;
  // Devices are crossed only when each side is a single one, as two jobs are.
  Pairing pairing{.crosses_devices = is_one_device(earlier) && is_one_device(later)};
  if (is_gate) {
    pairing.crosses_devices = is_one_device(before) && is_one_device(after);
  }
  pair_samples(earlier, later, is_gate, reply, pairing);
  const auto differ = is_gate ? differ_clearly : differ_significantly;
  for (SamplePair& pair : pairing.pairs) {
    pair.significant = differ(*pair.before, *pair.after);
  }
  if (is_gate) {
    *reply.response().mutable_gate() =
        judge_gate(request.fail_on_slower(), pairing, before, after, reply);
  }
  std::vector<SamplePair>& pairs = pairing.pairs;
  score_devices(pairs, reply);
  note_pair_doubts(pairs, is_gate, reply);

  std::ranges::stable_sort(pairs, std::greater(),
                           [](const SamplePair& pair) { return std::abs(pair.log_ratio); });
  const std::size_t limit = request.limit() == 0 ? pairs.size() : request.limit();
  auto& differences = *reply.response().mutable_differences();
  const auto largest = std::span(pairs).first(std::min({limit, most_differences, pairs.size()}));
  for (v1::Difference& difference : describe_pairs(largest, reply)) {
    if (!reply.admit(difference)) {
      break;
    }
    differences.Add(std::move(difference));
  }
  if (std::cmp_less(differences.size(), pairs.size())) {
    reply.note(fmt::format("Only the {} largest of {} differences are listed.", differences.size(),
                           pairs.size()));
  }
  std::stable_sort(differences.pointer_begin(), differences.pointer_end(),
                   [](const v1::Difference* a, const v1::Difference* b) {
                     return comes_before(a->problem(), b->problem());
                   });
  return reply.finish(omissions);
}

}  // namespace benchd::server
