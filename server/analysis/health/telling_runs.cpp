#include <algorithm>
#include <cmath>
#include <ranges>

#include "server/analysis/health/survey_steps.h"

namespace benchd::server {
namespace {

// Heat is a fault if it held the clock down for this share of a run, or cost this much speed.
constexpr float lasting_heat = 0.1F;
constexpr double least_cost_of_heat = 0.05;

bool is_soak(const storage::Run& run) { return has_trait(run, storage::Trait::sustained); }

bool gives_a_level(const storage::Run& run) {
  return run.value > 0 && !has_trait(run, storage::Trait::contended);
}

double level_of(const storage::Run& run, const storage::Series& series) {
  return (series.direction == v1::DIRECTION_LOWER_IS_BETTER ? -1 : 1) * std::log(run.value);
}

// Against the last few runs like it that were cool.
bool has_heat_cost_speed(std::span<const storage::Run> earlier, const storage::Run& hot,
                         const storage::Series& series) {
  constexpr std::size_t most_compared = 10;
  std::vector<double> cool;
  for (auto run = earlier.rbegin(); run != earlier.rend() && cool.size() < most_compared; ++run) {
    if (gives_a_level(*run) && is_soak(*run) == is_soak(hot) &&
        !has_trait(*run, storage::Trait::thermal)) {
      cool.push_back(level_of(*run, series));
    }
  }
  if (cool.empty() || !gives_a_level(hot)) {
    return false;
  }
  const double usual = median_level(cool);
  for (double& level : cool) {
    level = std::abs(level - usual);
  }
  return usual - level_of(hot, series) >=
         std::max(least_cost_of_heat, 3 * spread_from(std::move(cool)));
}

void excuse_passing_heat(std::vector<storage::Run>& runs, const storage::Series& series) {
  for (std::size_t i = 0; i < runs.size(); ++i) {
    storage::Run& run = runs[i];
    if (has_trait(run, storage::Trait::thermal) && run.thermal_share < lasting_heat &&
        !has_heat_cost_speed(std::span(runs).first(i), run, series)) {
      run.traits ^= static_cast<std::uint16_t>(storage::Trait::thermal);
    }
  }
}

void charge_ecc_rises(std::vector<storage::Run>& runs) {
  std::int32_t total = -1;
  for (storage::Run& run : runs) {
    if (total >= 0 && run.uncorrected_ecc_errors_total > total) {
      run.uncorrected_ecc_errors = std::max<std::uint16_t>(run.uncorrected_ecc_errors, 1);
    }
    if (run.uncorrected_ecc_errors_total >= 0) {
      total = run.uncorrected_ecc_errors_total;
    }
  }
}

// Whether soaks are all that has measured it of late.
bool is_only_soaked(const std::vector<storage::Run>& runs, std::int64_t now_us) {
  const auto newest_first = std::views::reverse(runs);
  const auto newest = std::ranges::find_if(newest_first, gives_a_level);
  return newest != newest_first.end() &&
         std::ranges::none_of(newest_first, [&](const storage::Run& run) {
           return likely_time_us(run, now_us) >= likely_time_us(*newest, now_us) - retirement_us &&
                  gives_a_level(run) && !is_soak(run);
         });
}

}  // namespace

std::int64_t likely_time_us(const storage::Run& run, std::int64_t now_us) {
  return run.order <= now_us ? run.order : std::min(run.started_at_us, now_us);
}

void keep_telling_runs(storage::History& history, const SurveyEvidence& evidence) {
  std::vector<storage::Run>& runs = history.runs;
  std::erase_if(runs, [&](const storage::Run& run) {
    return has_trait(run, storage::Trait::imported) ||
           (evidence.ignores_minimums && run.failure_cause == v1::FAILURE_CAUSE_NO_DEVICE);
  });
  charge_ecc_rises(runs);
  excuse_passing_heat(runs, history.series);
  std::erase_if(runs, [](const storage::Run& run) {
    const bool was_cut_short = run.failure_cause == v1::FAILURE_CAUSE_STOPPED ||
                               run.failure_cause == v1::FAILURE_CAUSE_TIMED_OUT;
    return was_cut_short && run.status == v1::RESULT_STATUS_FAILED &&
           run.uncorrected_ecc_errors == 0 && !has_trait(run, storage::Trait::thermal);
  });
  if (evidence.ignores_minimums) {
    std::ranges::for_each(runs, [](storage::Run& run) { run.minimum = storage::Run::absent; });
  }
}

bool only_maps_caches(const std::vector<storage::Run>& runs) {
  return std::ranges::all_of(runs | std::views::reverse | std::views::take(runs_that_clear_a_fault),
                             [](const storage::Run& run) {
                               return run.status == v1::RESULT_STATUS_OK &&
                                      run.uncorrected_ecc_errors == 0 &&
                                      has_trait(run, storage::Trait::probes_caches);
                             });
}

void take_runs(std::vector<storage::Run> runs, WatchedSeries& watched) {
  watched.last_seq = std::ranges::max(runs, {}, &storage::Run::seq).seq;
  watched.newest = runs.back();
  const auto was_contended = [](const storage::Run& run) {
    return has_trait(run, storage::Trait::contended);
  };
  const auto newest_first = std::views::reverse(runs);
  watched.contended_streak = static_cast<std::size_t>(
      std::ranges::find_if_not(newest_first, was_contended) - newest_first.begin());
  // Another process excuses neither a wrong result nor ECC errors.
  std::erase_if(runs, [&](const storage::Run& run) {
    return was_contended(run) && run.status != v1::RESULT_STATUS_INVALID &&
           run.uncorrected_ecc_errors == 0;
  });
  watched.runs = std::move(runs);
}

void take_levels(WatchedSeries& watched, std::int64_t now_us) {
  const std::vector<storage::Run>& runs = watched.runs;
  watched.is_soaked = is_only_soaked(runs, now_us);
  watched.levels.reserve(runs.size());
  watched.measured.reserve(runs.size());
  // Without a baseline all of them count. Its first run may be of a suite that is left out.
  const std::int64_t first_seq = watched.baseline.first_seq;
  auto first = std::ranges::find(runs, first_seq, &storage::Run::seq);
  if (first == runs.end()) {
    first =
        std::ranges::find_if(runs, [&](const storage::Run& run) { return run.seq > first_seq; });
  }
  for (auto i = static_cast<std::uint32_t>(first == runs.end() ? 0 : first - runs.begin());
       i < runs.size(); ++i) {
    if (gives_a_level(runs[i]) && is_soak(runs[i]) == watched.is_soaked) {
      watched.levels.push_back(level_of(runs[i], watched.series));
      watched.measured.push_back(i);
    }
  }
}

}  // namespace benchd::server
