#include "kernels/workloads/gemm/trial.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace benchd::gemm {
namespace {

// Each half of the trial starts nothing new after this long.
constexpr double trial_s = 0.2;

struct Entrant {
  const Path* path;
  // Its best time so far, over batches of so many launches.
  double best_s = std::numeric_limits<double>::infinity();
  int batch = 1;
};

// Returns how long its launches took.
double time_entrant(harness::Device& device, Entrant& entrant) {
  constexpr double batch_s = 3e-4;
  constexpr double largest_batch = 1024;
  const harness::Launch launch = entrant.path->bind();
  const double start_s = harness::steady_seconds();
  // A first launch is slow by enough to matter for a short one.
  for (int turn = 0; turn < 3 && harness::steady_seconds() < start_s + trial_s / 50; ++turn) {
    const double launch_s = device.time([&] {
      for (int i = 0; i < entrant.batch; ++i) {
        launch();
      }
    }) / entrant.batch;
    entrant.best_s = std::min(entrant.best_s, launch_s);
    entrant.batch = static_cast<int>(std::min(std::ceil(batch_s / entrant.best_s), largest_batch));
  }
  return harness::steady_seconds() - start_s;
}

void keep_within(double factor, std::vector<Entrant>& entrants) {
  const double limit_s = factor * std::ranges::min(entrants, {}, &Entrant::best_s).best_s;
  std::erase_if(entrants, [&](const Entrant& one) { return one.best_s > limit_s; });
}

// Every path is timed once while time lasts. Then the best few take turns, so that neither noise
// nor a clock that was still rising decides.
const Path& hold_trial(harness::Device& device, const std::vector<Path>& paths) {
  constexpr std::size_t finalists = 6;
  constexpr int final_rounds = 3;
  std::vector<Entrant> entrants;
  for (double spent_s = 0; entrants.size() < paths.size() && spent_s < trial_s;) {
    entrants.push_back({&paths[entrants.size()]});
    spent_s += time_entrant(device, entrants.back());
  }
  // The first met the slowest clock, and stays in.
  std::ranges::stable_sort(entrants.begin() + 1, entrants.end(), {}, &Entrant::best_s);
  entrants.resize(std::min(entrants.size(), finalists));
  keep_within(2, entrants);
  double spent_s = 0;
  for (int round = 0; round < final_rounds && entrants.size() > 1 && spent_s < trial_s; ++round) {
    for (Entrant& entrant : entrants) {
      spent_s += time_entrant(device, entrant);
    }
  }
  // A trial this short cannot tell close ones apart, nor see which draws less power. Their order
  // is the same in every run.
  keep_within(1.04, entrants);
  return *std::ranges::min(entrants, {}, &Entrant::path).path;
}

}  // namespace

Routine fastest_of(harness::Device& device, const std::vector<Path>& paths) {
  const auto phase = device.phases().enter(harness::Phase::compile);
  const Path& path = paths.size() == 1 ? paths.front() : hold_trial(device, paths);
  return {.launch = path.bind(),
          .details = {{"path", path.name}},
          .uses_matrix_units = path.uses_matrix_units};
}

}  // namespace benchd::gemm
