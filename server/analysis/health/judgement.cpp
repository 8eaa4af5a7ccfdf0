#include "server/analysis/health/judgement.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "common/text/units.h"
#include "server/base/text.h"

namespace benchd::server {
namespace {

// A fault that comes and goes is not cleared by one good run.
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

// Empty if it has none.
std::string_view fault_of(const storage::Run& run) {
  if (run.status == v1::RESULT_STATUS_INVALID) {
    return "a wrong result";
  }
  if (run.uncorrected_ecc_errors > 0) {
    return "new uncorrected ECC errors";
  }
  return has_trait(run, storage::Trait::thermal) ? "thermal slowdown" : "";
}

bool is_sound_run(const storage::Run& run) {
  return run.status == v1::RESULT_STATUS_OK && fault_of(run).empty();
}

bool were_submitted_together(const v1::Result& one, const v1::Result& other) {
  return (!one.request_id().empty() && one.request_id() == other.request_id()) ||
         (!one.job_id().empty() && one.job_id() == other.job_id());
}

// `bad` is one of its runs. The rest of that submission does not count, or it would clear the fault
// before anybody could see it.
bool is_cleared(const storage::Run& bad, const WatchedSeries& watched,
                const storage::ResultStore& results) {
  const auto clears = [&](const storage::Run& run) {
    return std::pair(run.order, run.seq) > std::pair(bad.order, bad.seq) &&
           !were_submitted_together(results.at(bad.seq), results.at(run.seq));
  };
  const storage::Run* own = clearing_run(watched);
  return (own != nullptr && clears(*own)) ||
         (watched.successors_run && clears(*watched.successors_run));
}

std::string place_in_words(const storage::Run& run, const WatchedSeries& watched) {
  const auto later = static_cast<std::size_t>(&watched.runs.back() - &run);
  const std::string_view whose = watched.is_superseded ? "a former series'" : "its";
  return later == 0 ? fmt::format("in {} last run", whose)
                    : fmt::format("{} before {} last", runs_in_words(later), whose);
}

std::optional<Judgement> judge_faults(const WatchedSeries& watched,
                                      const storage::ResultStore& results) {
  Judgement found{.verdict = v1::VERDICT_FAULTY, .needs_attention = true};
  const storage::Run* newest = nullptr;
  const storage::Run* last_sound = nullptr;
  std::size_t sound_since = 0;
  for (const storage::Run& run : watched.runs) {
    if (is_sound_run(run)) {
      last_sound = &run;
      ++sound_since;
    } else if (!fault_of(run).empty() && run.seq > watched.baseline.last_seq) {
      if (newest == nullptr || sound_since >= runs_that_clear_a_fault) {
        found.began = found.after = &run;
        found.before = last_sound;
      }
      newest = &run;
      sound_since = 0;
    }
  }
  if (newest == nullptr || is_cleared(*newest, watched, results)) {
    return std::nullopt;
  }
  found.reason = fmt::format("{} {}", fault_of(*newest), place_in_words(*newest, watched));
  return found;
}

bool may_be_devices_doing(v1::FailureCause cause) {
  return cause == v1::FAILURE_CAUSE_DEVICE || cause == v1::FAILURE_CAUSE_UNSPECIFIED;
}

bool is_new_failure(const storage::Run& run, const WatchedSeries& watched) {
  return run.status == v1::RESULT_STATUS_FAILED && run.seq > watched.baseline.last_seq;
}

// The later of two failures running that may be the device's doing, unless they are cleared.
const storage::Run* find_double_failure(const WatchedSeries& watched,
                                        const storage::ResultStore& results) {
  const storage::Run* later = nullptr;
  for (const storage::Run& run : std::views::reverse(watched.runs)) {
    if (!is_new_failure(run, watched)) {
      later = nullptr;
      continue;
    }
    if (!may_be_devices_doing(run.failure_cause)) {
      continue;
    }
    if (later != nullptr) {
      return later;
    }
    if (is_cleared(run, watched, results)) {
      break;
    }
    later = &run;
  }
  return nullptr;
}

std::optional<Judgement> judge_failures(const WatchedSeries& watched,
                                        const storage::ResultStore& results) {
  const std::vector<storage::Run>& runs = watched.runs;
  // What has never worked says nothing about the device.
  const storage::Run* twice =
      watched.levels.empty() ? nullptr : find_double_failure(watched, results);
  const bool is_fault = twice != nullptr && &watched.measured_run(0) < twice;
  if (!is_fault && (runs.empty() || !is_new_failure(runs.back(), watched))) {
    return std::nullopt;
  }
  const storage::Run& last = is_fault ? *twice : runs.back();
  const auto end = static_cast<std::size_t>(&last - runs.data()) + 1;
  std::size_t begin = end;
  while (begin > 0 && is_new_failure(runs[begin - 1], watched)) {
    --begin;
  }
  const std::size_t count = end - begin;
  const std::string error = excerpt(results.at(last.seq).error(), quoted_error_bytes);
  return Judgement{.verdict = is_fault ? v1::VERDICT_FAULTY : v1::VERDICT_INCONCLUSIVE,
                   .needs_attention = is_fault,
                   .reason = end == runs.size()
                                 ? fmt::format("its last {} failed: {}",
                                               count == 1 ? "run" : runs_in_words(count), error)
                                 : fmt::format("{} failed, until {}: {}", runs_in_words(count),
                                               place_in_words(last, watched), error),
                   .began = &runs[begin],
                   .before = begin == 0 ? nullptr : &runs[begin - 1],
                   .after = &last};
}

std::optional<Judgement> judge_absence(const WatchedSeries& watched,
                                       const storage::ResultStore& results) {
  if (watched.newest.failure_cause != v1::FAILURE_CAUSE_NO_DEVICE) {
    return std::nullopt;
  }
  return Judgement{
      .verdict = v1::VERDICT_MISSING,
      .needs_attention = true,
      .reason = excerpt(results.at(watched.newest.seq).error(), 2 * quoted_error_bytes),
      .began = &watched.newest};
}

// They may be wrong through their suite's doing, so they only withhold an ok.
std::optional<Judgement> judge_unofficial(const WatchedSeries& watched) {
  if (watched.unofficial.wrong == 0) {
    return std::nullopt;
  }
  return Judgement{
      .verdict = v1::VERDICT_INCONCLUSIVE,
      .reason = fmt::format("the device has since been wrong in {} of {} of "
                            "unofficial suites",
                            watched.unofficial.wrong, runs_in_words(watched.unofficial.count))};
}

bool is_hidden_by_contention(const WatchedSeries& watched) {
  return watched.runs.empty() || watched.contended_streak >= fewest_runs_to_judge;
}

std::optional<Judgement> judge_contention(const WatchedSeries& watched) {
  if (!is_hidden_by_contention(watched)) {
    return std::nullopt;
  }
  const char* all = watched.contended_streak == 1 ? "its only run was" : "every run was";
  return Judgement{
      .verdict = v1::VERDICT_INCONCLUSIVE,
      .reason = fmt::format("{} contended; submit with --wait-idle",
                            watched.runs.empty()
                                ? all
                                : fmt::format("its last {} runs were", watched.contended_streak))};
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
  const bool meets_minimum = count > 0 && !std::isnan(watched.newest.minimum);
  if (count < fewest_runs_to_judge && !is_accepted && !meets_minimum) {
    return {.verdict = v1::VERDICT_INCONCLUSIVE,
            .reason = fmt::format("only {}, and judging takes {}", runs_in_words(count),
                                  fewest_runs_to_judge),
            .lacks_runs = true};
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

bool is_faulty(const WatchedSeries& watched, const storage::ResultStore& results) {
  return judge_faults(watched, results).has_value() ||
         judge_failures(watched, results).value_or(Judgement{}).needs_attention;
}

const storage::Run* clearing_run(const WatchedSeries& watched) {
  std::size_t sound = 0;
  for (const storage::Run& run : std::views::reverse(watched.runs)) {
    if (is_sound_run(run) && ++sound == runs_that_clear_a_fault) {
      return &run;
    }
  }
  return nullptr;
}

Judgement judge_series(const WatchedSeries& watched, const storage::ResultStore& results) {
  const std::optional<Judgement> shift = judge_shift(watched);
  std::optional<Judgement> gravest;
  for (const std::optional<Judgement>& found :
       {judge_faults(watched, results), judge_unofficial(watched), judge_contention(watched),
        judge_failures(watched, results), judge_absence(watched, results), shift,
        judge_minimum(watched), judge_standing(watched)}) {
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

const storage::Run& telling_run(const WatchedSeries& watched) {
  if (is_hidden_by_contention(watched)) {
    return watched.newest;
  }
  const storage::Run& last = watched.runs.back();
  return is_sound_run(last) && !watched.levels.empty()
             ? watched.measured_run(watched.levels.size() - 1)
             : last;
}

storage::Baseline present_baseline(const WatchedSeries& watched) {
  storage::Baseline baseline{.first_seq = watched.baseline.first_seq,
                             .last_seq = std::max(watched.last_seq, watched.unofficial.last_seq)};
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
