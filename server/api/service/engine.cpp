#include "server/api/service/engine.h"

#include <fmt/ranges.h>
#include <malloc.h>
#include <spdlog/spdlog.h>

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <cstdlib>

#include "common/error.h"
#include "common/version.h"
#include "server/base/clock.h"
#include "server/node/devices/probe.h"
#include "storage/admin/backup.h"

namespace benchd::server {
namespace {

v1::Node describe_node(const Config& config, const std::string& id) {
  v1::Node node;
  node.set_id(id);
  node.set_name(config.node_name);
  node.set_version(std::string(version()));
  node.mutable_limits()->set_upload_bytes(config.limits.upload_bytes);
  node.mutable_limits()->set_cases_per_job(config.limits.cases_per_job);
  node.mutable_limits()->set_queued_jobs(config.limits.queued_jobs);
  return node;
}

void prepare_for_retention(storage::Storage& storage, const Retention& retention) {
  try {
    if (retention.samples || retention.results) {
      storage.database.allow_shrinking();
    }
  } catch (const Error& error) {
    spdlog::warn("retention cannot give space back: {}", error.what());
  }
}

storage::TokenStore& trustworthy_tokens(storage::Storage& storage) {
  if (const std::vector<std::string> names = finish_restore(storage); !names.empty()) {
    spdlog::warn("after the restore, these tokens wait for 'benchctl token resume NAME': {}",
                 fmt::join(names, ", "));
  }
  return storage.tokens;
}

// glibc keeps seven freed blocks of each size up to about 1 KiB for a thread, out of malloc_trim's
// reach, and after a busy spell each pins a page of its own. One that has grown is really freed.
void drop_this_threads_spare_blocks() {
  for (std::size_t bytes = 24; bytes <= 1032; bytes += 16) {
    // Volatile, or the compiler may leave all this out.
    std::array<void* volatile, 7> blocks{};
    for (void* volatile& block : blocks) {
      block = std::malloc(bytes);
    }
    for (void* block : blocks) {
      std::free(std::realloc(block, 2048));
    }
  }
}

// Left alone, SQLite and the allocator would keep for ever what the busiest moment took.
void give_memory_back(storage::Storage& storage) {
  storage.database.release_memory();
  drop_this_threads_spare_blocks();
  ::malloc_trim(0);
}

}  // namespace

Engine::Engine(Config settings, const std::filesystem::path& supervisor,
               std::function<void()> on_idle)
    : config(std::move(settings)),
      storage(config.state_dir),
      keyring(trustworthy_tokens(storage)),
      node(describe_node(config, storage.database.node_id())),
      workers{supervisor, storage.inputs, prepare_sandbox(config), config.workload_dirs},
      activity(loop, config.idle_exit, std::move(on_idle), [this] { give_memory_back(storage); }),
      dispatcher({loop, config, storage, feed, workers, [this] { probe_again(); }, counters},
                 activity) {
  storage.fleet.note_name(node.id(), node.name());
  prepare_for_retention(storage, config.retention);
}

Engine::~Engine() {
  if (loop_thread_.joinable()) {
    stop();
    loop.stop();
    loop_thread_.join();
  }
}

void Engine::start() {
  loop_thread_ = std::thread([this] {
    const auto keep_running = boost::asio::make_work_guard(loop);
    loop.run();
  });
  probe_thread_ = std::thread([this] {
    prober_.run([this] { return probe(); }, [this] { feed.publish_queue_moved(); }, stop_token());
  });
  counter_thread_ = std::thread([this] { keep_counters_fresh(); });
}

void Engine::stop() {
  if (!stop_source_.request_stop()) {
    return;
  }
  fleet.stop();
  const auto stopped = std::make_shared<std::promise<void>>();
  call_on(loop, [&] { dispatcher.stop([stopped] { stopped->set_value(); }); });
  stopped->get_future().wait();
  probe_thread_.join();
  counter_thread_.join();
  feed.close();
}

// A job's own worker reads them meanwhile, and another process could disturb its timing.
void Engine::keep_counters_fresh() {
  while (sleep_unless_stopped(config.counter_interval, stop_token())) {
    try {
      if (call_on(loop, [&] { return dispatcher.running_ids().empty(); })) {
        counters.refresh(*catalog(), workers, config.probe_timeout, stop_token());
        feed.publish_queue_moved();
      }
    } catch (const std::exception& error) {
      spdlog::warn("the counters were not read: {}", error.what());
    }
  }
}

std::shared_ptr<const Catalog> Engine::probe() {
  std::vector<Worker> found = probe_workers(config, workers, stop_token());
  // A probe that was cut short would make queued jobs fail for want of their devices.
  if (stop_source_.stop_requested()) {
    fail(ErrorKind::unavailable, "the daemon is stopping");
  }
  auto probed = std::make_shared<const Catalog>(node, std::move(found));
  for (const NodeDevice& device : probed->devices()) {
    spdlog::info("{}: {}", device.device.name(), device.device.model());
    if (device.device.has_counters()) {
      counters.note(device.device.id(), device.device.counters());
    }
  }
  for (const v1::UnavailableBackend& backend : probed->unavailable_backends()) {
    spdlog::info("{} is unavailable: {}", backend.name(), backend.reason());
  }
  for (const std::string& complaint : probed->complaints()) {
    spdlog::warn("{}", complaint);
  }
  fleet.note_own_devices(*probed);
  call_on(loop, [&] { dispatcher.open(probed); });
  return probed;
}

}  // namespace benchd::server
