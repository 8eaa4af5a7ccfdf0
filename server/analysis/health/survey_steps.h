#pragma once

#include "server/analysis/health/survey.h"

// How a Survey is made.
namespace benchd::server {

// A series that its device has gone on without for this long has left the suite.
inline constexpr std::int64_t retirement_us = std::int64_t{30} * 24 * 3600 * 1'000'000;

// In telling_runs.cpp: which runs of a series count.

// A clock that was once ahead leaves its mark on the order of all later runs, and no run has
// happened later than now.
std::int64_t likely_time_us(const storage::Run& run, std::int64_t now_us);
// The runs that say something about the device.
void keep_telling_runs(storage::History& history, const SurveyEvidence& evidence);
// The rates of a sweep through the caches are not judged, but its faults are, until they clear.
bool only_maps_caches(const std::vector<storage::Run>& runs);
void take_runs(std::vector<storage::Run> runs, WatchedSeries& watched);
void take_levels(WatchedSeries& watched, std::int64_t now_us);

// In retirement.cpp: which series of a device still do.

void drop_made_up_absences(Survey::Devices& devices, const storage::ResultStore& results);
// Drops what one device no longer runs: older revisions, series from a machine that it has left,
// and entries that have left the suite. One with a fault stays until that is cleared.
void drop_retired(std::vector<WatchedSeries>& all, std::int64_t now_us,
                  const storage::ResultStore& results);

// In standings.cpp: each series against its past and its peers.

void run_statistics(Survey::Devices& devices);

}  // namespace benchd::server
