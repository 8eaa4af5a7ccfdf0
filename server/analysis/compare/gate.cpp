#include "server/analysis/compare/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "server/base/text.h"

namespace benchd::server {
namespace {

bool fails_gate(v1::GateOutcome outcome) {
  return outcome != v1::GATE_OUTCOME_PASSED && outcome != v1::GATE_OUTCOME_NOT_TESTED;
}

// Null if it is sound. A wrong answer always counts; a failure only if nothing ran well since.
const storage::Run* spoiled_run(const storage::History& history) {
  const auto wrong =
      std::ranges::find(history.runs, v1::RESULT_STATUS_INVALID, &storage::Run::status);
  if (wrong != history.runs.end()) {
    return &*wrong;
  }
  return history.runs.back().status == v1::RESULT_STATUS_OK ? nullptr : &history.runs.back();
}

class GateJudge {
 public:
  GateJudge(const Pairing& pairing, CompareReply& reply) : pairing_(pairing), reply_(reply) {}

  // This comes first, since such a case is not to be judged by its other runs as well.
  void add_spoiled(const std::vector<storage::History>& before,
                   const std::vector<storage::History>& after) {
    const auto earlier = newest_of_each_case(before);
    for (const auto& [key, history] : newest_of_each_case(after)) {
      const storage::Run* run = spoiled_run(*history);
      if (run == nullptr) {
        continue;
      }
      const auto former = earlier.find(key);
      const bool is_old_news =
          former != earlier.end() && std::ranges::count(former->second->runs, v1::RESULT_STATUS_OK,
                                                        &storage::Run::status) == 0;
      add(history->series, *run,
          is_old_news ? v1::GATE_OUTCOME_NOT_TESTED : v1::GATE_OUTCOME_INVALID,
          fmt::format("{}{}: {}", run->status == v1::RESULT_STATUS_INVALID ? "invalid" : "failed",
                      is_old_news ? ", as before" : "",
                      excerpt(reply_.sources().results.at(run->seq).error(), 200)));
      spoiled_.insert(key);
    }
  }

  void add_pair(const SamplePair& pair, double failing_loss) {
    const double change = std::expm1(pair.log_ratio);
    const std::string size = fmt::format("{:+.1f}%", 100 * change);
    const bool is_too_slow = -change >= failing_loss - 1e-12;
    const bool is_significant = pair.significant.value_or(false);
    if (may_share_runs(pair)) {
      add(*pair.after, v1::GATE_OUTCOME_NOT_TESTED, size + ", but some runs are on both sides");
    } else if (is_too_slow && is_significant) {
      add(*pair.after, v1::GATE_OUTCOME_SLOWER,
          fmt::format("{:.1f}% slower{}", -100 * change,
                      pair.after->is_contended ? ", in contended runs" : ""));
    } else if (is_too_slow && !pair.significant.has_value()) {
      add(*pair.after, v1::GATE_OUTCOME_NOT_TESTED,
          size + ", which a single run cannot tell from noise");
    } else {
      add(*pair.after, v1::GATE_OUTCOME_PASSED, size + (is_significant ? "" : ", within noise"));
    }
  }

  void add(const RunSample& sample, v1::GateOutcome outcome, std::string reason) {
    if (!spoiled_.contains(key_of(*sample.series, *sample.newest))) {
      add(*sample.series, *sample.newest, outcome, std::move(reason));
    }
  }

  v1::Gate finish(double failing_loss) {
    constexpr int most_listed = 2000;
    std::ranges::stable_sort(cases_, [](const v1::GateCase& a, const v1::GateCase& b) {
      return fails_gate(a.outcome()) == fails_gate(b.outcome())
                 ? comes_before(a.problem(), b.problem())
                 : fails_gate(a.outcome());
    });
    v1::Gate gate;
    for (const v1::GateCase& one : cases_) {
      if (gate.cases_size() < most_listed && reply_.admit(one)) {
        *gate.add_cases() = one;
      }
    }
    gate.set_passed_count(count(v1::GATE_OUTCOME_PASSED));
    gate.set_not_tested_count(count(v1::GATE_OUTCOME_NOT_TESTED));
    gate.set_failed_count(static_cast<std::uint32_t>(cases_.size()) - gate.passed_count() -
                          gate.not_tested_count());
    const char* verdict = gate.passed_count() > 0 ? "Passed" : "Nothing could be judged";
    gate.set_summary(fmt::format(
        "{}: {} slower by {:g}% or more, {} invalid, {} gone, {} not tested and {} passed.",
        gate.failed_count() > 0 ? "Failed" : verdict, count(v1::GATE_OUTCOME_SLOWER),
        100 * failing_loss, count(v1::GATE_OUTCOME_INVALID), count(v1::GATE_OUTCOME_GONE),
        gate.not_tested_count(), gate.passed_count()));
    return gate;
  }

 private:
  CompareReply::CaseKey key_of(const storage::Series& series, const storage::Run& run) {
    return reply_.case_of(pairing_.place_of(series), series, run);
  }

  // Of its revisions, the one that ran last.
  std::map<CompareReply::CaseKey, const storage::History*> newest_of_each_case(
      const std::vector<storage::History>& histories) {
    std::map<CompareReply::CaseKey, const storage::History*> newest;
    for (const storage::History& history : histories) {
      const storage::History*& known = newest[key_of(history.series, history.runs.back())];
      if (known == nullptr || recency_of(history.runs.back()) > recency_of(known->runs.back())) {
        known = &history;
      }
    }
    return newest;
  }

  void add(const storage::Series& series, const storage::Run& run, v1::GateOutcome outcome,
           std::string reason) {
    v1::GateCase& one = cases_.emplace_back();
    reply_.name_case(series, run, one);
    one.set_outcome(outcome);
    one.set_reason(std::move(reason));
  }

  [[nodiscard]] std::uint32_t count(v1::GateOutcome outcome) const {
    return static_cast<std::uint32_t>(std::ranges::count(cases_, outcome, &v1::GateCase::outcome));
  }

  const Pairing& pairing_;
  CompareReply& reply_;
  std::set<CompareReply::CaseKey> spoiled_;
  std::vector<v1::GateCase> cases_;
};

}  // namespace

bool may_share_runs(const SamplePair& pair) {
  const std::span<const storage::Run> before = pair.before->runs;
  const std::span<const storage::Run> after = pair.after->runs;
  return pair.before->series->id == pair.after->series->id &&
         std::ranges::find_first_of(before, after, {}, &storage::Run::seq, &storage::Run::seq) !=
             before.end();
}

v1::Gate judge_gate(double failing_loss, const Pairing& pairing,
                    const std::vector<storage::History>& before,
                    const std::vector<storage::History>& after, CompareReply& reply) {
  GateJudge judge(pairing, reply);
  judge.add_spoiled(before, after);
  for (const SamplePair& pair : pairing.pairs) {
    judge.add_pair(pair, failing_loss);
  }
  for (const RunSample* sample : pairing.only_before) {
    judge.add(*sample, v1::GATE_OUTCOME_GONE, "ran only before");
  }
  for (const RunSample* sample : pairing.only_after) {
    judge.add(*sample, v1::GATE_OUTCOME_NOT_TESTED, "has no valid run before");
  }
  return judge.finish(failing_loss);
}

}  // namespace benchd::server
