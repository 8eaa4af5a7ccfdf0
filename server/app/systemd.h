#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "server/api/service/engine.h"

namespace benchd::server {

// To the journal, with priorities, if standard error leads there; otherwise to standard error.
void start_logging();

// Keeps systemd informed. Under anything else it does nothing.
class Systemd {
 public:
  // Reports readiness. The engine must be running, and be stopped before this goes.
  explicit Systemd(Engine& engine);
  Systemd(const Systemd&) = delete;
  Systemd& operator=(const Systemd&) = delete;
  ~Systemd();

  static void reloading();
  // The remark stays in the status text until the next reload.
  void reloaded(const std::string& remark);
  static void stopping();

 private:
  void feed_watchdog(Duration interval);
  void follow_queue();
  void report_status();

  Engine& engine_;
  Alarm watchdog_;
  std::mutex mutex_;
  std::string remark_;
  std::jthread follower_;
};

}  // namespace benchd::server
