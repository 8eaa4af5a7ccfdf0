#include "server/app/upkeep.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "common/text/units.h"
#include "server/base/clock.h"
#include "server/supervisor/scratch.h"
#include "storage/admin/retention.h"

namespace benchd::server {
namespace {

v1::ResultDeletion deletion_by_retention(const v1::Node& node) {
  v1::ResultDeletion deletion;
  deletion.set_deleted_by("retention");
  deletion.set_by_retention(true);
  *deletion.mutable_deleted_at() = timestamp_now();
  deletion.set_node(node.name());
  deletion.set_node_id(node.id());
  return deletion;
}

void apply_retention(storage::Storage& storage, const v1::Node& node, const Retention& keep,
                     const std::stop_token& stop) {
  try {
    // Files first: removing them needs no free space, and may make some.
    supervisor::remove_abandoned_scratch();
    const std::size_t inputs = (keep.inputs ? expire_inputs(storage, *keep.inputs) : 0) +
                               expire_unused_inputs(storage, keep.unused_inputs, UINT64_MAX);
    const std::size_t artifacts = keep.artifacts ? expire_artifacts(storage, *keep.artifacts) : 0;
    const std::size_t results =
        keep.results ? thin_results(storage, *keep.results, deletion_by_retention(node), stop) : 0;
    const std::size_t samples = keep.samples ? expire_samples(storage, *keep.samples, stop) : 0;
    if (const std::uint64_t freed = storage.database.shrink(stop);
        freed >= std::uint64_t{1} << 16) {
      spdlog::info("the database gave back {}", format_bytes(static_cast<double>(freed)));
    }
    if (inputs + artifacts + samples > 0) {
      spdlog::info("retention removed {} inputs, {} artifacts and the samples of {} results",
                   inputs, artifacts, samples);
    }
    if (results > 0) {
      spdlog::info("retention thinned out {} results", results);
    }
  } catch (const std::exception& error) {
    spdlog::error("retention failed, and is tried again in an hour: {}", error.what());
  }
}

}  // namespace

Janitor::Janitor(storage::Storage& storage, const v1::Node& node, const Retention& retention) {
  thread_ = std::jthread([this, &storage, node, retention](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      apply_retention(storage, node, retention, stop);
      stopped_.wait_for(lock, stop, std::chrono::hours(1), [] { return false; });
    }
  });
}

std::vector<std::string> adopt_settings(Config& running, const Config& wanted) {
  running.default_timeout = wanted.default_timeout;
  running.missing_device_timeout = wanted.missing_device_timeout;
  running.limits.artifact_bytes = wanted.limits.artifact_bytes;
  running.retention = wanted.retention;
  const std::set<std::string> adopted{"default_timeout",
                                      "missing_device_timeout",
                                      "limits.artifact_bytes",
                                      "retention.samples",
                                      "retention.results",
                                      "retention.inputs",
                                      "retention.artifacts",
                                      "retention.unused_inputs",
                                      "schedule",
                                      "notify",
                                      "notify_max_age"};

  std::vector<std::pair<std::string, std::string>> differences;
  std::ranges::set_symmetric_difference(running.file_values, wanted.file_values,
                                        std::back_inserter(differences));
  std::vector<std::string> keys;
  for (const auto& [key, value] : differences) {
    if (!adopted.contains(key) && std::ranges::count(keys, key) == 0) {
      keys.push_back(key);
    }
  }
  return keys;
}

}  // namespace benchd::server
