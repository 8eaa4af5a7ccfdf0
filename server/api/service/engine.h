#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <thread>

#include "server/access/keyring.h"
#include "server/access/listeners.h"
#include "server/base/event_loop.h"
#include "server/fleet/fleet.h"
#include "server/node/devices/device_watch.h"
#include "server/node/devices/probe.h"
#include "server/node/queue/dispatcher.h"
#include "server/node/workers/waiting_room.h"

namespace benchd::server {

// The daemon without its transports: the state, the devices and the queue.
struct Engine {
  // Opens the state directory and recovers from whatever ended the last daemon.
  Engine(Config settings, const std::filesystem::path& supervisor, std::function<void()> on_idle);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // Starts the loop's thread and the probe, after which queued jobs run.
  void start();
  // Interrupts running jobs and makes waiting calls return. Reading still works afterwards.
  void stop();

  // The newest. It waits for the first probe only.
  std::shared_ptr<const Catalog> catalog() const { return prober_.catalog(); }
  // From any thread, and returns at once. Queued and running jobs carry on.
  void probe_again() { prober_.request(); }
  std::stop_token stop_token() const { return stop_source_.get_token(); }

  // Only adopt_settings changes it.
  Config config;
  storage::Storage storage;
  Keyring keyring;
  Listeners listeners{config};
  const v1::Node node;
  const std::string run_id = storage::random_id();
  Fleet fleet{storage, node};
  const WorkerHost workers;
  WaitingRoom planners;
  EventFeed feed;
  CounterBoard counters{storage.memos};
  EventLoop loop;
  Activity activity;
  Dispatcher dispatcher;

 private:
  std::shared_ptr<const Catalog> probe();
  void keep_counters_fresh();

  std::stop_source stop_source_;
  Prober prober_;
  DeviceWatch device_watch_{loop, files_behind_devices(config), [this] { probe_again(); }};
  std::thread probe_thread_;
  std::thread counter_thread_;
  std::thread loop_thread_;
};

}  // namespace benchd::server
