#include "server/health/judgement.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/units.h"
#include "server/text.h"

namespace benchd::server {
namespace {

// A fault that comes and goes is not cleared by one good run.
constexpr std::size_t runs_that_clear_a_fault = 3;
constexpr std::size_t fewest_runs_to_judge = 3;
// How much further from its peers an accepted series may be.
constexpr double accepted_leeway = 0.05;
constexpr std::size_t quoted_error_bytes = 200;

std::string runs_in_words(std::size_t count) {
  return fmt::format("{} run{}", count, count == 1 ? "" : "s");
}

std::string speed_in_words(double level_change) {
  return fmt::format("{:.1f}% {}", 100 * std::abs(std::expm1(level_change)),
                     level_change < 0 ? "slower" : "faster");
}

// Empty if it has none. `ecc_total` is the device's count at the run before.
std::string_view fault_of(const storage::Run& run, std::int32_t ecc_total) {
  if (run.status == v1::RESULT_STATUS_INVALID) {
    return "a wrong result";
  }
  if (run.uncorrected_ecc_errors > 0 ||
      (ecc_total >= 0 && run.uncorrected_ecc_errors_total > ecc_total)) {
    return "new uncorrected ECC errors";
  }
  return has_trait(run, storage::Trait::thermal) ? "thermal slowdown" : "";
}

std::optional<Judgement> judge_faults(const WatchedSeries& watched) {
  Judgement found{.verdict = v1::VERDICT_FAULTY, .needs_attention = true};
  std::string_view newest_fault;
  std::size_t sound_since = 0;
  std::int32_t ecc_total = -1;
  const storage::Run* last_sound = nullptr;
  for (const storage::Run& run : watched.runs) {
    const std::string_view fault = fault_of(run, ecc_total);
    if (run.uncorrected_ecc_errors_total >= 0) {
      ecc_total = run.uncorrected_ecc_errors_total;
    }
    if (!fault.empty() && run.seq > watched.baseline.last_seq) {
      newest_fault = fault;
      sound_since = 0;
      if (found.began == nullptr) {
        found.began = found.after = &run;
        found.before = last_sound;
      }
    } else if (run.status == v1::RESULT_STATUS_OK) {
      last_sound = &run;
      if (++sound_since >= runs_that_clear_a_fault) {
        found.began = nullptr;
      }
    }
  }
  if (found.began == nullptr) {
    return std::nullopt;
  }
  found.reason =
      fmt::format("{} {}", newest_fault,
                  sound_since == 0 ? "in its last run"
                                   : fmt::format("{} before its last", runs_in_words(sound_since)));
  return found;
}

// Cancelling a job, or its running out of time, leaves no result at all.
bool is_users_doing(const std::string& error) {
  constexpr std::array signs{"of memory", "bad_alloc", "annot allocate", "by signal 15 "};
  return std::ranges::any_of(
      signs, [&](const char* sign) { return error.find(sign) != std::string::npos; });
}

std::optional<Judgement> judge_failures(const WatchedSeries& watched,
                                        const storage::ResultStore& results) {
  const std::vector<storage::Run>& runs = watched.runs;
  const auto last_whole = std::find_if(runs.rbegin(), runs.rend(), [&](const storage::Run& run) {
    return run.status != v1::RESULT_STATUS_FAILED || run.seq <= watched.baseline.last_seq;
  });
  const auto count = static_cast<std::size_t>(last_whole - runs.rbegin());
  if (count == 0) {
    return std::nullopt;
  }
  const std::string error = results.at(runs.back().seq).error();
  if (is_users_doing(error) && !watched.levels.empty()) {
    return std::nullopt;
  }
  // What has never worked says nothing about the device.
  const bool is_fault = count > 1 && !watched.levels.empty();
  return Judgement{
      .verdict = is_fault ? v1::VERDICT_FAULTY : v1::VERDICT_INCONCLUSIVE,
      .needs_attention = is_fault,
      .reason = fmt::format("its last {} failed: {}", count == 1 ? "run" : runs_in_words(count),
                            excerpt(error, quoted_error_bytes)),
      .began = &runs[runs.size() - count],
      .before = last_whole == runs.rend() ? nullptr : &*last_whole,
      .after = &runs.back()};
}

std::optional<Judgement> judge_shift(const WatchedSeries& watched) {
  const Shift& shift = watched.course.shift;
  if (shift.certainty == Certainty::none) {
    return std::nullopt;
  }
  const std::size_t last = watched.levels.size() - 1;
  const bool is_confirmed = shift.certainty == Certainty::confirmed;
  const v1::Verdict direction = shift.change < 0 ? v1::VERDICT_SLOWER : v1::VERDICT_FASTER;
  // The step may be misplaced by a run, so circumstances are taken from a little way off.
  return Judgement{
      .verdict = is_confirmed ? direction : v1::VERDICT_INCONCLUSIVE,
      .needs_attention = is_confirmed && shift.change < 0,
      .reason = fmt::format("{} than before for {}{}", speed_in_words(shift.change),
                            runs_in_words(last + 1 - shift.began),
                            is_confirmed ? "" : ", not yet confirmed"),
      .change = std::expm1(shift.change),
      .began = &watched.measured_run(shift.began),
      .before = &watched.measured_run(shift.began - std::min<std::size_t>(shift.began, 2)),
      .after = &watched.measured_run(std::min(shift.began + 1, last))};
}

std::optional<Judgement> judge_standing(const WatchedSeries& watched) {
  const Standing& standing = watched.standing;
  const double accepted = watched.baseline.peer_difference;
  if (standing.certainty == Certainty::none ||
      (standing.difference > std::min(accepted, 0.0) - accepted_leeway &&
       standing.difference < std::max(accepted, 0.0) + accepted_leeway && accepted != 0)) {
    return std::nullopt;
  }
  const bool is_confirmed = standing.certainty == Certainty::confirmed;
  const WatchedSeries* peer = watched.typical_peer;
  return Judgement{
      .verdict = is_confirmed ? v1::VERDICT_OUTLIER : v1::VERDICT_INCONCLUSIVE,
      .needs_attention = is_confirmed && standing.difference < 0,
      .reason = fmt::format(
          "{} than the {} of its model{}", speed_in_words(standing.difference),
          standing.peer_count == 1 ? "other" : fmt::format("{} others", standing.peer_count),
          is_confirmed ? "" : ", not yet confirmed"),
      .change = std::expm1(standing.difference),
      .began = &watched.measured_run(watched.course.present_begin),
      .before = peer == nullptr ? nullptr : &peer->measured_run(peer->levels.size() - 1),
      .after = &watched.measured_run(watched.levels.size() - 1),
      .is_against_peers = true};
}

std::optional<Judgement> judge_minimum(const WatchedSeries& watched) {
  const double minimum = watched.newest.minimum;
  if (watched.levels.empty() || std::isnan(minimum)) {
    return std::nullopt;
  }
  const std::size_t count = watched.levels.size();
  std::size_t began = count;
  while (began > 0 && watched.measured_run(began - 1).value < minimum) {
    --began;
  }
  std::vector<double> newest;
  for (std::size_t i = count - std::min(count, fewest_runs_to_judge); i < count; ++i) {
    newest.push_back(watched.measured_run(i).value);
  }
  const double usual = median_level(newest);
  const bool is_under = usual < minimum;
  if (!is_under && began == count) {
    return std::nullopt;
  }
  const double value = is_under ? usual : newest.back();
  const std::string& unit = watched.series.unit;
  return Judgement{
      .verdict = is_under ? v1::VERDICT_OUTLIER : v1::VERDICT_INCONCLUSIVE,
      .needs_attention = is_under,
      .reason = fmt::format("{} is under the suite's minimum of {}{}", format_rate(value, unit),
                            format_rate(minimum, unit), is_under ? "" : ", in its last run only"),
      .change = value / minimum - 1,
      .began = began == count ? nullptr : &watched.measured_run(began)};
}

// The verdict when nothing has been found.
Judgement judge_quiet(const WatchedSeries& watched) {
  const std::size_t count = watched.levels.size();
  const bool is_accepted = watched.baseline.last_seq > 0;
  if (watched.runs.empty()) {
    return {.verdict = v1::VERDICT_INCONCLUSIVE,
            .reason = "every run was contended; submit with --wait-idle"};
  }
  const bool meets_minimum = count > 0 && !std::isnan(watched.newest.minimum);
  if (count < fewest_runs_to_judge && !is_accepted && !meets_minimum) {
    return {.verdict = v1::VERDICT_INCONCLUSIVE,
            .reason = fmt::format("only {}, and judging takes {}", runs_in_words(count),
                                  fewest_runs_to_judge)};
  }
  if (is_accepted) {
    const std::string& note = watched.baseline.note;
    return {.reason = fmt::format("as accepted by {}{}", watched.baseline.accepted_by,
                                  note.empty() ? "" : ": " + note)};
  }
  if (count < fewest_runs_to_judge) {
    return {.reason = "meets the suite's minimum"};
  }
  return {.reason = fmt::format("as before, with noise of {:.1f}%", 100 * watched.course.noise)};
}

}  // namespace

int gravity(v1::Verdict verdict, bool needs_attention) {
  static constexpr std::array order{
      v1::VERDICT_OK,     v1::VERDICT_OUTLIER, v1::VERDICT_FASTER, v1::VERDICT_INCONCLUSIVE,
      v1::VERDICT_SLOWER, v1::VERDICT_MISSING, v1::VERDICT_FAULTY};
  return static_cast<int>(std::ranges::find(order, verdict) - order.begin()) +
         (needs_attention ? static_cast<int>(order.size()) : 0);
}

Judgement judge_series(const WatchedSeries& watched, const storage::ResultStore& results) {
  const std::optional<Judgement> shift = judge_shift(watched);
  std::optional<Judgement> gravest;
  for (const std::optional<Judgement>& found :
       {judge_faults(watched), judge_failures(watched, results), shift, judge_minimum(watched),
        judge_standing(watched)}) {
    if (found && (!gravest || gravity(found->verdict, found->needs_attention) >
                                  gravity(gravest->verdict, gravest->needs_attention))) {
      gravest = found;
    }
  }
  Judgement judgement = gravest ? *std::move(gravest) : judge_quiet(watched);
  if (judgement.verdict == v1::VERDICT_FAULTY && shift) {
    judgement.change = shift->change;
  }
  judgement.watched = &watched;
  return judgement;
}

storage::Baseline present_baseline(const WatchedSeries& watched) {
  storage::Baseline baseline{.first_seq = watched.baseline.first_seq,
                             .last_seq = watched.newest.seq};
  if (watched.levels.empty()) {
    return baseline;
  }
  const Course& course = watched.course;
  baseline.first_seq = watched.measured_run(course.newest_begin).seq;
  if (watched.standing.peer_count > 0) {
    const Levels levels = watched.levels;
    baseline.peer_difference = watched.standing.difference +
                               median_level(levels.subspan(course.newest_begin)) -
                               median_level(levels.subspan(course.present_begin));
  }
  return baseline;
}

}  // namespace benchd::server
