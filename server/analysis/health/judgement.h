#pragma once

#include <optional>
#include <string>

#include "benchd/v1/check.pb.h"
#include "server/analysis/health/survey.h"

// The verdict on one series. docs/using/health.md gives the rules.
namespace benchd::server {

struct Judgement {
  const WatchedSeries* watched = nullptr;
  v1::Verdict verdict = v1::VERDICT_OK;
  bool needs_attention = false;
  std::string reason;
  // Of its speed: -0.1 is 10% slower.
  std::optional<double> change;
  // The run with which it began.
  const storage::Run* began = nullptr;
  // Runs whose circumstances may explain it: one from before, and one since.
  const storage::Run* before = nullptr;
  const storage::Run* after = nullptr;
  bool is_against_peers = false;
  // It is inconclusive only for that.
  bool lacks_runs = false;
};

Judgement judge_series(const WatchedSeries& watched, const storage::ResultStore& results);

bool is_faulty(const WatchedSeries& watched, const storage::ResultStore& results);
// The oldest of its newest sound runs that are enough to clear a fault. Null if it has too few.
const storage::Run* clearing_run(const WatchedSeries& watched);

// Higher is graver.
int gravity(v1::Verdict verdict, bool needs_attention);

// The run to show, and to repeat: the newest that the verdict rests on.
const storage::Run& telling_run(const WatchedSeries& watched);

// What makes its present state the normal one.
storage::Baseline present_baseline(const WatchedSeries& watched);

}  // namespace benchd::server
