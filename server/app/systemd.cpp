#include "server/app/systemd.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/sinks/systemd_sink.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <algorithm>
#include <cstdlib>

namespace benchd::server {
namespace {

// The variable alone is not enough: it is inherited by whatever a service starts.
bool standard_error_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

bool notify_systemd(const std::string& state) { return ::sd_notify(0, state.c_str()) > 0; }

}  // namespace

void start_logging() {
  spdlog::set_default_logger(standard_error_is_journal() ? spdlog::systemd_logger_mt("benchd")
                                                         : spdlog::stderr_logger_mt("benchd"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
}

Systemd::Systemd(Engine& engine) : engine_(engine), watchdog_(engine.loop) {
  if (!notify_systemd("READY=1")) {
    return;
  }
  if (std::uint64_t limit_us = 0; ::sd_watchdog_enabled(0, &limit_us) > 0) {
    call_on(engine_.loop, [&] { feed_watchdog(std::chrono::microseconds(limit_us / 3)); });
  }
  follower_ = std::jthread([this] { follow_queue(); });
}

Systemd::~Systemd() {
  call_on(engine_.loop, [this] { watchdog_.clear(); });
}

void Systemd::reloading() { notify_systemd("RELOADING=1"); }

void Systemd::reloaded(const std::string& remark) {
  {
    const std::scoped_lock lock(mutex_);
    remark_ = remark.empty() ? "" : "; " + remark;
    // A line break would begin another of systemd's variables.
    std::ranges::replace(remark_, '\n', ' ');
  }
  report_status();
  notify_systemd("READY=1");
}

void Systemd::stopping() { notify_systemd("STOPPING=1"); }

// From the loop, so that a daemon whose loop is stuck gets restarted.
void Systemd::feed_watchdog(Duration interval) {
  notify_systemd("WATCHDOG=1");
  watchdog_.set(interval, [this, interval] { feed_watchdog(interval); });
}

void Systemd::follow_queue() {
  EventFeed::Subscription queue(engine_.feed, {EventFeed::any_job});
  do {
    report_status();
    // However fast the queue moves, it is counted only this often.
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  } while (!queue.take(longest_duration).closed);
}

void Systemd::report_status() {
  const std::scoped_lock lock(mutex_);
  const storage::JobStore& jobs = engine_.storage.jobs;
  try {
    const std::int64_t running = jobs.count_in_state(v1::JOB_STATE_RUNNING);
    const std::int64_t queued = jobs.count_in_state(v1::JOB_STATE_QUEUED);
    notify_systemd(running + queued == 0
                       ? "STATUS=Idle" + remark_
                       : fmt::format("STATUS={} running, {} queued{}", running, queued, remark_));
  } catch (const std::exception& error) {
    notify_systemd(fmt::format("STATUS={}", error.what()));
  }
}

}  // namespace benchd::server
