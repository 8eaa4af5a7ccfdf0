#include "kernels/harness/sustain.h"

#include <algorithm>
#include <limits>

namespace benchd::harness {
namespace {

// A GPU's energy counter moves ten times a second, so each end of this window is off by under 3%.
constexpr double energy_window_s = 3;

}  // namespace

double least_window_s(const Parameters& params) {
  return std::max(params.has("duration") ? params.real("duration") : 0,
                  params.has("energy") && params.boolean("energy") ? energy_window_s : 0);
}

void Sustain::run(const Launch& launch) const {
  run(Steps{.count = std::numeric_limits<std::uint64_t>::max(), .reset = [] {}, .step = launch});
}

void Sustain::run(const Steps& steps) const {
  const std::uint64_t batches_per_run = std::max<std::uint64_t>(1, steps.count / batch_size);
  for (std::uint64_t taken = 0; steady_seconds() < until_s; ++taken) {
    if (taken % batches_per_run == 0) {
      steps.reset();
    }
    if (cache == CacheMode::cold) {
      device.evict_caches();
    }
    device.time([&] {
      for (std::uint64_t i = 0; i < batch_size; ++i) {
        steps.step();
      }
    });
    after_batch();
  }
}

}  // namespace benchd::harness
