#include "server/upkeep/janitor.h"

#include <spdlog/spdlog.h>

#include "server/supervisor/scratch.h"
#include "storage/retention.h"

namespace benchd::server {
namespace {

void apply_retention(storage::Storage& storage, const Retention& keep,
                     const std::stop_token& stop) {
  try {
    // Files first: removing them needs no free space, and may make some.
    supervisor::remove_abandoned_scratch();
    const std::size_t inputs = (keep.inputs ? expire_inputs(storage, *keep.inputs) : 0) +
                               expire_unused_inputs(storage, keep.unused_inputs, UINT64_MAX);
    const std::size_t artifacts = keep.artifacts ? expire_artifacts(storage, *keep.artifacts) : 0;
    const std::size_t samples = keep.samples ? expire_samples(storage, *keep.samples, stop) : 0;
    if (inputs + artifacts + samples > 0) {
      spdlog::info("retention removed {} inputs, {} artifacts and the samples of {} results",
                   inputs, artifacts, samples);
    }
  } catch (const std::exception& error) {
    spdlog::error("retention failed, and is tried again in an hour: {}", error.what());
  }
}

}  // namespace

Janitor::Janitor(storage::Storage& storage, const Retention& retention) {
  thread_ = std::jthread([this, &storage, retention](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      apply_retention(storage, retention, stop);
      stopped_.wait_for(lock, stop, std::chrono::hours(1), [] { return false; });
    }
  });
}

}  // namespace benchd::server
